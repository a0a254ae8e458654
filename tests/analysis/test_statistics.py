import csv
import io
import random
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.weightstats import DescrStatsW

from budgetxfer.analysis.comparisons import Support, compare
from budgetxfer.analysis.paired import t_test
from budgetxfer.analysis.results import Results
from budgetxfer.analysis.standings import Standing
from budgetxfer.analysis.tables import budgets, rankings
from budgetxfer.analysis.tables.comparisons import comparisons_csv
from budgetxfer.analysis.tables.scores import f1_tables
from tests.analysis import made_up
from tests.analysis.made_up import BASELINE

ONE_CONDITION = {"budgets": [("ner", [100])], "models": ["m"], "strategies": [BASELINE, "rival"]}


def with_cells(results, cells):
    return Results(list(cells), results.kinds, results.baseline)


def frame(results):
    return pd.DataFrame(map(vars, results.cells))


def test_every_comparison_equals_statsmodels():
    results = made_up.results()
    wide = frame(results).pivot(index=["model", "task", "budget", "target", "seed"], columns="strategy", values="f1")
    ours = pd.read_csv(io.BytesIO(comparisons_csv(compare(results))))
    assert (len(results.cells), len(ours)) == (432, 40)
    for row in ours.itertuples():
        differences = (wide[row.strategy] - wide[row.baseline]).loc[row.model, row.task, row.budget]
        theirs = DescrStatsW(differences, ddof=1)
        by_target = DescrStatsW(differences.groupby("target").mean())
        assert (row.ci_low_by_target, row.ci_high_by_target) == pytest.approx(by_target.tconfint_mean())
        expected = (
            9,
            theirs.mean,
            *theirs.tconfint_mean(),
            theirs.ttest_mean()[1],
            theirs.mean / theirs.std,
            by_target.ttest_mean()[1],
        )
        assert (row.n, row.delta, row.ci_low, row.ci_high, row.p, row.d, row.p_by_target) == pytest.approx(expected)
    for _, family in ours.groupby("model"):
        assert list(family.p_bonferroni) == pytest.approx(multipletests(family.p, method="bonferroni")[1])


def test_means_spreads_win_rates_and_budget_effects_equal_pandas():
    results = made_up.results()
    cells = frame(results)
    f1 = cells.set_index(["task", "model", "strategy", "budget", "target", "seed"]).f1.sort_index()
    for row in (row for table in f1_tables(results, None) for row in table.values):
        arm = f1.loc[row["task"], row["model"], row["strategy"], row["budget"]]
        seeds = arm.loc[row["target"]] if row["target"] else arm.groupby("seed").mean()
        assert (row["f1"], row["sd"]) == pytest.approx((seeds.mean(), seeds.std()))
    for row in budgets.effect_table(results).values:
        arm = f1.loc[row["task"], row["model"], row["strategy"]]
        theirs = DescrStatsW((arm.loc[row["high_budget"]] - arm.loc[row["low_budget"]]).groupby("target").mean())
        assert (row["delta"], row["ci_low"], row["ci_high"]) == pytest.approx((theirs.mean, *theirs.tconfint_mean()))
    winners = cells.loc[cells.groupby(["task", "model", "target", "budget", "seed"]).f1.idxmax()].strategy
    overall = {row["strategy"]: row["win_rate"] for row in rankings.win_rate_table(results).values if not row["task"]}
    assert overall == pytest.approx(winners.value_counts(normalize=True).to_dict())


@pytest.mark.parametrize(
    ("delta", "d", "low", "high", "p"),
    [
        (0.038, 1.43, 0.018, 0.058, 0.003),
        (0.057, 1.98, 0.035, 0.079, 0.000),
        (0.185, 0.86, 0.019, 0.351, 0.033),
        (0.137, 0.80, 0.005, 0.269, 0.044),
    ],
)
def test_the_papers_first_four_comparisons_come_back(delta, d, low, high, p):
    noise = np.arange(9.0) - 4
    test = t_test(list(delta + noise / noise.std(ddof=1) * delta / d))
    assert (test.ci_low, test.ci_high, test.p) == pytest.approx((low, high, p), abs=0.001)


def noise(draw, **grid):
    return made_up.results(lambda *place: draw.gauss(0.6, 0.03), **{"models": ["one"], **grid})


def suiting_targets(draw, **grid):
    suits = cache(lambda *_: draw.gauss(0, 0.04))

    def score(task, model, target, budget, strategy, seed):
        return suits(task, target, strategy) + draw.gauss(0.6, 0.01)

    return made_up.results(score, **{"models": ["one"], **grid})


def sharing_trainings(draw):
    luck = cache(lambda strategy, seed: draw.gauss(0.6, 0.03))
    results = made_up.results(lambda *place: luck(*place[-2:]) + draw.gauss(0, 0.003), **ONE_CONDITION)
    return with_cells(results, (replace(cell, training=f"{cell.strategy} {cell.seed}") for cell in results.cells))


SEVERAL = {"budgets": [("ner", [100]), ("sentiment", [100])], "models": "abc", "strategies": [BASELINE, "x", "y"]}
NULL_STUDIES = {
    "noise": noise,
    "suiting targets": suiting_targets,
    "sharing trainings": sharing_trainings,
    "noise, several models": partial(noise, **SEVERAL),
    "suiting targets, several models": partial(suiting_targets, **SEVERAL),
}


@pytest.mark.parametrize("setting", NULL_STUDIES)
def test_a_null_study_rarely_gets_a_winner(setting):
    winners = ahead = 0
    for number in range(1000):
        results = NULL_STUDIES[setting](random.Random(number))
        standings = [Standing(results, task) for task in results.tasks]
        winners += any(standing.winner for standing in standings)
        ahead += any(standing.lead.wins for standing in standings)
    print(f"{setting}: a winner in {winners} of 1,000 studies, and at least a firm lead in {ahead}")
    assert winners <= 65
    if setting.startswith("suiting"):
        assert ahead > 200, "some strategies really are ahead on the targets tried"
    else:
        assert 10 < ahead <= 65


def test_one_lucky_training_scored_on_three_targets_is_not_three_wins():
    comparisons = [compare(sharing_trainings(random.Random(number)))[0] for number in range(200)]
    assert sum(comparison.p_bonferroni < 0.05 for comparison in comparisons) > 50
    assert sum(comparison.is_decided for comparison in comparisons) <= 15


def test_the_test_by_training_is_the_cluster_robust_one():
    shared = sharing_trainings(random.Random(1))
    [comparison] = compare(with_cells(shared, shared.cells[1:]))
    differences, seeds = zip(*((pair.difference, pair.rival.seed) for pair in comparison.pairs), strict=True)
    fit = sm.OLS(np.array(differences), np.ones(8)).fit(cov_type="cluster", cov_kwds={"groups": seeds}, use_t=True)
    assert (comparison.p_by_training, comparison.trainings) == (pytest.approx(fit.pvalues[0]), 6)


@pytest.mark.parametrize(("gain", "obstacle"), [(0, "identical scores"), (0.1, "a constant difference")])
def test_differences_that_never_vary_get_no_test(gain, obstacle):
    results = made_up.results(lambda *place: place[-1] / 97 + gain * (place[-2] == "rival"), **ONE_CONDITION)
    [comparison] = compare(results)
    assert comparison.test == (9, pytest.approx(gain), None, None, None, None)
    assert (comparison.obstacle, comparison.support) == (obstacle, Support.UNTESTED)


def test_missing_cells_do_not_shrink_the_family():
    whole = made_up.results()
    results = with_cells(whole, (cell for cell in whole.cells if (cell.budget, cell.strategy) != (5000, "random-k")))
    rows = list(csv.DictReader(io.StringIO(comparisons_csv(compare(results)).decode())))
    assert {comparison.family for comparison in compare(results)} == {20}
    assert [(row["n"], row["p"]) for row in rows if not row["delta"]] == [("0", "")] * 2
    assert len(results.missing) == 18


def test_the_control_is_also_tested_against_all_from_best():
    results = made_up.results(**{**ONE_CONDITION, "strategies": ["all-from-best", BASELINE, "size-matched"]})
    assert [(comparison.baseline, comparison.strategy, comparison.family) for comparison in compare(results)] == [
        (BASELINE, "all-from-best", 3),
        (BASELINE, "size-matched", 3),
        ("all-from-best", "size-matched", 3),
    ]


def test_ties_share_a_win_and_a_rank():
    results = made_up.results(lambda *place: 0.5, **ONE_CONDITION)
    assert [row["win_rate"] for row in rankings.win_rate_table(results).values] == pytest.approx([0.5, 0.5])
    assert rankings.ranking_table(results).values[0]["ranking"] == f"{BASELINE} = rival"


def test_a_strategy_gains_nothing_by_losing_its_hardest_target():
    whole = made_up.results(lambda *place: 0.1 if place[2] == "yor" else 0.7, **ONE_CONDITION)
    results = with_cells(whole, (cell for cell in whole.cells if (cell.target, cell.strategy) != ("yor", "rival")))
    assert rankings.ranking_table(results).values[0]["ranking"] == BASELINE


def test_a_lower_budget_is_set_against_the_best_rival_at_a_higher_one():
    level = {"rival": 0.5, BASELINE: 0.3, "third": 0.4}
    grid = {"budgets": [("ner", [100, 200])], "models": ["m"], "strategies": list(level)}
    results = made_up.results(lambda *place: level[place[4]] + place[3] / 2000, **grid)
    row = budgets.saving_table(results).values[0]
    assert (row["strategy"], row["rival"], row["delta"]) == ("rival", "third", pytest.approx(0.05))
