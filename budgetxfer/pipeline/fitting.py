"""Trains the model of a cell or of a base, and stores nothing. Each kind of model is imported only when it is used."""

from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from budgetxfer.artifacts import keys, layout
from budgetxfer.artifacts.records import Base, Cell
from budgetxfer.artifacts.runs import Run, load_examples, load_sample, load_training
from budgetxfer.artifacts.store import Missing
from budgetxfer.errors import InputError, WorkFailed
from budgetxfer.modeling.outcome import Outcome, TrainedModel
from budgetxfer.modeling.stopping import can_validate
from budgetxfer.progress import progress_bar
from budgetxfer.selection.sampling import hold_out
from budgetxfer.settings import Settings
from budgetxfer.study.training import Training
from budgetxfer.tasks import METRICS, Example, Kind, label_counts

if TYPE_CHECKING:
    from torch import Tensor
    from transformers import PreTrainedModel, PreTrainedTokenizerFast

Planned = Cell | Base


class _Start(NamedTuple):
    """Trained weights, and the labels of their head."""

    labels: list[str]
    weights: dict[str, Tensor]


def fit(run: Run, planned: Planned, examples: list[Example], settings: Settings) -> Outcome:
    if run.manifest.models[planned.model].is_built_in:
        from budgetxfer.modeling.ngrams import train_ngrams

        free = _sample(run, planned.base) if planned.base else []
        if planned.labels:
            names = {label.casefold(): label for label in planned.labels}
            free = [Example(text, names[label]) for text, label in free if label in names]
        return Outcome(train_ngrams(examples, free, _texts(run, planned.unlabelled) if planned.unlabelled else ()))
    return _fine_tune(run, planned, examples, settings)


def restore(run: Run, cell: Cell, settings: Settings) -> TrainedModel:
    """The model from its kept weights. Raises `Missing` if there are none."""
    weights = run.store.load_bytes(layout.weights(cell.training))
    if run.manifest.models[cell.model].is_built_in:
        from budgetxfer.modeling.ngrams import NgramModel

        return NgramModel.load(weights)
    from budgetxfer.modeling.loading import read_weights

    labels = load_training(run.store, cell.training).labels
    return _predictor(run, cell, labels, _Start(labels, read_weights(weights)), settings)


def check_release(run: Run, planned: Planned, examples: list[Example]) -> None:
    """A result must never be stored under the key of a release that trains differently."""
    digests = keys.example_digests(examples)
    model, recipe = run.manifest.models[planned.model].fingerprint, _recipe(run, planned)
    extras = planned.base, planned.unlabelled, planned.labels
    if keys.training_key(_kind(run, planned), digests, model, recipe, planned.seed, *extras) != planned.training:
        raise InputError(
            f"This worker would not train what run {run.id} planned with release {run.manifest.release}. "
            "Use one release for the scheduler and the workers, or run the study again."
        )


def _kind(run: Run, planned: Planned) -> Kind:
    return run.study.tasks[planned.task].kind


def _recipe(run: Run, planned: Planned) -> Training:
    return run.study.training.for_base() if isinstance(planned, Base) else run.study.training


def _fine_tune(run: Run, planned: Planned, examples: list[Example], settings: Settings) -> Outcome:
    from budgetxfer.modeling.devices import choose_device
    from budgetxfer.modeling.finetuning import fine_tune

    kind, recipe = _kind(run, planned), _recipe(run, planned)
    start = _base(run, planned.base) if planned.base else _Start([], {})
    # The head has only the labels that were trained on, so the test set's own never reach training.
    labels = planned.labels or list(dict.fromkeys([*start.labels, *label_counts(kind, examples)]))
    if not examples:
        # An output that nothing has trained would win wherever the others score low.
        learnt = [label for label in labels if label.casefold() in map(str.casefold, start.labels)]
        return Outcome(_predictor(run, planned, learnt or labels, start, settings))
    rows = hold_out([example.text for example in examples], recipe.validation_fraction, planned.seed)
    training, validation = ([examples[row] for row in side] for side in rows)
    scorer = METRICS[kind].score
    if not can_validate(kind, [example.label for example in validation], scorer):
        training, validation = examples, []
    (model, tokenizer), device = _load(run, planned, labels, start), choose_device(settings.device)
    with progress_bar(planned.label) as show:
        return fine_tune(
            model, tokenizer, kind, training, validation, recipe, planned.seed, device, scorer, show_progress=show
        )


def _predictor(run: Run, planned: Planned, labels: list[str], start: _Start, settings: Settings) -> TrainedModel:
    from budgetxfer.modeling.devices import choose_device
    from budgetxfer.modeling.prediction import Predictor

    (model, tokenizer), device = _load(run, planned, labels, start), choose_device(settings.device)
    model.to(device)
    return Predictor.of(model, tokenizer, _kind(run, planned), _recipe(run, planned), device)


def _load(
    run: Run, planned: Planned, labels: list[str], start: _Start
) -> tuple[PreTrainedModel, PreTrainedTokenizerFast]:
    from budgetxfer.modeling.hub import model_folder
    from budgetxfer.modeling.loading import load_model, start_from
    from budgetxfer.modeling.tokenizing import load_tokenizer

    kind, frozen = _kind(run, planned), run.manifest.models[planned.model]
    folder = model_folder(frozen)
    model = load_model(folder, frozen.layers, kind, labels, planned.seed)
    start_from(model, start.weights, start.labels)
    return model, load_tokenizer(folder, split_words=kind == "ner")


# A job's trainings share these, and they are named by their content.


@lru_cache(maxsize=1)
def _base(run: Run, key: str) -> _Start:
    from budgetxfer.modeling.loading import read_weights

    try:
        return _Start(load_training(run.store, key).labels, read_weights(run.store.load_bytes(layout.base(key))))
    except Missing:
        cause = run.failures().get(key, "It has not been trained.")
        raise WorkFailed(f"The base model that this training starts from is missing. {cause}") from None


@lru_cache(maxsize=1)
def _sample(run: Run, key: str) -> list[Example]:
    return load_sample(run.store, key)


@lru_cache(maxsize=1)
def _texts(run: Run, fingerprint: str) -> tuple[str, ...]:
    return tuple(text for text, _ in load_examples(run.store, fingerprint))
