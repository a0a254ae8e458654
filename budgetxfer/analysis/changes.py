"""What changed since the study's previous complete run."""

from collections.abc import Collection, Iterator
from typing import Any

from budgetxfer.analysis.details import Details
from budgetxfer.analysis.tables.provenance import training_counts
from budgetxfer.analysis.wording import series
from budgetxfer.artifacts.records import Manifest, RawFile
from budgetxfer.study.schema import PARALLEL, Study

SAME = "The data, the models and the study are the same."
NARROWED = "This run was narrowed, so the parts of the study that it left out are not compared."
# The study's fields that a narrowed run keeps only a part of.
_NARROWED_LISTS = ("targets", "seeds")
_NAMED_PARTS = ("tasks", "models", "strategies")


def changes(details: Details) -> list[str]:
    before, now = details.previous, details.manifest
    if now.previous is None:
        return []
    if before is None:
        found = [f"The previous run, {now.previous}, can no longer be read, so what changed is not known."]
    else:
        found = list(_differences(before, now)) or [SAME]
        if now.narrowed:
            found.append(NARROWED)
    return [*found, f"{training_counts(details)}."]


def _differences(before: Manifest, now: Manifest) -> Iterator[str]:
    yield from _file_changes(before, now)
    for name, model in now.models.items():
        if (was := before.models.get(name, model)).commit != model.commit:
            yield f"The model {name} went from commit {was.commit[:12]} to {model.commit[:12]}."
    yield from _study_edits(before.study, now.study, now.narrowed)
    if before.release != now.release:
        yield f"Budget-Xfer went from {before.release} to {now.release}."


def _file_changes(before: Manifest, now: Manifest) -> Iterator[str]:
    old, new = _files(before), _files(now)
    unread = set(_left_unread(before, now)) if now.narrowed else set()
    for verb, names in (
        ("changed", [name for name in new if old.get(name, new[name]) != new[name]]),
        ("added", [name for name in new if name not in old]),
        ("removed", [name for name in old if name not in new and name not in unread]),
    ):
        if names:
            yield f"Files {verb}: {series(names, 12)}."


def _files(manifest: Manifest) -> dict[str, str]:
    return manifest.matrices | {
        _file_name(name, file): file.sha256 for name, dataset in manifest.datasets.items() for file in dataset.files
    }


def _file_name(dataset: str, file: RawFile) -> str:
    return f"{dataset} {file.language} {file.split}"


def _left_unread(before: Manifest, now: Manifest) -> Iterator[str]:
    """The previous run's files that this run did not look for."""
    yield from (location for location in before.matrices if location not in now.study.measures)
    for name, dataset in before.datasets.items():
        yield from (_file_name(name, file) for file in dataset.files if not _looks_for(now, name, file.language))


def _looks_for(run: Manifest, dataset: str, language: str) -> bool:
    if dataset not in run.datasets:
        return False
    if dataset == PARALLEL:
        return any(file.language == language for task in run.study.tasks for file in run.datasets[task].files)
    sources = run.study.tasks[dataset].sources
    return not sources or language in (*sources, *run.study.targets_of(dataset))


def _study_edits(before: Study, now: Study, narrowed: bool) -> Iterator[str]:
    old, new = _fields(before), _fields(now)
    if narrowed and before.baseline not in new["strategies"]:
        del old["baseline"], new["baseline"]
    if narrowed:  # such a run holds out the targets that it drops
        old["held_out"], new["held_out"] = (
            sorted(before.held_out or ()),
            sorted(set(now.held_out or ()) - {*before.all_targets}),
        )
    for part in _NAMED_PARTS:
        old_entries, new_entries = old.pop(part), new.pop(part)
        yield from _list_edits(part, old_entries, new_entries, narrowed)
        for name in new_entries:
            if name in old_entries:
                yield from _edits(f"{part}.{name}", old_entries[name], new_entries[name], narrowed)
    for name in new:
        yield from _edits(name, old[name], new[name], narrowed)


def _fields(study: Study) -> dict[str, Any]:
    """Defaults are filled in, so a field that an older manifest lacks is no edit."""
    fields = study.model_dump(mode="json")
    return fields | {"strategies": {strategy["label"]: strategy for strategy in fields["strategies"]}}


def _edits(path: str, old: Any, new: Any, narrowed: bool) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in new | old:
            yield from _edits(f"{path}.{name}", old.get(name), new.get(name), narrowed)
    elif path.rpartition(".")[2] in _NARROWED_LISTS and old and new:
        yield from _list_edits(path, old, new, narrowed)
    elif old != new:
        yield f"The study's {path} went from {'unset' if old is None else old} to {'unset' if new is None else new}."


def _list_edits(path: str, old: Collection[Any], new: Collection[Any], narrowed: bool) -> Iterator[str]:
    if added := [str(item) for item in new if item not in old]:
        yield f"Added to the study's {path}: {series(added, 12)}."
    if not narrowed and (removed := [str(item) for item in old if item not in new]):
        yield f"Removed from the study's {path}: {series(removed, 12)}."
