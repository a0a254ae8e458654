"""How a task fails: with the command line's message and exit code, and with retries only where they can help."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from airflow.sdk import ExceptionRetryPolicy, RetryAction, RetryRule

from budgetxfer.errors import InputError, WorkFailed
from budgetxfer.orchestration.logs import tidy_task_log
from budgetxfer.settings import Settings

log = logging.getLogger(__name__)

BAD_INPUT = 2


class Refused(SystemExit):
    """The input is bad, so another try would end the same way."""


@contextmanager
def plain_failures() -> Iterator[None]:
    """Airflow logs a traceback for every exception but `SystemExit`, and these messages need none."""
    tidy_task_log()
    try:
        yield
    except (InputError, WorkFailed) as error:
        log.error("%s", error)
        raise (Refused(BAD_INPUT) if isinstance(error, InputError) else SystemExit(1)) from None


def retry_arguments(settings: Settings) -> dict[str, Any]:
    refusal = RetryRule(Refused, RetryAction.FAIL, reason="Bad input; the task's log says what to change.")
    return {
        "retries": settings.retries,
        "retry_delay": timedelta(seconds=15),
        "retry_exponential_backoff": 2,
        "retry_policy": ExceptionRetryPolicy([refusal]),
    }
