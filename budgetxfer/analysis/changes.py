"""What changed since the study's previous complete run."""

from collections.abc import Iterator, Mapping
from typing import Any

from budgetxfer.analysis.details import Details
from budgetxfer.analysis.tables.provenance import training_counts
from budgetxfer.analysis.wording import series
from budgetxfer.records import Manifest


def changes(details: Details) -> list[str]:
    before, now = details.previous, details.manifest
    if now.previous is None:
        return []
    if before is None:
        found = [f"The previous run, {now.previous}, can no longer be read, so what changed is not known."]
    else:
        found = list(_differences(before, now)) or ["The data, the models and the study are the same."]
    return [*found, f"{training_counts(details)}."]


def _differences(before: Manifest, now: Manifest) -> Iterator[str]:
    old, new = _files(before), _files(now)
    for verb, names in (
        ("changed", [name for name in new if old.get(name, new[name]) != new[name]]),
        ("added", [name for name in new if name not in old]),
        ("removed", [name for name in old if name not in new]),
    ):
        if names:
            yield f"Files {verb}: {series(names, 12)}."
    for name, model in now.models.items():
        if (was := before.models.get(name, model)).commit != model.commit:
            yield f"The model {name} went from commit {was.commit[:12]} to {model.commit[:12]}."
    old, new = (dict(_fields(manifest.study.model_dump(mode="json"))) for manifest in (before, now))
    for name in new | old:
        if old.get(name) != new.get(name):
            yield f"The study's {name} went from {old.get(name, 'unset')} to {new.get(name, 'unset')}."
    if before.release != now.release:
        yield f"Budget-Xfer went from {before.release} to {now.release}."


def _files(manifest: Manifest) -> dict[str, str]:
    return manifest.matrices | {
        f"{name} {file.language} {file.split}": file.sha256
        for name, dataset in manifest.datasets.items()
        for file in dataset.files
    }


def _fields(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from _fields(inner, f"{path}.{name}" if path else name)
    elif path == "strategies":
        yield path, str([strategy["label"] for strategy in value])
        for strategy in value:
            yield from _fields({**strategy, "label": None}, f"{path}.{strategy['label']}")
    elif value is not None:
        yield path, str(value)
