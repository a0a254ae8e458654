import json
from pathlib import Path

import pytest

import budgetxfer
from budgetxfer.artifacts.runs import load_sample
from budgetxfer.errors import InputError
from budgetxfer.pipeline.flow import prepare
from budgetxfer.settings import load_settings
from tests import command_line
from tests.tiny import PLUGIN, tiny_study

pytestmark = pytest.mark.usefixtures("own_strategies")

SENTIMENT = {"sentiment": {"dataset": "data/sentiment/{language}/{split}.tsv", "budgets": [10]}}


def planned(tmp_path, *strategies):
    study = tiny_study(tmp_path, tasks=SENTIMENT, strategies=list(strategies), similarity="text-overlap")
    return prepare(study, load_settings())


def test_it_runs_from_python_with_typed_options(study, tmp_path):
    @budgetxfer.strategy("one-language")
    def one_language(candidates, budget, seed, *, language: str = "bbb", share: float = 1.0):
        return [row for row, code in enumerate(candidates.languages) if code == language][: int(share * budget)]

    run = planned(tmp_path, "one-language", {"name": "one-language", "label": "half", "language": "ccc", "share": 0.5})
    assert [cell.allocation for cell in run.plan.cells] == [{"bbb": 10}, {"ccc": 5}]
    with pytest.raises(InputError, match=r"line \d+: strategies: share: this should be a valid number"):
        planned(tmp_path, {"name": "one-language", "share": "most"})


def test_it_runs_from_a_file_and_its_run_opens_without_the_file(study, tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    tiny_study(tmp_path, tasks=SENTIMENT, strategies=["random-k", "shortest-first"])
    assert "BUDGETXFER_PLUGINS" in command_line.budgetxfer("run", study, code=2).stderr

    printed = command_line.budgetxfer("run", study, BUDGETXFER_PLUGINS=tmp_path / "mine.py").stdout
    assert "shortest-first" in Path(printed.split("Report: ")[1].strip()).read_text()
    assert "shortest-first" in command_line.budgetxfer("show").stdout


def test_recommend_takes_it_too(study, tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    data = tmp_path / "data/ner"
    options = ["--task", "ner", "--target", "aaa", "--source", data / "{language}/train.txt", "--words", 60, "--json"]
    result = command_line.budgetxfer(
        "recommend",
        data / "aaa/train.txt",
        *options,
        "--strategy",
        "shortest-first",
        BUDGETXFER_PLUGINS=tmp_path / "mine.py",
    )
    plan = json.loads(result.stdout)
    assert plan["words"] <= 60 and plan["sentences"] >= 10


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([0, 1, 1], "picked row 1 more than once"),
        ([0, 108], "row 108, which is out of range"),
        ([-1], "row -1, which is out of range"),
        (range(11), "cost 11 and the budget is 10"),
        ([], "picked nothing"),
        (None, "must return row numbers"),
        (["a text"], "must return row numbers"),
        ([True, False], "must return row numbers"),
    ],
)
def test_bad_rows_are_a_clear_error(study, tmp_path, rows, message):
    budgetxfer.strategy("bad")(lambda candidates, budget, seed: rows)
    with pytest.raises(InputError, match=f"'bad' .*{message}"):
        planned(tmp_path, "bad")


def test_it_sees_only_what_it_says_that_it_needs(study, tmp_path):
    def most_similar(candidates, budget, seed):
        assert candidates.target not in candidates.languages and candidates.target_text
        best = max(set(candidates.languages), key=candidates.similarity.get)
        return candidates.fill((row for row, code in enumerate(candidates.languages) if code == best), budget)

    budgetxfer.strategy("peeks")(most_similar)
    with pytest.raises(InputError, match=r"test_own_strategies.py, line \d+: .*needs=\['target_text'\]"):
        planned(tmp_path, "peeks")
    budgetxfer.strategy("asks", needs=["target_text", "similarity"])(most_similar)
    run = planned(tmp_path, "asks", "all-from-best")
    assert len(run.plan.trainings()) == 1
    assert "asks" in run.manifest.strategies_that_need("target_text")


def test_one_that_is_random_stores_the_rows_that_were_planned(study, tmp_path):
    starts = iter(range(50))
    budgetxfer.strategy("drifts")(lambda candidates, budget, seed: [next(starts)])
    planned(tmp_path, "drifts")
    assert next(starts) == 1


def test_one_that_labels_the_target_gets_its_sentences_less_the_tested_ones_and_is_marked(study, tmp_path):
    folder = tmp_path / "data/sentiment/aaa"
    own, tested = ((folder / name).read_text().splitlines() for name in ("train.tsv", "test.tsv"))
    (folder / "train.tsv").write_text("\n".join([*own[:4], *tested[1:]]))
    budgetxfer.strategy("own-text", needs=["target_labels"])(lambda table, budget, seed: range(len(table)))
    run = planned(tmp_path, "own-text")
    assert {"\t".join(example) for example in load_sample(run.store, run.plan.cells[0].training)} == set(own[1:4])
    assert "own-text ¶" in budgetxfer.run_study(study).headline


def test_a_built_in_name_is_refused():
    with pytest.raises(InputError, match="built-in"):
        budgetxfer.strategy("coverage")(lambda candidates, budget, seed: [0])


@pytest.mark.parametrize(
    ("code", "message"),
    [("import budgetxfer\n1 / 0", "mine.py, line 2: .*ZeroDivision"), ("def (", "line 1"), (None, "no file")],
)
def test_a_plugin_that_cannot_load_says_where(study, tmp_path, monkeypatch, code, message):
    if code:
        (tmp_path / "mine.py").write_text(code)
    monkeypatch.setenv("BUDGETXFER_PLUGINS", str(tmp_path / "mine.py"))
    with pytest.raises(InputError, match=message):
        budgetxfer.run_study(study)
