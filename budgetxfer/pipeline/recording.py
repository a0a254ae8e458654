"""What the stages that train have in common: a training's record, and a failure that loses only itself."""

import logging
import time
from collections.abc import Callable, Mapping
from importlib.metadata import version

from budgetxfer.artifacts.records import Epoch, TrainingRecord
from budgetxfer.artifacts.runs import Run, load_sample
from budgetxfer.errors import InputError, WorkFailed
from budgetxfer.modeling.outcome import Outcome, TrainedModel
from budgetxfer.pipeline.fitting import Planned, check_release, fit
from budgetxfer.settings import Settings

log = logging.getLogger(__name__)


def log_device(run: Run, settings: Settings) -> None:
    """Also refuses a device or a precision that this worker lacks."""
    from budgetxfer.modeling.devices import choose_device, choose_precision, describe

    device = choose_device(settings.device)
    log.info("Training in %s on %s", choose_precision(run.study.training.precision, device), describe(device))


def fit_and_record(run: Run, planned: Planned, settings: Settings) -> tuple[TrainedModel, TrainingRecord]:
    from budgetxfer.modeling.hub import model_folder

    examples = load_sample(run.store, planned.training)
    check_release(run, planned, examples)
    if not (model := run.manifest.models[planned.model]).is_built_in:
        model_folder(model)  # a download is not training time
    started = time.monotonic()
    outcome = fit(run, planned, examples, settings)
    return outcome.predictor, _record(run, planned, outcome, started)


def _record(run: Run, planned: Planned, outcome: Outcome, started: float) -> TrainingRecord:
    model = run.manifest.models[planned.model]
    libraries = ["scikit-learn"] if model.is_built_in else ["torch", "transformers"]
    return TrainingRecord(
        model=model.fingerprint,
        labels=outcome.predictor.labels,
        history=[Epoch(**epoch._asdict()) for epoch in outcome.history],
        best_epoch=outcome.best_epoch,
        examples=planned.examples,
        words=planned.words,
        seconds=time.monotonic() - started,
        hardware=outcome.predictor.hardware,
        versions={name: version(name) for name in ("budgetxfer", *libraries)},
        truncated=outcome.truncated,
        precision=outcome.predictor.precision,
    )


def train_each(run: Run, labels: Mapping[str, str], train: Callable[[str], None]) -> None:
    """`labels` names each key. Raises `WorkFailed` at the end if any failed."""
    failed = []
    for number, (key, label) in enumerate(labels.items(), 1):
        place = f" {number} of {len(labels)}" if len(labels) > 1 else ""
        log.info("Training%s: %s", place, label)
        try:
            train(key)
        except Exception as error:
            expected = isinstance(error, InputError | WorkFailed | OSError)
            log.error("Failed: %s: %s", label, error, exc_info=not expected)
            run.record_failure(key, str(error) if expected else f"{type(error).__name__}: {error}")
            failed.append(f"{label}: {error}")
    if failed:
        raise WorkFailed(f"{len(failed)} of {len(labels)} trainings failed. The first was {failed[0]}")
