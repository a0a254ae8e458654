import random
from dataclasses import replace

import pytest

from budgetxfer.analysis.comparisons import compare
from budgetxfer.analysis.page.chart import means_chart
from budgetxfer.analysis.report import build_report
from budgetxfer.analysis.results import CELL, Results
from budgetxfer.analysis.standings import Standing
from budgetxfer.analysis.tables.comparisons import comparison_tables
from budgetxfer.analysis.verdict import verdict
from tests.analysis import made_up
from tests.analysis.test_report import text_of

TWO_TASKS = [("ner", [100]), ("mood", [100])]
TWO_BUDGETS = [("ner", [100, 200])]


def study(*gains, strategies=("base", "new"), **grid):
    """Every cell scores about 0.5, plus each gain whose names and numbers are all in the cell's place."""
    noise = random.Random(0)

    def score(*place):
        return noise.gauss(0.5, 3e-4) + sum(gain for *where, gain in gains if set(where) <= set(place))

    return made_up.results(score, strategies=strategies, **{"budgets": [("ner", [100])], "models": ["m"], **grid})


def edited(results, where=None, **values):
    def matches(cell):
        return set(where or ()) <= {getattr(cell, name) for name in CELL}

    cells = [replace(cell, **values) if matches(cell) else cell for cell in results.cells]
    return Results(cells, results.kinds, results.baseline)


def lines(results):
    return [str(line) for line in verdict([Standing(results, task) for task in results.tasks]).lines]


def readings(results):
    return [row["reading"] for table in comparison_tables(results, compare(results)) for row in table.values]


@pytest.mark.parametrize(("gain", "winner", "loser"), [(0.1, "new", "base"), (-0.1, "base", "new")])
def test_a_clear_winner_is_named_with_its_interval_by_target(gain, winner, loser):
    [line] = lines(study(("new", gain), ("new", "hau", 0.01), ("new", "yor", -0.01), models="ab", budgets=TWO_BUDGETS))
    # The targets' leads are 9, 10 and 11 points, so the margin is 4.303 / sqrt(3).
    assert line.startswith(
        f"ner: Use {winner}. It leads {loser} by 10.0 F1 points (95% interval by target: 7.5 to 12.5)"
    )
    assert "similar languages" in line


def test_the_best_of_several_that_beat_the_baseline_is_named():
    results = study(("good", 0.05), ("best", 0.1001), ("twin", 0.1), strategies=["base", "good", "twin", "best"])
    [line] = lines(results)
    winner = Standing(results, "ner").winner
    [other] = {"best", "twin"} - {winner}
    assert line.startswith(f"ner: Use {winner}.")
    assert f"not told apart from {other}" in line
    assert "good also beat the baseline, by less" in line


def test_the_baseline_does_not_win_by_beating_only_the_worst():
    [line] = lines(study(("bad", -0.1), strategies=["base", "new", "bad"]))
    assert line.startswith("ner: No clear winner.")
    assert line.endswith("base firmly beats bad on these targets.")


def test_a_loss_on_another_task_stands_beside_the_win():
    ner, mood = lines(study(("new", "ner", 0.1), ("new", "mood", -0.07), budgets=TWO_TASKS))
    assert ner.startswith("ner: Use new.")
    assert "But on mood it firmly loses to base, by 7.0 points." in ner
    assert mood.startswith("mood: Use base.")


@pytest.mark.parametrize(
    ("grid", "good", "bad", "phrase"),
    [({"budgets": TWO_BUDGETS}, 100, 200, "at {} sentences"), ({"models": "ab"}, "a", "b", "with {}")],
)
@pytest.mark.parametrize("loss", [-0.02, -0.2])
def test_a_loss_in_another_setting_is_never_left_out(grid, good, bad, phrase, loss):
    [line] = lines(study(("new", good, 0.1), ("new", bad, loss), **grid))
    assert line.startswith(f"ner: new is ahead {phrase.format(good)}. There it leads base by 10.0 F1 points")
    assert f"But on ner {phrase.format(bad)} it firmly loses to base, by {-100 * loss:.1f} points." in line


def test_a_loss_to_a_third_strategy_is_never_left_out():
    [line] = lines(study(("new", 0.1), ("big", 200, 0.15), strategies=["base", "new", "big"], budgets=TWO_BUDGETS))
    assert line.startswith("ner: new is ahead at 100 sentences.")
    assert "at 200 sentences it firmly loses to big" in line


@pytest.mark.parametrize("floor", ["guessing", "majority"])
def test_a_strategy_under_a_floor_wins_nothing(floor):
    results = edited(study(("new", 0.1)), **{floor: 0.61})
    assert lines(results)[0].startswith("ner: No winner. Even the best strategy, new,")
    assert readings(results) == ["neither is above the floor"]
    assert lines(edited(results, **{floor: 0.55}))[0].startswith("ner: Use new.")


def test_each_target_has_its_own_floor():
    results = study(("new", 0.1))
    floors = {"hau": {"guessing": 0.61, "majority": 0.1}}
    cells = [replace(cell, **floors.get(cell.target, {"guessing": 0.1, "majority": 0.61})) for cell in results.cells]
    assert lines(Results(cells, results.kinds, results.baseline))[0].startswith("ner: No winner.")


@pytest.mark.parametrize(("targets", "named"), [(["hau"], "hau"), (["hau", "yor"], "hau and yor")])
def test_fewer_than_three_targets_support_no_general_claim(targets, named):
    results = study(("new", 0.1), targets=targets)
    [line] = lines(results)
    assert line.startswith(f"ner: Use new for {named}.")
    assert "interval by pair" in line
    assert "say nothing about other languages" in line
    assert readings(results) == ["better on these targets"]


@pytest.mark.parametrize("grid", [{"targets": ["hau", "yor"], "seeds": [1]}, {"targets": ["hau"], "seeds": [1, 2]}])
def test_two_pairs_name_no_winner(grid):
    results = study(("new", 0.3), budgets=TWO_BUDGETS, **grid)
    assert lines(results)[0].startswith("ner: No clear winner. So far, new leads base by 30.0 F1 points. Two pairs")
    assert readings(results) == ["too few pairs"] * 2


def test_an_uneven_lead_holds_only_on_these_targets():
    [line] = lines(study(("new", 0.1), ("new", "swa", -0.11), seeds=range(8)))
    assert line.startswith("ner: new is ahead on these targets.")
    assert "interval by target: −" in line
    assert "It does not lead on swa." in line


def test_losing_a_hard_target_gains_nothing():
    results = study(("yor", -0.4), ("new", 0.05), ("lucky", 0.02), strategies=["base", "new", "lucky"])
    results = edited(results, ("lucky", "yor"), f1=None)
    assert lines(results)[0].startswith("ner: Use new.")
    [bars] = means_chart(results).tasks
    assert bars.means == pytest.approx({"base": 1.1 / 3, "new": 1.25 / 3, "lucky": None}, abs=1e-3)


def test_a_win_does_not_cover_what_is_missing():
    results = study(("new", 0.1), budgets=TWO_BUDGETS)
    [line] = lines(edited(results, ("new", "yor"), f1=None))
    assert line.startswith("ner: Use new for hau and swa.")
    assert "Missing scores leave out yor." in line
    assert lines(edited(results, ("new", 200), f1=None))[0].startswith("ner: new is ahead at 100 sentences.")


def test_a_task_without_its_baseline_or_any_score_still_gets_its_line():
    results = study(("best", 0.1), strategies=["base", "new", "best"], budgets=TWO_TASKS)
    ner, mood = lines(edited(edited(results, ("base",), f1=None), ("mood",), f1=None))
    assert ner.startswith("ner: Use best. It leads new")
    assert mood.startswith("mood: There is no result to report.")


def test_a_winner_with_more_examples_says_so():
    [line] = lines(edited(study(("new", 0.1)), ("base",), examples=60))
    assert line.endswith("base had only 60% as many examples, which may be the cause.")


def test_the_page_and_the_summary_say_the_same_and_keep_a_long_name_whole():
    name = "ሀ" * 40 + "<b>" + "ለ" * 37
    results = study((name, 0.1), strategies=["base", name], budgets=TWO_TASKS)
    files = build_report(results)
    for text in (text_of(files["report.html"].decode()), " ".join(files["summary.txt"].decode().split())):
        assert f"Use {name}." in text
        assert all(text.index(line) < text.index("One F1 point") for line in lines(results))
