"""Where a run stands, from what its folder holds."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal, NamedTuple

from budgetxfer.artifacts import layout
from budgetxfer.artifacts.runs import Run
from budgetxfer.artifacts.store import Missing
from budgetxfer.errors import InputError, WorkFailed
from budgetxfer.files.addresses import without_queries

_STOPS = "stops/"


class RunState(NamedTuple):
    name: Literal["running", "failed", "partial", "complete", "planned"]
    detail: str = ""
    verdicts: tuple[str, ...] = ()


@contextmanager
def recording_stop(run: Run, stage: str) -> Iterator[None]:
    """Keeps the cause if this stage stops the run before its report. Another try starts without it."""
    key = run.key(_STOPS + layout.segment(stage, ".json"))
    run.store.delete(key)
    try:
        yield
    except BaseException as error:
        is_expected = isinstance(error, InputError | WorkFailed)
        cause = str(error) if is_expected else f"It was stopped by {type(error).__name__}. {error}"
        with suppress(OSError, WorkFailed, InputError):  # the store may be what failed
            run.store.save(key, without_queries(cause), replace=True)
        raise


def run_state(run: Run, scheduler_state: str | None = None) -> RunState:
    """A killed task leaves no trace in the store, so the state of the run's scheduler counts too, if it has one."""
    with suppress(Missing):
        return _reported(run)
    causes = [run.store.load(key, str) for key in run.store.keys(run.key(_STOPS))]
    if scheduler_state in ("queued", "running"):  # it may try a failed task again
        return RunState("running")
    if causes or scheduler_state:
        return RunState("failed", causes[0] if causes else "A task was stopped. The Airflow run shows which.")
    return RunState("planned" if run.manifest.only_planning else "running")


def _reported(run: Run) -> RunState:
    if not run.store.existing([run.report_key("report.html")]):
        raise Missing("The run has no report.")
    table = run.store.read(run.report_key("results.csv")).decode("utf-8-sig", "replace")
    scores = [row.get("f1") for row in csv.DictReader(io.StringIO(table))]
    summary = run.store.read(run.report_key("summary.txt")).decode(errors="replace")
    paragraphs = (" ".join(paragraph.split()) for paragraph in summary.split("\n\n"))
    of_a_task = tuple(f"{task}: " for task in run.study.tasks)
    verdicts = tuple(re.split(r"(?<=\.) ", text)[0] for text in paragraphs if text.startswith(of_a_task))
    if lacking := sum(not score for score in scores):
        return RunState("partial", f"{lacking:,} of {len(scores):,} cells have no score.", verdicts)
    return RunState("complete", verdicts=verdicts)
