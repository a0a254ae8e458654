"""Tells whether a study's data has changed. It notes no change as seen, so a lost event is found again."""

from collections.abc import Mapping
from contextlib import suppress

from budgetxfer.artifacts import keys, layout
from budgetxfer.artifacts.raw_files import RawFiles
from budgetxfer.artifacts.records import FrozenDataset
from budgetxfer.artifacts.runs import pointed_run
from budgetxfer.artifacts.store import Missing, Store
from budgetxfer.corpora.sources import freeze_datasets, freeze_matrices
from budgetxfer.errors import InputError, WorkFailed
from budgetxfer.settings import Settings
from budgetxfer.study.schema import Study


class _Checksums(RawFiles):
    """Keeps no file, and claims every one whose checksum is known, since those cannot change."""

    def has(self, checksum: str) -> bool:
        return True


def changes(store: Store, study: Study, settings: Settings) -> list[str]:
    """How upstream differs from what the study's last started run read. Data that failed that run is no change."""
    now = _upstream(store, study, settings)
    with suppress(Missing):
        if store.load(layout.pointer(study.name, "refused"), str) == _attempt(study, now):
            return []
    if (run := pointed_run(store, study.name, "started")) is None:
        return [f"the study {study.name} has not run yet"]
    try:
        before = _hashes(run.manifest.datasets, run.manifest.matrices)
    except Missing:
        return [f"the last run of {study.name} is no longer in the store"]
    return [
        f"{name} {'is new' if name not in before else 'was removed' if name not in now else 'changed'}"
        for name in sorted(before | now)
        if before.get(name) != now.get(name)
    ]


def note_refusal(store: Store, study: Study, settings: Settings) -> None:
    """For a run that could not start. Without this, the watcher would launch it again at every look."""
    with suppress(InputError, WorkFailed, OSError):  # then the watcher's own look fails, and launches nothing
        attempt = _attempt(study, _upstream(store, study, settings))
        store.save(layout.pointer(study.name, "refused"), attempt, replace=True)


def _attempt(study: Study, hashes: Mapping[str, str]) -> str:
    return keys.fingerprint([study.model_dump(mode="json"), hashes])


def _upstream(store: Store, study: Study, settings: Settings) -> dict[str, str]:
    return _hashes(freeze_datasets(study, settings, _Checksums(store)), freeze_matrices(study, _Checksums(store)))


def _hashes(datasets: Mapping[str, FrozenDataset], matrices: Mapping[str, str]) -> dict[str, str]:
    files = {f"{name} {f.language} {f.split}": f.sha256 for name, dataset in datasets.items() for f in dataset.files}
    return {**files, **matrices}
