from types import SimpleNamespace

import pytest

from budgetxfer.analysis.changes import NARROWED, SAME, changes
from budgetxfer.artifacts.records import FrozenDataset, Manifest, Provenance, RawFile
from tests.analysis import made_up

TASKS = {
    "ner": {"dataset": "masakhaner2", "budgets": [100], "sources": ["ibo", "kin"]},
    "sentiment": {"dataset": "afrisenti", "budgets": [100], "targets": ["yor", "swa"]},
}
STRATEGIES = [made_up.BASELINE, "random-k", {"name": "all-from-best", "similarity": "mine.csv"}]


def study(**fields):
    return made_up.study(**{"tasks": TASKS, "models": {"a": "x/a", "b": "x/b"}, "strategies": STRATEGIES, **fields})


def manifest(study, narrowed=False, without=None):
    """Holds the files that a run of this study would read."""
    languages = {
        name: {*(task.sources or ["amh", "hau", "swa", "yor"]), *study.targets_of(name)} - {without}
        for name, task in study.tasks.items()
    }
    languages["parallel"] = set().union(*languages.values())
    file = {"split": "train", "location": "", "file_type": "", "sha256": "0"}
    datasets = {
        name: FrozenDataset(
            provenance=Provenance(title=name), files=[RawFile(language=code, **file) for code in languages[name]]
        )
        for name in study.datasets
    }
    matrices = {measure: "0" for measure in study.measures if measure.endswith(".csv")}
    rest = {"started": 0, "release": "1", "models": {}, "previous": "earlier"}
    return Manifest(study=study, narrowed=narrowed, datasets=datasets, matrices=matrices, **rest)


def listed(before, now):
    plan = SimpleNamespace(cells=[], pending=[])
    return changes(SimpleNamespace(previous=before, manifest=now, plan=plan, trainings={}))[:-1]


@pytest.mark.parametrize(
    "part",
    [{"targets": ["hau"]}, {"targets": ["swa"]}, {"models": ["b"]}, {"strategies": ["random-k"]}, {"seeds": [2]}],
)
def test_narrowing_is_no_change(part):
    assert listed(manifest(study()), manifest(study().narrowed(**part), narrowed=True)) == [SAME, NARROWED]


def test_a_narrowed_run_still_shows_real_changes():
    edited = study(seeds=[1, 2, 3], training={"patience": 1}, strategies=[{"name": "random-k", "k": 2}])
    now = manifest(edited.narrowed(targets=["hau"], seeds=[3]), narrowed=True, without="kin")
    assert listed(manifest(study()), now) == [
        "Files removed: ner kin train.",
        "The study's strategies.random-k.k went from 5 to 2.",
        "Added to the study's seeds: 3.",
        "The study's training.patience went from 3 to 1.",
        NARROWED,
    ]


def test_a_whole_run_shows_what_was_taken_out():
    assert listed(manifest(study()), manifest(study(seeds=[1], strategies=STRATEGIES[:2]))) == [
        "Files removed: mine.csv.",
        "Removed from the study's strategies: all-from-best.",
        "Removed from the study's seeds: 2.",
    ]


def test_a_field_that_the_older_manifest_lacks_is_no_edit():
    older = manifest(study()).model_dump()
    del older["study"]["training"]["patience"], older["study"]["keep_weights"]
    assert listed(Manifest.model_validate(older), manifest(study())) == [SAME]
