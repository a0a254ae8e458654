"""Turns a study into cells: which examples each trains on, and which trainings the store still lacks."""

import logging
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import groupby
from operator import attrgetter

from budgetxfer.artifacts import layout
from budgetxfer.artifacts.records import Cell, Plan, Sample
from budgetxfer.artifacts.runs import Run
from budgetxfer.artifacts.store import Missing, Store
from budgetxfer.errors import InputError, unknown
from budgetxfer.pipeline.task_plan import TaskPlan

log = logging.getLogger(__name__)

WRITERS = 8


def plan(run: Run) -> Plan:
    """Make and store the run's plan. A retry returns the stored one."""
    with suppress(Missing):
        return run.plan
    tasks = [TaskPlan(run, name) for name in run.study.tasks]
    languages = sorted({language for task in tasks for language in task.languages})
    # A narrowed run also holds out the targets of the tasks that it drops.
    if not run.manifest.narrowed and (strange := [code for code in run.study.held_out or () if code not in languages]):
        raise InputError(f"held_out has an {unknown('language', strange[0], languages)}")
    cells = [cell for task in tasks for cell in task.cells()]
    made = Plan(
        cells=cells,
        pending=pending_trainings(run.store, cells),
        tests={task.name: task.save_tests() for task in tasks},
        similarities=[similarity for task in tasks for similarity in task.similarities()],
        left_out=[entry for task in tasks for entry in task.left_out()],
        bases=[base for task in tasks for base in task.bases.values()],
    )
    for task in tasks:
        for base in task.bases.values():
            save_sample(run.store, base.training, task.base_sample)
    _save_samples(run.store, made, {task.name: task for task in tasks})
    run.save("plan.json.gz", made)
    trainings = len(made.trainings())
    log.info("Planned %d cells that share %d trainings, %d still to do", len(cells), trainings, len(made.pending))
    return run.plan


def pending_trainings(store: Store, cells: Sequence[Cell]) -> list[str]:
    stored = store.existing({layout.prediction(cell.prediction) for cell in cells})
    stored |= store.existing({layout.training(cell.training) for cell in cells})
    lacking = (c for c in cells if not {layout.prediction(c.prediction), layout.training(c.training)} <= stored)
    return list(dict.fromkeys(cell.training for cell in lacking))


def _save_samples(store: Store, made: Plan, tasks: Mapping[str, TaskPlan]) -> None:
    """Those of finished trainings are only listed, so a cached plan asks nothing cell by cell."""
    cells = {layout.sample(training): sharing[0] for training, sharing in made.trainings().items()}
    settled = store.existing(cells.keys() - map(layout.sample, made.pending))
    unsettled = [cell for key, cell in cells.items() if key not in settled]
    with ThreadPoolExecutor(WRITERS) as writers:
        for (task, target), group in groupby(unsettled, attrgetter("task", "target")):
            list(writers.map(partial(_save_cell, store, tasks[task]), group))
            tasks[task].targets[target].forget_candidates()


def _save_cell(store: Store, task: TaskPlan, cell: Cell) -> None:
    save_sample(store, cell.training, task.sample(cell))


def save_sample(store: Store, training: str, sample: Sample) -> None:
    key = layout.sample(training)
    with suppress(Missing):
        if store.load(key, Sample).corpora == sample.corpora:
            return
    # An earlier sample may find the same examples in corpora that this run has not checked for damage.
    store.save(key, sample.model_dump(), replace=True)
