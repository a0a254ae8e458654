"""Runs a plan's trainings and stores their predictions."""

import logging
import math
import time
from collections import defaultdict
from collections.abc import Sequence
from importlib.metadata import version
from typing import TYPE_CHECKING

from budgetxfer.artifacts import keys, layout
from budgetxfer.artifacts.records import Cell, Epoch, Job, TrainingRecord
from budgetxfer.artifacts.runs import Run, load_examples, load_sample
from budgetxfer.errors import InputError, WorkFailed
from budgetxfer.progress import progress_bar
from budgetxfer.selection.sampling import hold_out
from budgetxfer.settings import Settings
from budgetxfer.study.schema import Study
from budgetxfer.tasks import METRICS, label_counts

if TYPE_CHECKING:
    from budgetxfer.modeling.finetuning import FineTuned

log = logging.getLogger(__name__)


def pending(run: Run, max_tasks: int) -> list[Job]:
    """One job a training or, past `max_tasks`, jobs of one model and about equal cost."""
    trainings = run.plan.trainings()
    cells = [trainings[key][0] for key in run.plan.pending]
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
    if not wanted:
        return
    from budgetxfer.modeling.devices import choose_device, choose_precision, describe

    device = choose_device(settings.device)
    log.info("Training in %s on %s", choose_precision(run.study.training.precision, device), describe(device))
    trainings, failed = run.plan.trainings(), []
    for number, key in enumerate(wanted, 1):
        if key not in trainings:
            raise InputError(f"Run {run.id} plans no training {key}.")
        label = _label(trainings[key])
        if _is_stored(run, trainings[key]):
            log.info("Already stored: %s", label)
            continue
        place = f" {number} of {len(wanted)}" if len(wanted) > 1 else ""
        log.info("Training%s: %s", place, label)
        try:
            _train_and_predict(run, trainings[key], settings)
        except Exception as error:
            expected = isinstance(error, InputError | WorkFailed | OSError)
            log.error("Failed: %s: %s", label, error, exc_info=not expected)
            run.record_failure(key, str(error) if expected else f"{type(error).__name__}: {error}")
            failed.append(f"{label}: {error}")
    if failed:
        raise WorkFailed(f"{len(failed)} of {len(wanted)} trainings failed. The first was {failed[0]}")


def fit(run: Run, cell: Cell, settings: Settings) -> "FineTuned":
    """Fine-tune a cell's model, and store nothing."""
    from budgetxfer.modeling.devices import choose_device
    from budgetxfer.modeling.finetuning import fine_tune
    from budgetxfer.modeling.hub import model_folder
    from budgetxfer.modeling.loading import load_model
    from budgetxfer.modeling.stopping import can_validate
    from budgetxfer.modeling.tokenizing import load_tokenizer

    kind, recipe, frozen = run.study.tasks[cell.task].kind, run.study.training, run.manifest.models[cell.model]
    examples = load_sample(run.store, cell.training)
    rows = hold_out([example.text for example in examples], recipe.validation_fraction, cell.seed)
    training, validation = ([examples[row] for row in side] for side in rows)
    scorer = METRICS[kind].score
    if not can_validate(kind, [example.label for example in validation], scorer):
        training, validation = examples, []
    folder, device = model_folder(frozen), choose_device(settings.device)
    # The head has the sample's own labels, so not even the target's label set reaches training.
    model = load_model(folder, frozen.layers, kind, list(label_counts(kind, examples)), cell.seed)
    tokenizer = load_tokenizer(folder, split_words=kind == "ner")
    with progress_bar(cell.label) as show:
        return fine_tune(
            model, tokenizer, kind, training, validation, recipe, cell.seed, device, scorer, show_progress=show
        )


def _train_and_predict(run: Run, cells: Sequence[Cell], settings: Settings) -> None:
    from budgetxfer.modeling.devices import describe
    from budgetxfer.modeling.hub import model_folder
    from budgetxfer.modeling.loading import dump_weights, labels_of

    first = cells[0]
    _check_release(run, first)
    model_folder(run.manifest.models[first.model])  # a download is not training time
    started = time.monotonic()
    predictor, history, best_epoch, truncated = fit(run, first, settings)
    predictions = {
        key: predictor.predict([text for text, _ in load_examples(run.store, test)])
        for key, test in {cell.prediction: run.plan.tests[cell.task][cell.target] for cell in cells}.items()
    }
    record = TrainingRecord(
        model=run.manifest.models[first.model].fingerprint,
        labels=labels_of(predictor.model),
        history=[Epoch(**epoch._asdict()) for epoch in history],
        best_epoch=best_epoch,
        examples=first.examples,
        words=first.words,
        seconds=time.monotonic() - started,
        hardware=describe(predictor.model.device),
        versions={name: version(name) for name in ("budgetxfer", "torch", "transformers")},
        truncated=truncated,
        precision=predictor.precision,
    )
    if run.study.keep_weights:
        run.store.save_bytes(layout.weights(first.training), dump_weights(predictor.model))
    run.store.save(layout.training(first.training), record.model_dump())
    for key, labels in predictions.items():
        run.store.save(layout.prediction(key), labels)


def _check_release(run: Run, cell: Cell) -> None:
    """A result must never be stored under the key of a release that trains differently."""
    digests = keys.example_digests(load_sample(run.store, cell.training))
    kind, model = run.study.tasks[cell.task].kind, run.manifest.models[cell.model].fingerprint
    if keys.training_key(kind, digests, model, run.study.training, cell.seed) != cell.training:
        raise InputError(
            f"This worker would not train what run {run.id} planned with release {run.manifest.release}. "
            "Use one release for the scheduler and the workers, or run the study again."
        )


def _is_stored(run: Run, cells: Sequence[Cell]) -> bool:
    results = {layout.training(cells[0].training), *(layout.prediction(cell.prediction) for cell in cells)}
    return all(run.store.existing([key]) for key in results)


def _label(cells: Sequence[Cell]) -> str:
    return cells[0].label + (f" (and {len(cells) - 1} more)" if len(cells) > 1 else "")
