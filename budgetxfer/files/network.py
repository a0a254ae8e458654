"""Tells a network fault that may pass from one that will not."""

PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
TRY_AGAIN = "The fault may pass, so run it again later. It resumes with the files that it already has."


def is_passing(error: BaseException | None) -> bool:
    """Looks through the error's causes, since the hub's client and `datasets` wrap what went wrong in their own."""
    while error is not None:
        kinds = {kind.__name__ for kind in type(error).__mro__}
        if "OfflineModeIsEnabled" in kinds:
            return False
        if status := getattr(getattr(error, "response", None), "status_code", None):
            return status in PASSING_STATUSES
        if kinds & {"TransportError", "TimeoutError"}:
            return True
        if (cause := error.__cause__ or error.__context__) is None:
            return isinstance(error, ConnectionError)
        error = cause
    return False
