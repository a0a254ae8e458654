"""Trains the model of a cell or of a base, and stores nothing. Each kind of model is imported only when it is used."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from budgetxfer.artifacts import keys, layout
from budgetxfer.artifacts.records import Base, Cell, FrozenModel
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

Planned = Cell | Base


def fit(run: Run, planned: Planned, settings: Settings) -> Outcome:
    examples = load_sample(run.store, planned.training)
    if run.manifest.models[planned.model].is_built_in:
        from budgetxfer.modeling.ngrams import train_ngrams

        free = _sample(run, planned.base) if planned.base else ()
        return Outcome(train_ngrams(examples, free, _texts(run, planned.unlabelled) if planned.unlabelled else ()))
    return _fine_tune(run, planned, examples, settings)


def restore(run: Run, cell: Cell, settings: Settings) -> TrainedModel:
    """The model from its kept weights. Raises `Missing` if there are none."""
    weights, frozen = run.store.load_bytes(layout.weights(cell.training)), run.manifest.models[cell.model]
    if frozen.is_built_in:
        from budgetxfer.modeling.ngrams import NgramModel

        return NgramModel.load(weights)
    from budgetxfer.modeling.loading import read_weights

    labels = load_training(run.store, cell.training).labels
    return _predictor(frozen, _kind(run, cell), labels, read_weights(weights), run.study.training, settings)


def check_release(run: Run, planned: Planned) -> None:
    """A result must never be stored under the key of a release that trains differently."""
    digests = keys.example_digests(load_sample(run.store, planned.training))
    model, recipe = run.manifest.models[planned.model].fingerprint, _recipe(run, planned)
    key = keys.training_key(_kind(run, planned), digests, model, recipe, planned.seed, planned.base, planned.unlabelled)
    if key != planned.training:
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
    from budgetxfer.modeling.hub import model_folder
    from budgetxfer.modeling.loading import load_model, start_from
    from budgetxfer.modeling.tokenizing import load_tokenizer

    kind, recipe, frozen = _kind(run, planned), _recipe(run, planned), run.manifest.models[planned.model]
    base_labels, base_weights = _base(run, planned.base) if planned.base else ([], {})
    if not examples:
        return Outcome(_predictor(frozen, kind, base_labels, base_weights, recipe, settings))
    rows = hold_out([example.text for example in examples], recipe.validation_fraction, planned.seed)
    training, validation = ([examples[row] for row in side] for side in rows)
    scorer = METRICS[kind].score
    if not can_validate(kind, [example.label for example in validation], scorer):
        training, validation = examples, []
    # The head has only the labels that were trained on, so the test set's own never reach training.
    labels = list(dict.fromkeys([*base_labels, *label_counts(kind, examples)]))
    folder, device = model_folder(frozen), choose_device(settings.device)
    model = load_model(folder, frozen.layers, kind, labels, planned.seed)
    start_from(model, base_weights)
    tokenizer = load_tokenizer(folder, split_words=kind == "ner")
    with progress_bar(planned.label) as show:
        return fine_tune(
            model, tokenizer, kind, training, validation, recipe, planned.seed, device, scorer, show_progress=show
        )


def _predictor(
    frozen: FrozenModel,
    kind: Kind,
    labels: Sequence[str],
    weights: dict[str, "Tensor"],
    recipe: Training,
    settings: Settings,
) -> TrainedModel:
    from budgetxfer.modeling.devices import choose_device, choose_precision
    from budgetxfer.modeling.hub import model_folder
    from budgetxfer.modeling.loading import load_model, start_from
    from budgetxfer.modeling.prediction import Predictor
    from budgetxfer.modeling.tokenizing import load_tokenizer

    folder, device = model_folder(frozen), choose_device(settings.device)
    model = load_model(folder, frozen.layers, kind, labels)
    start_from(model, weights)
    model.to(device)
    tokenizer = load_tokenizer(folder, split_words=kind == "ner")
    return Predictor.of(model, tokenizer, kind, recipe.max_length, choose_precision(recipe.precision, device))


# A job's trainings share these, and they are named by their content.


@lru_cache(maxsize=1)
def _base(run: Run, key: str) -> tuple[list[str], dict[str, "Tensor"]]:
    from budgetxfer.modeling.loading import read_weights

    try:
        return load_training(run.store, key).labels, read_weights(run.store.load_bytes(layout.base(key)))
    except Missing:
        cause = run.failures().get(key, "It has not been trained.")
        raise WorkFailed(f"The base model that this training starts from is missing. {cause}") from None


@lru_cache(maxsize=1)
def _sample(run: Run, key: str) -> list[Example]:
    return load_sample(run.store, key)


@lru_cache(maxsize=1)
def _texts(run: Run, fingerprint: str) -> tuple[str, ...]:
    return tuple(text for text, _ in load_examples(run.store, fingerprint))
