"""The evidence comes from studies and the money is spent through `recommend`, so both must pick alike."""

from decimal import Decimal

import pytest

from budgetxfer.annotation.advice import advise
from budgetxfer.annotation.request import read_request
from budgetxfer.artifacts.runs import load_sample
from budgetxfer.pipeline.flow import prepare
from budgetxfer.selection.prices import Budget
from budgetxfer.settings import Settings
from tests.tiny import PAPER_STRATEGIES, tiny_study


@pytest.mark.parametrize(("task", "extension"), [("ner", "txt"), ("sentiment", "tsv")])
def test_a_study_and_recommend_pick_the_same_sentences(tmp_path, task, extension):
    data = str(tmp_path / f"data/{task}/{{language}}/{{split}}.{extension}")
    study = tiny_study(
        tmp_path,
        tasks={task: {"dataset": data, "budgets": [7, 50]}},
        strategies=[*PAPER_STRATEGIES, "coverage", "target-random", "target-picked"],
        similarity="text-overlap",
        seeds=[1, 2],
    )
    run = prepare(study, Settings(store=str(tmp_path / "store")))
    for cell in run.plan.cells:
        languages = ["aaa"] if "aaa" in cell.allocation else ["bbb", "ccc", "ddd"]
        (tmp_path / "prices.csv").write_text("\n".join(["language,per sentence", *(f"{code},1" for code in languages)]))
        request = read_request(
            run.study.tasks[task].kind,
            data.format(language="aaa", split="train"),
            Budget(Decimal(cell.budget), "sentences"),
            Settings(),
            target="aaa",
            sources=[data],
            price_sheet=str(tmp_path / "prices.csv"),
            strategy=cell.strategy,
            seed=cell.seed,
        )
        recommended = [text for line in advise(request).lines for text in line.sentences]
        assert sorted(recommended) == sorted(text for text, _ in load_sample(run.store, cell.training)), cell.label
