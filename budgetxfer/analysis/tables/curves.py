"""Learning curves: what each step of the budget gained, and what picking is worth in random labels."""

from collections.abc import Iterator
from itertools import pairwise
from math import exp, log

from budgetxfer.analysis.comparisons import rival_pairs
from budgetxfer.analysis.results import Panel, Results
from budgetxfer.analysis.table import Column, Table, Values
from budgetxfer.analysis.tables.budgets import INTERVALS, difference, difference_columns, step, step_columns
from budgetxfer.analysis.wording import number
from budgetxfer.study.strategies import names_that_need


def step_table(results: Results) -> Table:
    values = [row for panel in results.panels for row in _steps(results, panel)]
    columns: dict[str, Column] = {
        **step_columns("Budgets", "to"),
        "Strategy": "strategy",
        "F1 after": lambda row: number(row["f1"]),
        **difference_columns(results),
    }
    note = f"Δ is the F1 that the step added. A step from 0 starts from the base model alone. {INTERVALS}"
    return Table.of("budget-steps", "What each step of the budget gained", note, values, columns, grouped_by=2)


def _steps(results: Results, panel: Panel) -> Iterator[Values]:
    budgets = results.budgets[panel.task]
    bases = base_labels(results)
    if len(budgets) < 3 and not bases:  # the table from the low budget to the high has the only step
        return
    for low, high in pairwise([0, *budgets] if bases else budgets):
        for label in (label for label in results.strategies if label not in bases):
            yield {
                **step(panel, low, high),
                **{"strategy": label, "f1": results.average(panel, high, label).mean},
                **difference(results, panel, (low, label) if low else (high, bases[0]), (high, label)),
            }


def base_labels(results: Results) -> list[str]:
    """The strategies that buy nothing, and so score the base model alone."""
    return [label for name in names_that_need("free_labels") for label in results.labelled(name)]


def worth_table(results: Results) -> Table:
    values = [
        _worth(results, panel, budget, picked, random)
        for panel in results.panels
        if len(results.budgets[panel.task]) > 1
        for random, picked in rival_pairs(results)
        for budget in results.budgets[panel.task]
    ]
    columns: dict[str, Column] = {
        "Task, model": lambda row: f"{row['task']}, {row['model']}",
        "Strategy": "strategy",
        "Budget": lambda row: f"{row['budget']:,} {row['unit']}",
        "F1": lambda row: number(row["f1"]),
        "Against": "rival",
        "Which needs": "reading",
    }
    note = (
        "The last column is the budget at which the random strategy reaches the same mean F1. It is read off a "
        "straight line between its budgets, on a logarithmic scale, so it is an estimate and not a test."
    )
    return Table.of("budget-worth", "What picking is worth", note, values, columns, grouped_by=2)


def _worth(results: Results, panel: Panel, budget: int, label: str, rival: str) -> Values:
    f1, unit = results.average(panel, budget, label).mean, results.unit(panel.task)
    means = {its: results.average(panel, its, rival).mean for its in results.budgets[panel.task]}
    curve = [(its, mean) for its, mean in means.items() if mean is not None]
    matching, reading = None, None
    if f1 is not None and curve:
        matching = _budget_for(f1, curve)
        if matching is not None:
            reading = f"about {float(f'{matching:.2g}'):,.0f} {unit}"
        elif f1 > curve[0][1]:
            reading = f"more than {curve[-1][0]:,} {unit}"
        else:
            reading = f"at most {curve[0][0]:,} {unit}"
    return {
        **{"task": panel.task, "model": panel.model, "strategy": label, "budget": budget, "unit": unit},
        **{"f1": f1, "rival": rival, "rival_budget": matching, "reading": reading},
    }


def _budget_for(f1: float, curve: list[tuple[int, float]]) -> float | None:
    """Where the curve first rises to this F1. None if it starts there, or never gets there."""
    for (low, before), (high, after) in pairwise(curve):
        if f1 <= before:
            break
        if f1 <= after:
            return exp(log(low) + (f1 - before) / (after - before) * log(high / low))
    return None
