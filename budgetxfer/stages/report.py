"""Score a run's stored predictions and write its report."""

import logging
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from typing import TypeVar

from pydantic import ValidationError

from budgetxfer.analysis.details import Details
from budgetxfer.analysis.report import PAGE, SUMMARY, build_report
from budgetxfer.analysis.results import CELL, Result, Results
from budgetxfer.analysis.scoring import Gold, Score
from budgetxfer.records import Cell, Manifest
from budgetxfer.runs import Run, load_examples, load_prediction, load_training
from budgetxfer.store import Missing

log = logging.getLogger(__name__)

THREADS = 8  # they wait on S3, and each holds one prediction
Key = TypeVar("Key")
Value = TypeVar("Value")


def report(run: Run) -> str:
    """Returns the location of the page, which is written last. Missing work is reported, never raised."""
    log.info("Scoring %d cells and writing the report", len(run.plan.cells))
    results, tallies = _score(run)
    details = Details(
        run_id=run.id,
        manifest=run.manifest,
        plan=run.plan,
        findings=_findings(run),
        trainings=_each(lambda key: load_training(run.store, key), (cell.training for cell in run.plan.cells)),
        tallies=tallies,
        previous=_previous(run),
        reported=datetime.now(UTC),
    )
    files = {run.report_key(name): data for name, data in build_report(results, details).items()}
    page = run.report_key(PAGE)
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(run.store.delete, set(run.store.keys(run.report_key())) - set(files)))
        list(pool.map(lambda key: run.store.write(key, files[key], replace=True), set(files) - {page}))
    run.store.write(page, files[page], replace=True)
    return run.store.location(page)


def headline(run: Run) -> str:
    """The stored report's verdict and F1 tables, as plain text."""
    return run.store.read(run.report_key(SUMMARY)).decode().rstrip()


def _score(run: Run) -> tuple[Results, dict]:
    study, cells = run.study, run.plan.cells
    golds = {
        (task, target): Gold(study.tasks[task].kind, [example.label for example in load_examples(run.store, test)])
        for task, tests in run.plan.tests.items()
        for target, test in tests.items()
    }
    # Predictions are keyed by the test texts alone, so two targets could share one and differ in their labels.
    scores = _each(
        lambda job: job[0].score(load_prediction(run.store, job[1])),
        ((gold, cell.prediction) for cell in cells if (gold := golds[cell.task, cell.target]).is_scorable),
    )
    failures = run.failures()
    rows, tallies = [], {}
    for cell in cells:
        gold = golds[cell.task, cell.target]
        score = scores.get((gold, cell.prediction))
        rows.append(_result(cell, gold, score, failures.get(cell.training)))
        if score:
            tallies[rows[-1].place] = score.tallies
    return Results(rows, {strategy.label: strategy.name for strategy in study.strategies}, study.baseline), tallies


def _result(cell: Cell, gold: Gold, score: Score | None, failure: str | None) -> Result:
    known = {name: getattr(cell, name) for name in (*CELL, "examples", "words", "allocation", "training")}
    if not gold.is_scorable:
        return Result(**known, f1=None, missing_because="the test set has no entities, so F1 cannot be computed")
    known.update(guessing=gold.guessing, majority=gold.majority)
    if score is None:
        reason = failure or "no prediction is stored: the training did not finish, or its output was damaged"
        return Result(**known, f1=None, missing_because=reason)
    return Result(**known, f1=score.f1, collapsed=score.collapsed)


def _each(load: Callable[[Key], Value], keys: Iterable[Key]) -> dict[Key, Value]:
    """Load each distinct key once, leaving out what the store lacks."""
    found = {}

    def attempt(key: Key) -> None:
        with suppress(Missing):
            found[key] = load(key)

    wanted = dict.fromkeys(keys)
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(attempt, wanted))
    return {key: found[key] for key in wanted if key in found}


def _findings(run: Run) -> list:
    return [finding for findings in _each(run.findings, run.manifest.datasets).values() for finding in findings]


def _previous(run: Run) -> Manifest | None:
    with suppress(Missing, ValidationError):
        return Run(run.store, run.manifest.previous).manifest if run.manifest.previous else None
    return None
