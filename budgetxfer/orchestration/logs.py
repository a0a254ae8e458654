"""What a task's log shows."""

import logging

from airflow.sdk.configuration import conf

from budgetxfer.progress import show_log

# At Airflow's default level these write hundreds of lines about their own workings.
_CHATTY = ("great_expectations", "fontTools")


def tidy_task_log() -> None:
    for name in _CHATTY:
        logging.getLogger(name).setLevel(logging.WARNING)
    # Airflow applies this setting to structlog alone. `make run` uses it to show our log without Airflow's.
    if "budgetxfer=INFO" in (conf.get("logging", "namespace_levels", fallback="") or ""):
        show_log(apart=True)
