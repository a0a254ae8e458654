from dataclasses import replace
from math import log

import pytest

from budgetxfer.analysis.standings import Standing
from budgetxfer.analysis.tables.curves import step_table, worth_table
from tests.analysis import made_up

GRID = {
    "budgets": [("ner", [100, 400, 1600])],
    "models": ["m"],
    "strategies": [made_up.BASELINE, "no-new-labels", "target-random", "target-picked"],
}


def curves(worth):
    """A picked label is worth so many random ones."""

    def score(task, model, target, budget, strategy, seed):
        return 0.2 if strategy == "no-new-labels" else log(budget * (worth if strategy == "target-picked" else 1)) / 10

    return made_up.results(score, **GRID)


@pytest.mark.parametrize(
    ("worth", "readings"),
    [
        (3, ["about 300 sentences", "about 1,200 sentences", "more than 1,600 sentences"]),
        (0.5, ["at most 100 sentences", "about 200 sentences", "about 800 sentences"]),
    ],
)
def test_picked_labels_are_given_as_the_random_ones_that_would_match_them(worth, readings):
    assert [row["reading"] for row in worth_table(curves(worth)).values] == readings


def test_the_first_step_starts_from_the_base():
    steps = [row for row in step_table(curves(3)).values if row["strategy"] == "target-random"]
    assert [(row["low_budget"], row["high_budget"]) for row in steps] == [(0, 100), (100, 400), (400, 1600)]
    assert [row["delta"] for row in steps] == pytest.approx([log(100) / 10 - 0.2, log(4) / 10, log(4) / 10])


def test_the_one_base_that_all_cells_share_can_be_firmly_beaten():
    def stored(cell):
        if cell.strategy == "no-new-labels":
            return replace(cell, f1=0.4, examples=0, training="base")
        return replace(cell, training=str(cell.place))

    drawn = made_up.results(**GRID | {"strategies": ["no-new-labels", "target-random"]})
    assert Standing(replace(drawn, cells=list(map(stored, drawn.cells))), "ner").winner == "target-random"
