"""Tells whether a study's data has changed. It keeps no state, so a lost event is found again at the next look."""

from collections.abc import Mapping

from budgetxfer.artifacts.records import FrozenDataset
from budgetxfer.artifacts.runs import pointed_run
from budgetxfer.artifacts.store import Store
from budgetxfer.corpora.sources import freeze_datasets, freeze_matrices
from budgetxfer.settings import Settings
from budgetxfer.study.schema import Study


class _Discard:
    """Keeps nothing, and claims every pinned file, since those cannot change."""

    def has(self, checksum: str) -> bool:
        return True

    def put(self, checksum: str, data: bytes) -> None:
        pass


def changes(store: Store, study: Study, settings: Settings) -> list[str]:
    """How upstream differs from what the study's last started run read. Data that failed that run is no change."""
    run = pointed_run(store, study.name, "started")
    if run is None:
        return [f"the study {study.name} has not run yet"]
    before = _hashes(run.manifest.datasets, run.manifest.matrices)
    now = _hashes(freeze_datasets(study, settings, _Discard()), freeze_matrices(study, _Discard()))
    return [
        f"{name} {'is new' if name not in before else 'was removed' if name not in now else 'changed'}"
        for name in sorted(before | now)
        if before.get(name) != now.get(name)
    ]


def _hashes(datasets: Mapping[str, FrozenDataset], matrices: Mapping[str, str]) -> dict[str, str]:
    files = {f"{name} {f.language} {f.split}": f.sha256 for name, dataset in datasets.items() for f in dataset.files}
    return {**files, **matrices}
