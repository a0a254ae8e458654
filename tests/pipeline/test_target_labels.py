"""Studies that label the target itself, and start from the labels that other languages have."""

import csv
import random
from pathlib import Path

import pytest

from budgetxfer import run_study
from budgetxfer.artifacts import layout
from budgetxfer.artifacts.runs import Run, load_examples, load_sample, load_training
from budgetxfer.artifacts.store import open_store
from budgetxfer.errors import InputError, WorkFailed
from budgetxfer.pipeline import recording
from budgetxfer.pipeline.export import export
from budgetxfer.pipeline.fitting import fit
from budgetxfer.pipeline.flow import prepare
from budgetxfer.pipeline.stages.report import report_from_file
from budgetxfer.settings import load_settings
from budgetxfer.study.file import dump_study, load_study
from budgetxfer.study.training import FEW_LABELS, Training
from tests.tiny import tiny_study

NER = {"dataset": "data/ner/{language}/{split}.txt", "unit": "words", "budgets": [30, 90], "free_labels": 50}
STRATEGIES = ["no-new-labels", "target-random", "target-picked"]


@pytest.fixture
def write(study, tmp_path):
    def write(task=None, **fields):
        training = {"learning_rate": 1e-2, "min_steps": 30}
        usual = {"tasks": {"ner": NER | (task or {})}, "strategies": STRATEGIES, "training": training}
        return tiny_study(tmp_path, **usual | fields)

    return write


def planned(study, **narrowing):
    return prepare(study, load_settings(), **narrowing)


def finished(study, tmp_path):
    outcome = run_study(study)
    with Path(outcome.results).open(encoding="utf-8-sig") as file:
        return outcome, Run(open_store(str(tmp_path / "store")), outcome.run), list(csv.DictReader(file))


def retag(path, change):
    lines = [line.split(" ") for line in path.read_text().split("\n")]
    path.write_text("\n".join(f"{line[0]} {change(line[1])}" if line[0] else "" for line in lines))


def test_one_base_serves_every_cell_and_a_second_run_trains_nothing(write, tmp_path):
    study = write(targets=["aaa", "bbb"], seeds=[1, 2])
    outcome, run, rows = finished(study, tmp_path)
    [made] = run.plan.bases
    assert made.allocation == {"ccc": 25, "ddd": 25}
    assert {cell.base for cell in run.plan.cells} == {made.training}
    assert len({cell.training for cell in run.plan.cells if cell.strategy == "no-new-labels"}) == 1
    for cell in run.plan.cells:
        bought = load_sample(run.store, cell.training)
        assert set(cell.allocation) <= {cell.target}
        assert cell.words == sum(len(text.split()) for text, _ in bought)
        assert cell.entities == sum(tags.count("B-") for _, tags in bought)
        assert cell.words == 0 if cell.strategy == "no-new-labels" else cell.budget - 12 < cell.words <= cell.budget
    assert min(float(row["f1"]) for row in rows if row["strategy"] == "no-new-labels") > 0.7

    page = Path(outcome.report).read_text()
    for text in (
        "What each step of the budget gained",
        "What picking is worth",
        "90 words",
        "learnt from 50 sentences",
    ):
        assert text in page
    assert "target-picked ¶" in outcome.headline
    assert "target-picked ¶" in report_from_file(Path(outcome.results), tmp_path / "again")
    assert "90 words" in (tmp_path / "again/report.html").read_text()

    run.store.delete(layout.base(made.training))
    assert run_study(study).trained == 0
    assert not run.store.existing([layout.base(made.training)])


def test_a_narrowed_run_keeps_the_whole_studys_base(write):
    study = write({"sources": ["bbb", "ccc"]}, targets=["aaa", "bbb"])
    whole, part = planned(study).plan, planned(study, targets=["aaa"]).plan
    assert part.cells == [cell for cell in whole.cells if cell.target == "aaa"]
    assert part.bases[0].allocation == {"ccc": 36}


def test_no_cell_pays_for_a_sentence_that_the_base_has_or_for_a_text_twice(write, tmp_path):
    own = tmp_path / "data/ner/aaa/train.txt"
    own.write_text(f"{own.read_text()}\n{own.read_text()}")
    run = planned(write({"budgets": [5000]}, strategies=["random-k", *STRATEGIES[1:]], held_out=["bbb"]))
    assert run.plan.bases[0].allocation == {"ccc": 25, "ddd": 25}
    assert [cell.allocation for cell in run.plan.cells] == [{"bbb": 30, "ccc": 11, "ddd": 17}, {"aaa": 24}, {"aaa": 24}]


def test_no_test_text_reaches_the_base_or_a_cell(write, tmp_path):
    data = tmp_path / "data/ner"
    tested = (data / "aaa/test.txt").read_text()
    for language in ("aaa", "ccc"):
        (data / language / "train.txt").write_text(f"{tested}\n{(data / language / 'train.txt').read_text()}")
    run = planned(write({"free_labels": "all", "budgets": [5000]}))
    test = {text for text, _ in load_examples(run.store, run.plan.tests["ner"]["aaa"])}
    assert run.plan.bases[0].allocation == {"bbb": 30, "ccc": 36, "ddd": 42}
    for training in (*run.plan.bases, *run.plan.cells):
        assert not test & {text for text, _ in load_sample(run.store, training.training)}


def test_the_targets_training_labels_change_no_pick_and_its_test_labels_no_training(write, tmp_path):
    def picks(run):
        return [[text for text, _ in load_sample(run.store, cell.training)] for cell in run.plan.cells]

    before, rng = planned(write()), random.Random(0)
    retag(tmp_path / "data/ner/aaa/test.txt", lambda tag: rng.choice(["O", "B-PER"]))
    assert planned(write()).plan.cells == before.plan.cells
    retag(tmp_path / "data/ner/aaa/train.txt", lambda tag: rng.choice(["O", "B-LOC"]))
    assert picks(planned(write())) == picks(before)


def test_an_entity_type_that_the_base_lacks_is_learnt_and_the_model_exports(write, tmp_path):
    for split in ("train", "test"):
        retag(tmp_path / f"data/ner/aaa/{split}.txt", lambda tag: tag.replace("PER", "CHIEF"))
    _, run, rows = finished(write({"budgets": [150]}, strategies=STRATEGIES[:2]), tmp_path)
    assert float(rows[1]["f1"]) > 0.9 > 0.6 > float(rows[0]["f1"])
    cell = run.plan.cells[1]
    assert load_training(run.store, cell.training).labels == [*load_training(run.store, cell.base).labels, "B-CHIEF"]

    run.store.delete(layout.base(cell.base))
    export(run, cell, tmp_path / "exported", load_settings())
    card = (tmp_path / "exported/README.md").read_text()
    assert "It was trained on aaa labels" in card and "50 sentences that already had labels" in card
    assert f"**{float(rows[1]['f1']):.3f}**" in card


def test_a_failed_base_is_the_stated_cause_of_its_cells_failures(write, tmp_path, monkeypatch):
    def out_of_memory(run, planned, *others):
        if not planned.base:
            raise MemoryError("no room")
        return fit(run, planned, *others)

    monkeypatch.setattr(recording, "fit", out_of_memory)
    with pytest.raises(WorkFailed, match="6 of 6 cells"):
        run_study(write())
    [results] = tmp_path.glob("store/runs/*/report/results.csv")
    assert results.read_text().count("starts from is missing. MemoryError: no room") == 6


def test_few_labels_have_a_recipe_of_their_own_which_a_study_can_change(write, tmp_path):
    study = load_study(write(training={"batch_size": 4}))
    assert study.training == Training(**FEW_LABELS | {"batch_size": 4})
    (tmp_path / "dumped.yaml").write_text(dump_study(study))
    assert load_study(tmp_path / "dumped.yaml") == study
    assert load_study(write({"free_labels": "none"}, strategies=["coverage"], training={})).training == Training()


@pytest.mark.parametrize(
    ("task", "fields", "message"),
    [
        ({"free_labels": "none"}, {}, "no-new-labels needs a base model"),
        ({"free_labels": "some"}, {}, "free_labels: this should be a number of sentences, 'all' or 'none'"),
        ({"free_labels": 0}, {}, "free_labels: this should be greater than 0"),
        ({"sources": ["aaa"]}, {}, "no language other than the study's targets"),
        ({"free_labels": "all"}, {"strategies": ["coverage"]}, "the base model already has all"),
        ({}, {"strategies": ["size-matched"]}, "needs budgets in sentences"),
        ({}, {"held_out": ["bbc"]}, "unknown language 'bbc'. Did you mean 'bbb'"),
        ({}, {"models": {"linear": "ngrams"}}, "ngrams can only classify"),
        ({}, {"training": {"learning_rate": "fast"}}, "training.learning_rate: this should be a valid number"),
    ],
)
def test_a_study_that_cannot_work_says_why(write, task, fields, message):
    with pytest.raises(InputError, match=message):
        planned(write(task, **fields))
