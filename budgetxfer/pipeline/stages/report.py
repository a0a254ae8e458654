"""Score a run's stored predictions and write its report."""

import logging
from collections.abc import Callable, Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from budgetxfer.analysis.details import Details
from budgetxfer.analysis.report import PAGE, RESULTS, STUDY, SUMMARY, build_report
from budgetxfer.analysis.results import CELL, Result, Results
from budgetxfer.analysis.results_file import read_results
from budgetxfer.analysis.scoring import Gold, Score
from budgetxfer.analysis.wording import series
from budgetxfer.artifacts.keys import canonical, sha256
from budgetxfer.artifacts.records import Cell, Finding, Manifest
from budgetxfer.artifacts.runs import Run, load_examples, load_prediction, load_training
from budgetxfer.artifacts.store import Damaged, Missing, Store
from budgetxfer.artifacts.store.folder import FolderStore
from budgetxfer.errors import InputError
from budgetxfer.files.addresses import without_queries

log = logging.getLogger(__name__)

CONTENTS = ".contents.json"  # each file's hash, which shows damage and tells a report's own files from a user's
THREADS = 8  # they wait on S3, and each holds one prediction


def report(run: Run) -> str:
    """Returns the location of the page. Missing work is reported, never raised."""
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
    prefix = run.report_key()
    return _publish(run.store, prefix, build_report(results, details), replacing=run.store.keys(prefix))


def headline(run: Run) -> str:
    """The stored report's verdict and F1 tables, as plain text."""
    return stored_files(run, only=[SUMMARY])[SUMMARY].decode().rstrip()


def stored_files(run: Run, only: Collection[str] = ()) -> dict[str, bytes]:
    """The files of a run's report, by name. Raises `Damaged` unless each one is as the run wrote it."""
    fix = "Restore it from a copy, or run the study again for a new report. Finished trainings are reused."
    try:
        hashes = run.store.load(run.report_key(CONTENTS), dict[str, str])
    except Missing as error:
        raise Damaged(f"The report of run {run.id} cannot be checked. {error} {fix}") from None
    names = only or {*hashes, PAGE, SUMMARY, RESULTS}
    files = _intact(run.store, run.report_key(), {name: hashes[name] for name in names if name in hashes})
    if damaged := sorted(set(names) - set(files)):
        where = run.store.location(run.report_key())
        raise Damaged(f"The report in {where} is damaged. Missing or altered: {series(damaged)}. {fix}")
    return files


def report_from_file(table: Path, folder: Path, baseline: str | None = None) -> str:
    """Returns the summary and the page's location."""
    files = build_report(read_results(table.read_bytes(), str(table), baseline))
    kept = {RESULTS} if (folder / RESULTS).exists() and table.samefile(folder / RESULTS) else set()
    files = {name: data for name, data in files.items() if name not in kept}
    if STUDY in _unedited(FolderStore(folder)):
        raise InputError(f"{folder} holds a run's report, which a table alone cannot remake. Choose another folder.")
    return f"{files[SUMMARY].decode()}\n{_copy_out(files, folder, kept)}"


def download(run: Run, folder: Path) -> str:
    """Copy a run's report into a folder, and return the page's location."""
    return _copy_out(stored_files(run), folder)


def _copy_out(files: Mapping[str, bytes], folder: Path, kept: Collection[str] = ()) -> str:
    """Only the unedited files of an earlier report are replaced."""
    store = FolderStore(folder)
    try:
        ours = _unedited(store).difference(kept)
        for name in sorted(set(files) - ours):
            if (path := folder / name).exists() and path.read_bytes() != files[name]:
                raise InputError(f"The report would replace {path}, which it did not write. Choose another folder.")
        return _publish(store, "", files, replacing=ours)
    except OSError as error:
        raise InputError(f"Cannot write {error.filename}: {error.strerror}. Choose another folder.") from None


def _unedited(store: Store) -> set[str]:
    try:
        return set(_intact(store, "", store.load(CONTENTS, dict[str, str])))
    except Missing:
        return set()


def _intact(store: Store, prefix: str, hashes: Mapping[str, str]) -> dict[str, bytes]:
    files = _each(lambda name: store.read(prefix + name), hashes)
    return {name: data for name, data in files.items() if sha256(data) == hashes[name]}


def _publish(store: Store, prefix: str, files: Mapping[str, bytes], replacing: Iterable[str]) -> str:
    """The page is written last, so whoever finds it finds the rest."""
    rest = {prefix + name: data for name, data in files.items() if name != PAGE}
    rest[prefix + CONTENTS] = canonical({name: sha256(data) for name, data in files.items()})
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(store.delete, set(replacing) - {*rest, prefix + PAGE}))
        list(pool.map(lambda key: store.write(key, rest[key], replace=True), rest))
    store.write(prefix + PAGE, files[PAGE], replace=True)
    return store.location(prefix + PAGE)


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
        rows.append(_result(cell, study.tasks[cell.task].unit, gold, score, failures.get(cell.training)))
        if score:
            tallies[rows[-1].place] = score.tallies
    return Results(rows, {strategy.label: strategy.name for strategy in study.strategies}, study.baseline), tallies


def _result(cell: Cell, unit: str, gold: Gold, score: Score | None, failure: str | None) -> Result:
    known = {name: getattr(cell, name) for name in (*CELL, "examples", "words", "entities", "allocation", "training")}
    known["unit"] = unit
    if not gold.is_scorable:
        return Result(**known, f1=None, missing_because="the test set has no entities, so F1 cannot be computed")
    known.update(guessing=gold.guessing, majority=gold.majority)
    if score is None:
        reason = failure or "no prediction is stored: the training did not finish, or its output was damaged"
        return Result(**known, f1=None, missing_because=without_queries(reason))
    return Result(**known, f1=score.f1, collapsed=score.collapsed)


def _each[Key, Value](load: Callable[[Key], Value], keys: Iterable[Key]) -> dict[Key, Value]:
    """Load each distinct key once, leaving out what the store lacks."""
    found = {}

    def attempt(key: Key) -> None:
        with suppress(Missing):
            found[key] = load(key)

    wanted = dict.fromkeys(keys)
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(attempt, wanted))
    return {key: found[key] for key in wanted if key in found}


def _findings(run: Run) -> list[Finding]:
    return [finding for findings in _each(run.findings, run.manifest.datasets).values() for finding in findings]


def _previous(run: Run) -> Manifest | None:
    with suppress(Missing):
        return Run(run.store, run.manifest.previous).manifest if run.manifest.previous else None
    return None
