"""What a rerun trains, counted at the trainer itself."""

import csv
import random
from pathlib import Path

import pytest

from budgetxfer import run_study
from budgetxfer.artifacts import keys, layout
from budgetxfer.artifacts.runs import pointed_run
from budgetxfer.artifacts.store import open_store
from budgetxfer.errors import InputError, WorkFailed
from budgetxfer.pipeline import recording
from budgetxfer.pipeline.flow import prepare
from budgetxfer.pipeline.stages import train
from budgetxfer.settings import load_settings
from tests.tiny import tiny_study


@pytest.fixture
def fitted(monkeypatch):
    cells, fit = [], recording.fit
    monkeypatch.setattr(recording, "fit", lambda run, cell, *others: cells.append(cell) or fit(run, cell, *others))
    return cells


def scores(outcome):
    with Path(outcome.results).open(encoding="utf-8-sig") as file:
        return {(row["task"], row["strategy"], row["seed"]): row["f1"] for row in csv.DictReader(file)}


def latest(tmp_path):
    run = pointed_run(open_store(str(tmp_path / "store")), "tiny", "latest")
    return run and run.id


def test_reruns_train_only_what_is_new(study, tmp_path, fitted):
    first = run_study(study)
    assert (first.trained, len(fitted), latest(tmp_path)) == (4, 4, first.run)

    fitted.clear()
    second = run_study(study)
    assert (fitted, scores(second), latest(tmp_path)) == ([], scores(first), second.run)

    test = tmp_path / "data/sentiment/aaa/test.tsv"
    test.write_text(test.read_text().replace("\tpositive", "\tnegative", 2))
    assert scores(run_study(study)) != scores(first)
    assert fitted == []

    run_study(tiny_study(tmp_path, seeds=[1, 2]))
    assert [cell.seed for cell in fitted] == [2] * 4


def test_a_failed_training_loses_only_itself(study, tmp_path, fitted, monkeypatch):
    fit = recording.fit

    def out_of_memory_once(run, cell, examples, settings):
        if (cell.task, cell.strategy) == ("ner", "all-from-best"):
            raise RuntimeError("out of memory")
        return fit(run, cell, examples, settings)

    with monkeypatch.context() as patch, pytest.raises(WorkFailed, match="1 of 4 cells"):
        patch.setattr(recording, "fit", out_of_memory_once)
        run_study(study)
    [page] = tmp_path.glob("store/runs/*/report/report.html")
    assert "out of memory" in page.read_text()
    assert (len(fitted), latest(tmp_path)) == (3, None)

    fitted.clear()
    assert run_study(study).run == latest(tmp_path)
    assert [(cell.task, cell.strategy) for cell in fitted] == [("ner", "all-from-best")]


def test_a_narrowed_run_never_becomes_the_latest(study, tmp_path, fitted):
    run_study(study, strategies=["all-from-best"])
    assert (len(fitted), latest(tmp_path)) == (2, None)


def test_every_kind_of_damaged_artifact_is_made_again(study, tmp_path):
    expected, rng = scores(run_study(study)), random.Random(0)
    for path in (tmp_path / "store").glob("*/*.gz"):
        path.write_bytes(path.read_bytes()[: rng.randrange(path.stat().st_size)])
    assert scores(run_study(study)) == expected


def test_bad_data_stops_the_run_before_training(study, tmp_path, fitted):
    with (tmp_path / "data/ner/bbb/train.txt").open("a") as file:
        file.write("\nAda B-PER\nko\n")
    with pytest.raises(InputError, match=r"bbb/train\.txt, line \d+"):
        run_study(study)
    assert (fitted, latest(tmp_path)) == ([], None)


def test_a_worker_refuses_a_key_that_it_computes_differently(study, monkeypatch):
    run = prepare(study, load_settings())
    monkeypatch.setitem(keys.VERSIONS, "training", -1)
    with pytest.raises(WorkFailed, match="one release"):
        train.train(run, run.plan.pending[:1], load_settings())
    assert not run.store.keys(layout.prediction("")[:12])


@pytest.mark.parametrize("max_tasks", [1, 2, 3, 7, 23, 24])
def test_many_trainings_are_packed_by_model(study, tmp_path, max_tasks):
    models = {"whole": "./model", "cut": {"id": "./model", "layers": 1}}
    run = prepare(tiny_study(tmp_path, models=models, seeds=list(range(6)), strategies=["random-k"]), load_settings())
    jobs, trainings = train.pending(run, max_tasks), run.plan.trainings()
    assert len(run.plan.pending) == 24
    assert max(1, max_tasks - 1) <= len(jobs) <= max_tasks
    assert sorted(key for job in jobs for key in job.keys) == sorted(run.plan.pending)
    assert max_tasks == 1 or all(len({trainings[key][0].model for key in job.keys}) == 1 for job in jobs)
