"""The two ways a run goes wrong, as a user meets them."""

import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """The user must change something. The message says where, why and how, so it is shown without a traceback."""


class WorkFailed(RuntimeError):
    """The input was sound but some work did not finish. Running again retries only that work."""


def unknown(what: str, name: object, valid: Iterable[object]) -> str:
    """Say that `name` is not a valid `what`, and offer the nearest one that is."""
    choices = {str(choice).casefold(): str(choice) for choice in valid}
    nearest = get_close_matches(str(name).casefold(), choices, n=1, cutoff=0.5)
    hint = f" Did you mean '{choices[nearest[0]]}'?" if nearest else ""
    return f"unknown {what} '{name}'.{hint} Choose from: {', '.join(choices.values())}."


@contextmanager
def in_users_code(file: str, what: str) -> Iterator[None]:
    """Turns any error into one that gives the line of the user's file."""
    try:
        yield
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
        where = f"{file}, line {lines[-1]}" if lines else file
        cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise InputError(f"{where}: {what}. {cause}") from error
