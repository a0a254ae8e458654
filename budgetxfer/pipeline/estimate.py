"""Estimates a plan's training time from trainings already in the store."""

import math
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

from budgetxfer.artifacts.records import Cell, TrainingRecord
from budgetxfer.artifacts.runs import Run
from budgetxfer.artifacts.store import Missing
from budgetxfer.pipeline.stages import base

RECORDS_READ = 300


class Estimate(NamedTuple):
    model: str
    trainings: int
    hours: float | None  # if none stops early; None when the store has no training of this model
    hardware: str | None


def estimate(run: Run) -> list[Estimate]:
    """For each model with pending work, its pending words times the seconds that a word has taken in an epoch."""
    trainings = run.plan.trainings()
    cells = [trainings[key][0] for key in run.plan.pending]
    records = _some_records(run) if cells else []
    new_bases = {key for job in base.pending(run) for key in job.keys}
    estimates = []
    for model, count in Counter(cell.model for cell in cells).items():
        known = [
            record for record in records if record.model == run.manifest.models[model].fingerprint and record.words
        ]
        if not known:
            estimates.append(Estimate(model, count, None, None))
            continue
        [(hardware, _)] = Counter(record.hardware for record in known).most_common(1)
        alike = [record for record in known if record.hardware == hardware]
        pace = sum(record.seconds for record in alike) / sum(
            record.words * max(1, len(record.history)) for record in alike
        )
        words = sum(cell.words * _epochs(run, cell) for cell in cells if cell.model == model)
        words += sum(its.words for its in run.plan.bases if its.model == model and its.training in new_bases)
        estimates.append(Estimate(model, count, pace * words / 3600, hardware))
    return estimates


def _epochs(run: Run, cell: Cell) -> float:
    recipe = run.study.training
    if run.manifest.models[cell.model].is_built_in or not cell.examples:
        return 1
    return max(recipe.max_epochs, recipe.min_steps / math.ceil(cell.examples / recipe.batch_size))


def _some_records(run: Run) -> list[TrainingRecord]:
    def read(key: str) -> TrainingRecord | None:
        with suppress(Missing):
            return run.store.load(key, TrainingRecord)
        return None

    # Keys are hashes, so the first few hundred are a fair sample.
    with ThreadPoolExecutor(16) as pool:
        return list(filter(None, pool.map(read, run.store.keys("trainings/")[:RECORDS_READ])))
