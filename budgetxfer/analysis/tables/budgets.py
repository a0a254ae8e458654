"""What each strategy spent, and what more money buys."""

from collections.abc import Iterator
from itertools import pairwise

from budgetxfer.analysis.comparisons import FEWEST_TARGETS
from budgetxfer.analysis.paired import differences, pair_up, t_test, test_by_target
from budgetxfer.analysis.results import Panel, Results, count_trainings, mean_of
from budgetxfer.analysis.table import Column, Table, Values
from budgetxfer.analysis.wording import interval, percent, signed, whole

INTERVALS = "An interval by target counts each target's mean difference once. Intervals are not corrected."


def use_table(results: Results) -> Table:
    values = [
        _use(results, task, budget, label)
        for task in results.tasks
        for budget in results.budgets[task]
        for label in results.strategies
    ]
    columns: dict[str, Column] = {
        **{"Task": "task", "Budget": lambda row: f"{row['budget']:,} {row['unit']}", "Strategy": "strategy"},
        "Sentences": lambda row: whole(row["examples"]),
        "Words": lambda row: whole(row["words"]),
        "Entities": lambda row: whole(row["entities"]),
        "Used": lambda row: percent(row["used"]),
        "Least": lambda row: percent(row["least_used"]),
        "Most": lambda row: percent(row["most_used"]),
        "Trainings": "trainings",
    }
    if all(row["entities"] is None for row in values):
        del columns["Entities"]
    note = (
        "The figures are means over models, targets and seeds. Used is the share of the budget that was spent. "
        "Least and Most are the smallest and the largest share in any one cell."
    )
    return Table.of("budget-use", "Budget use", note, values, columns, grouped_by=2)


def _use(results: Results, task: str, budget: int, label: str) -> Values:
    cells = results.where(task=task, budget=budget, strategy=label)
    shares = [cell.spent / budget for cell in cells if cell.spent is not None]
    return {
        **{"task": task, "budget": budget, "strategy": label},
        **{"examples": mean_of(cells, "examples"), "words": mean_of(cells, "words")},
        **{"entities": mean_of(cells, "entities"), "unit": results.unit(task)},
        "used": sum(shares) / len(shares) if shares else None,
        **{"least_used": min(shares, default=None), "most_used": max(shares, default=None)},
        "trainings": count_trainings(cells),
    }


def effect_table(results: Results) -> Table:
    values = [
        {**step(panel, low, high), "strategy": label, **difference(results, panel, (low, label), (high, label))}
        for panel in results.panels
        for low, *higher in [results.budgets[panel.task]]
        for high in higher[-1:]
        for label in results.strategies
    ]
    columns = {**step_columns("Budgets", "to"), "Strategy": "strategy", **difference_columns(results)}
    note = f"Δ is F1 at the highest budget minus F1 at the lowest, paired by target and seed. {INTERVALS}"
    return Table.of("budget-effect", "From the low budget to the high", note, values, columns, grouped_by=2)


def saving_table(results: Results) -> Table:
    values = [
        row
        for panel in results.panels
        for low, high in _next_and_highest(results.budgets[panel.task])
        for row in _savings(results, panel, low, high)
    ]
    columns: dict[str, Column] = {
        **step_columns("Budgets", "against"),
        **{"Strategy": "strategy", "Best rival": "rival"},
        **difference_columns(results),
        "Words": lambda row: whole(row["words"]),
        "Rival's words": lambda row: whole(row["rival_words"]),
    }
    note = (
        "Δ is each strategy's F1 at the lower budget minus the F1 of the best other strategy at the higher budget. "
        f"If Δ is zero or more, the strategy did as well with fewer labels. {INTERVALS}"
    )
    return Table.of("budget-saving", "A smaller budget against a larger", note, values, columns, grouped_by=2)


def _next_and_highest(budgets: list[int]) -> list[tuple[int, int]]:
    return sorted({*pairwise(budgets), *((low, budgets[-1]) for low in budgets[:-1])})


def _savings(results: Results, panel: Panel, low: int, high: int) -> Iterator[Values]:
    means = {label: m for label in results.strategies if (m := results.average(panel, high, label).mean) is not None}
    leaders = sorted(means, key=lambda label: -means[label])
    for label in results.strategies:
        if rival := next((leader for leader in leaders if leader != label), None):
            yield {
                **step(panel, low, high),
                **{"strategy": label, "rival": rival},
                **difference(results, panel, (high, rival), (low, label)),
                "words": mean_of(results.arm(panel, low, label), "words"),
                "rival_words": mean_of(results.arm(panel, high, rival), "words"),
            }


def step(panel: Panel, low: int, high: int) -> Values:
    return {"task": panel.task, "model": panel.model, "low_budget": low, "high_budget": high}


def step_columns(heading: str, joiner: str) -> dict[str, Column]:
    return {
        "Task, model": lambda row: f"{row['task']}, {row['model']}",
        heading: lambda row: f"{row['low_budget']:,} {joiner} {row['high_budget']:,}",
    }


def difference(results: Results, panel: Panel, reference: tuple[int, str], rival: tuple[int, str]) -> Values:
    pairs = pair_up(results.arm(panel, *reference), results.arm(panel, *rival))
    by_target, by_pair = test_by_target(pairs), t_test(differences(pairs))
    return {
        **{"n": by_pair.n, "delta": by_target.delta, "ci_low": by_target.ci_low, "ci_high": by_target.ci_high},
        **{"targets": by_target.n, "ci_low_by_pair": by_pair.ci_low, "ci_high_by_pair": by_pair.ci_high},
    }


def difference_columns(results: Results) -> dict[str, Column]:
    columns: dict[str, Column] = {
        "Targets": "targets",
        "Δ F1": lambda row: signed(row["delta"]),
        "95% interval by target": lambda row: interval(row["ci_low"], row["ci_high"]),
    }
    if min(map(len, results.targets.values())) < FEWEST_TARGETS:
        columns["95% interval by pair"] = lambda row: interval(row["ci_low_by_pair"], row["ci_high_by_pair"])
    return columns
