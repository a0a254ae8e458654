"""Runs a plan's trainings and stores their predictions."""

import logging
import math
from collections import defaultdict
from collections.abc import Sequence

from budgetxfer.artifacts import layout
from budgetxfer.artifacts.records import Cell, Job
from budgetxfer.artifacts.runs import Run, load_examples
from budgetxfer.errors import InputError
from budgetxfer.pipeline.recording import fit_and_record, log_device, train_each
from budgetxfer.settings import Settings
from budgetxfer.study.schema import Study

log = logging.getLogger(__name__)

MOST_KEYS = 1000  # of one job, since a pod gets them as arguments


def pending(run: Run, max_tasks: int) -> list[Job]:
    """The built-in model trains faster than a task starts, so all its trainings share one job."""
    trainings = run.plan.trainings()
    cells = [trainings[key][0] for key in run.plan.pending]
    quick = [cell.training for cell in cells if run.manifest.models[cell.model].is_built_in]
    slow = [cell for cell in cells if not run.manifest.models[cell.model].is_built_in]
    parts = [quick[start : start + MOST_KEYS] for start in range(0, len(quick), MOST_KEYS)]
    jobs = [Job(label=f"ngrams ({len(part)} trainings)", keys=part) for part in parts]
    return jobs + _jobs(run, slow, max(1, max_tasks - len(jobs)))


def _jobs(run: Run, cells: Sequence[Cell], max_tasks: int) -> list[Job]:
    """One job a training or, past `max_tasks`, jobs of one model and about equal cost."""
    trainings = run.plan.trainings()
    if len(cells) <= max_tasks:
        return [Job(label=_label(trainings[cell.training]), keys=[cell.training]) for cell in cells]
    # Each model may round its share up by one job. With more models than jobs, models have to share.
    by_model: dict[str, list[Cell]] = defaultdict(list)
    for cell in cells:
        by_model[cell.model if len(run.study.models) <= max_tasks else "mixed"].append(cell)
    jobs = []
    for model, group in by_model.items():
        count = 1 + math.floor((max_tasks - len(by_model)) * len(group) / len(cells))
        dearest_first = [cell.training for cell in sorted(group, key=lambda cell: -cell.words)]
        for index in range(count):
            share = dearest_first[index::count]
            jobs.append(Job(label=f"{model} part {index + 1} of {count} ({len(share)} trainings)", keys=share))
    return jobs


def check_precision(study: Study, settings: Settings) -> None:
    """For a run that will train on this machine, before it does any work."""
    if study.training.precision == "bf16":  # the only one that a device can lack, and torch is slow to import
        from budgetxfer.modeling.devices import choose_device, choose_precision

        choose_precision(study.training.precision, choose_device(settings.device))


def train(run: Run, wanted: Sequence[str], settings: Settings) -> None:
    """Train each key that still lacks a result. One that fails loses only itself."""
    trainings, labels = run.plan.trainings(), {}
    for key in wanted:
        if key not in trainings:
            raise InputError(f"Run {run.id} plans no training {key}.")
        if _is_stored(run, trainings[key]):
            log.info("Already stored: %s", _label(trainings[key]))
        else:
            labels[key] = _label(trainings[key])
    if any(not run.manifest.models[trainings[key][0].model].is_built_in for key in labels):
        log_device(run, settings)
    elif labels:
        log.info("Training on the CPU, since the built-in model uses no GPU")
    train_each(run, labels, lambda key: _train_and_predict(run, trainings[key], settings))


def _train_and_predict(run: Run, cells: Sequence[Cell], settings: Settings) -> None:
    first = cells[0]
    model, record = fit_and_record(run, first, settings)
    predictions = {
        key: model.predict([text for text, _ in load_examples(run.store, test)])
        for key, test in {cell.prediction: run.plan.tests[cell.task][cell.target] for cell in cells}.items()
    }
    if run.study.keep_weights:
        run.store.save_bytes(layout.weights(first.training), model.dump())
    run.store.save(layout.training(first.training), record.model_dump())
    for key, labels in predictions.items():
        run.store.save(layout.prediction(key), labels)


def _is_stored(run: Run, cells: Sequence[Cell]) -> bool:
    results = {layout.training(cells[0].training), *(layout.prediction(cell.prediction) for cell in cells)}
    return all(run.store.existing([key]) for key in results)


def _label(cells: Sequence[Cell]) -> str:
    return cells[0].label + (f" (and {len(cells) - 1} more)" if len(cells) > 1 else "")
