"""The whole flow in one process, without Airflow."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from budgetxfer.artifacts.runs import Run
from budgetxfer.artifacts.store import open_store
from budgetxfer.errors import WorkFailed
from budgetxfer.pipeline.run_state import recording_stop
from budgetxfer.pipeline.stages import base, finish, ingest, plan, similarity, train, validate
from budgetxfer.progress import show_log
from budgetxfer.settings import Settings, load_settings
from budgetxfer.study.file import load_study

Choice = Sequence[str] | None


@dataclass(frozen=True)
class Outcome:
    run: str
    """The run's id."""
    report: str
    """Where `report.html` is."""
    results: str
    """Where `results.csv` is."""
    headline: str
    """The verdict and the main table, as plain text."""
    trained: int
    """How many trainings the store did not already have."""


def run_study(
    study: str | Path,
    *,
    store: str | Path | None = None,
    targets: Choice = None,
    models: Choice = None,
    strategies: Choice = None,
    seeds: Sequence[int] | None = None,
) -> Outcome:
    """Run a bundled study or a study file, or the part of it that has the given values.

    Raises `InputError` before any training for bad input, and `WorkFailed` after a partial report if a training failed.
    """
    from budgetxfer.pipeline.stages import report

    show_log()
    settings = load_settings()
    if store is not None:
        settings = settings.model_copy(update={"store": str(store)})
    run = prepare(study, settings, targets=targets, models=models, strategies=strategies, seeds=seeds)
    with recording_stop(run, "train"):
        # Each failure is logged and reported, and `finish` raises for them all.
        with suppress(WorkFailed):
            base.train(run, [key for job in base.pending(run) for key in job.keys], settings)
        with suppress(WorkFailed):
            train.train(run, run.plan.pending, settings)
        location = report.report(run)
    finish.finish(run)
    results = run.store.location(run.report_key("results.csv"))
    return Outcome(run.id, location, results, report.headline(run), len(run.plan.pending))


def prepare(study: str | Path, settings: Settings, *, only_planning: bool = False, **narrowing: Sequence | None) -> Run:
    """Every stage up to and including the plan."""
    whole = load_study(study)
    part = whole.narrowed(**narrowing)
    if not only_planning:
        train.check_precision(part, settings)
    run = ingest.start(open_store(settings.store), part, settings, narrowed=part != whole, only_planning=only_planning)
    with recording_stop(run, "plan"):
        for dataset in run.manifest.datasets:
            ingest.ingest(run, dataset)
            validate.validate(run, dataset, settings)
        for job in similarity.pending(run):
            similarity.measure(run, job.keys, settings)
        plan.plan(run)
    return run
