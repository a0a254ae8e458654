import csv
import re
import subprocess
import sys
from pathlib import Path
from statistics import fmean

import pytest

from budgetxfer import run_study
from budgetxfer.artifacts.runs import find_run, load_examples, load_prediction, load_sample
from budgetxfer.artifacts.store import open_store
from budgetxfer.modeling.ngrams import train_ngrams
from budgetxfer.pipeline.export import export
from budgetxfer.pipeline.stages.train import pending
from budgetxfer.settings import load_settings
from budgetxfer.tasks import Example
from tests.tiny import tiny_study

MOOD = {"dataset": "data/sentiment/{language}/{split}.tsv", "budgets": [6, 20]}


def linear_study(folder, task=None, **fields):
    usual = {"models": {"linear": "ngrams"}, "strategies": ["target-random"], "targets": ["aaa", "bbb", "ccc"]}
    return tiny_study(folder, tasks={"mood": MOOD | (task or {})}, **usual | fields)


def scores(outcome, **wanted):
    with Path(outcome.results).open(encoding="utf-8-sig") as file:
        return [float(row["f1"]) for row in csv.DictReader(file) if all(row[key] in wanted[key] for key in wanted)]


def test_a_study_runs_without_torch_and_one_strategy_gets_its_learning_curve(study, tmp_path):
    script = "import sys, budgetxfer; print(budgetxfer.run_study(sys.argv[1]).headline, 'torch' in sys.modules)"
    printed = subprocess.run([sys.executable, "-c", script, linear_study(tmp_path)], capture_output=True, text=True)
    text = " ".join(printed.stdout.split())
    assert text.endswith("False"), printed.stderr
    assert re.search(r"target-random reaches a mean F1 of (0\.9|1\.0)\d\d from 20 sentences\. With 6 sentences", text)
    assert "interval by target" in text and "It trains on labels of the target itself." in text
    assert [len(job.keys) for job in pending(find_run(open_store(str(tmp_path / "store"))), 512)] == [6]


def test_free_labels_teach_it_too(study, tmp_path):
    outcome = run_study(linear_study(tmp_path, {"free_labels": "all"}, strategies=["no-new-labels", "target-random"]))
    assert min(scores(outcome)) > 0.8


@pytest.mark.parametrize("keep_weights", [False, True])
def test_the_code_on_its_card_gives_the_stored_predictions(study, tmp_path, keep_weights):
    run_study(linear_study(tmp_path, {"budgets": [6]}, targets=["aaa"], keep_weights=keep_weights))
    run = find_run(open_store(str(tmp_path / "store")))
    [cell] = run.plan.cells
    export(run, cell, tmp_path / "out", load_settings())
    code, names = re.search(r"```python(.*?)```", (tmp_path / "out/README.md").read_text(), re.S)[1], {}
    exec(code.replace("path/to/this/folder", str(tmp_path / "out")), names)
    texts = [text for text, _ in load_examples(run.store, run.plan.tests["mood"]["aaa"])]
    assert names["classify"](texts) == load_prediction(run.store, cell.prediction)


def test_one_class_is_enough_and_case_accents_and_mentions_do_not_count():
    assert train_ngrams([Example("na gode", "thanks")], [], []).predict(["sannu"]) == ["thanks"]
    model = train_ngrams([Example("ẹ ṣeun @bad", "good"), Example("bad ko da", "bad")], [], [])
    assert model.predict(["E SEUN @bad @bad"]) == ["good"]


@pytest.mark.corpora
def test_250_tweets_of_the_papers_targets_score_above_its_best(study, tmp_path, real_data, monkeypatch):
    monkeypatch.setenv("BUDGETXFER_MIRROR", str(real_data))
    targets = ["hau", "yor", "swa"]
    outcome = run_study("target-sentiment", targets=targets, strategies=["target-random"])
    assert fmean(scores(outcome, budget=["250"])) >= 0.55
    store = open_store(str(tmp_path / "store"))
    run = find_run(store, outcome.run)
    for cell in (cell for cell in run.plan.cells if cell.budget == 1000):
        tested = {text for text, _ in load_examples(store, run.plan.tests["sentiment"][cell.target])}
        assert not tested & {text for text, _ in load_sample(store, cell.training)}
