"""What each strategy spent, and what more money buys."""

from collections.abc import Iterator
from itertools import pairwise

from budgetxfer.analysis.paired import differences, pair_up, t_test
from budgetxfer.analysis.results import Panel, Results, count_trainings, mean_of
from budgetxfer.analysis.table import Column, Table, Values
from budgetxfer.analysis.wording import interval, percent, signed, whole

_DIFFERENCE: dict[str, Column] = {
    "Pairs": "n",
    "Δ F1": lambda row: signed(row["delta"]),
    "95% interval": lambda row: interval(row["ci_low"], row["ci_high"]),
}


def use_table(results: Results) -> Table:
    values = [
        _use(results, task, budget, label)
        for task in results.tasks
        for budget in results.budgets[task]
        for label in results.strategies
    ]
    columns: dict[str, Column] = {
        **{"Task": "task", "Budget": "budget", "Strategy": "strategy"},
        "Sentences": lambda row: whole(row["examples"]),
        "Words": lambda row: whole(row["words"]),
        "Used": lambda row: percent(row["used"]),
        "Least": lambda row: percent(row["least_used"]),
        "Most": lambda row: percent(row["most_used"]),
        "Trainings": "trainings",
    }
    note = "Means over models, targets and seeds. Least and Most give the range of the budget's share that was used."
    return Table.of("budget-use", "Budget use", note, values, columns, grouped_by=2)


def _use(results: Results, task: str, budget: int, label: str) -> Values:
    cells = results.where(task=task, budget=budget, strategy=label)
    shares = [cell.examples / budget for cell in cells if cell.examples is not None]
    return {
        **{"task": task, "budget": budget, "strategy": label},
        **{"examples": mean_of(cells, "examples"), "words": mean_of(cells, "words")},
        "used": sum(shares) / len(shares) if shares else None,
        **{"least_used": min(shares, default=None), "most_used": max(shares, default=None)},
        "trainings": count_trainings(cells),
    }


def effect_table(results: Results) -> Table:
    values = [
        {**_step(panel, low, high), "strategy": label, **_difference(results, panel, (low, label), (high, label))}
        for panel in results.panels
        for low, *higher in [results.budgets[panel.task]]
        for high in higher[-1:]
        for label in results.strategies
    ]
    columns = {**_steps("Budgets", "to"), "Strategy": "strategy", **_DIFFERENCE}
    note = "F1 at the highest budget less F1 at the lowest, paired by target and seed. Intervals are not corrected."
    return Table.of("budget-effect", "From the low budget to the high", note, values, columns, grouped_by=2)


def saving_table(results: Results) -> Table:
    values = [
        row
        for panel in results.panels
        for low, high in _next_and_highest(results.budgets[panel.task])
        for row in _savings(results, panel, low, high)
    ]
    columns: dict[str, Column] = {
        **_steps("Budgets", "against"),
        **{"Strategy": "strategy", "Best rival": "rival"},
        **_DIFFERENCE,
        "Words": lambda row: whole(row["words"]),
        "Rival's words": lambda row: whole(row["rival_words"]),
    }
    note = (
        "Each strategy at the lower budget, less the best of the others at the higher one. "
        "A Δ of zero or more matches it with fewer labels. Intervals are not corrected."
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
                **_step(panel, low, high),
                **{"strategy": label, "rival": rival},
                **_difference(results, panel, (high, rival), (low, label)),
                "words": mean_of(results.arm(panel, low, label), "words"),
                "rival_words": mean_of(results.arm(panel, high, rival), "words"),
            }


def _step(panel: Panel, low: int, high: int) -> Values:
    return {"task": panel.task, "model": panel.model, "low_budget": low, "high_budget": high}


def _steps(heading: str, joiner: str) -> dict[str, Column]:
    return {
        "Task, model": lambda row: f"{row['task']}, {row['model']}",
        heading: lambda row: f"{row['low_budget']:,} {joiner} {row['high_budget']:,}",
    }


def _difference(results: Results, panel: Panel, reference: tuple[int, str], rival: tuple[int, str]) -> Values:
    test = t_test(differences(pair_up(results.arm(panel, *reference), results.arm(panel, *rival))))
    return {"n": test.n, "delta": test.delta, "ci_low": test.ci_low, "ci_high": test.ci_high}
