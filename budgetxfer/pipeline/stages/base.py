"""Trains the base models, on the labels that other languages already have."""

from collections.abc import Sequence

from budgetxfer.artifacts import layout
from budgetxfer.artifacts.records import Base, Job
from budgetxfer.artifacts.runs import Run
from budgetxfer.errors import InputError
from budgetxfer.pipeline.recording import fit_and_record, log_device, train_each
from budgetxfer.settings import Settings


def pending(run: Run) -> list[Job]:
    """One job for each base that the store lacks and some pending training starts from."""
    trainings = run.plan.trainings()
    needed = {trainings[key][0].base for key in run.plan.pending}
    bases = [base for key, base in _bases(run).items() if key in needed and not _is_stored(run, key)]
    return [Job(label=base.label, keys=[base.training]) for base in bases]


def train(run: Run, wanted: Sequence[str], settings: Settings) -> None:
    bases = _bases(run)
    if strange := [key for key in wanted if key not in bases]:
        raise InputError(f"Run {run.id} plans no base {strange[0]}.")
    if labels := {key: bases[key].label for key in wanted if not _is_stored(run, key)}:
        log_device(run, settings)
        train_each(run, labels, lambda key: _train(run, bases[key], settings))


def _bases(run: Run) -> dict[str, Base]:
    """The built-in model has no weights to start from. It trains on the free labels together with the new ones."""
    return {base.training: base for base in run.plan.bases if not run.manifest.models[base.model].is_built_in}


def _train(run: Run, base: Base, settings: Settings) -> None:
    model, record = fit_and_record(run, base, settings)
    run.store.save_bytes(layout.base(base.training), model.dump())
    run.store.save(layout.training(base.training), record.model_dump())


def _is_stored(run: Run, key: str) -> bool:
    return all(run.store.existing([name]) for name in (layout.training(key), layout.base(key)))
