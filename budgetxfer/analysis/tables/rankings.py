"""Which strategy comes first: the paper's Table 5 and its win rates."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from budgetxfer.analysis.results import TIE, Panel, Result, Results, group, scores
from budgetxfer.analysis.table import Entry, Table, strategy_entry
from budgetxfer.analysis.wording import percent


def ranking_table(results: Results) -> Table:
    values = [
        {"task": task, "budget": budget, "model": panel.model, "ranking": _ranking(results, panel, budget)}
        for task in results.tasks
        for budget in results.budgets[task]
        for panel in results.panels
        if panel.task == task
    ]
    note = (
        "Strategies are ranked by mean F1 over targets and seeds, whether or not the differences are significant. "
        "A strategy that has no score on some target is left out."
    )
    columns = {"Task": "task", "Budget": "budget", "Model": "model", "Ranking": "ranking"}
    return Table.of("rankings", "Rankings across models", note, values, columns, grouped_by=2)


def _ranking(results: Results, panel: Panel, budget: int) -> str | None:
    means = {
        label: mean for label in results.strategies if (mean := results.average(panel, budget, label).mean) is not None
    }
    order = sorted(means, key=lambda label: -means[label])
    steps = (f" {'=' if means[a] - means[b] < TIE else '>'} {b}" for a, b in pairwise(order))
    return order[0] + "".join(steps) if order else None


def win_rate_table(results: Results) -> Table:
    scopes: dict[Panel | None, list[Result]] = {
        panel: results.where(task=panel.task, model=panel.model) for panel in results.panels
    }
    if len(scopes) > 1:
        scopes[None] = results.cells
    contests = {scope: _contests(cells, len(results.strategies)) for scope, cells in scopes.items()}
    rates = {scope: _win_rates(its) for scope, its in contests.items()}
    values = [
        {
            **{"task": scope and scope.task, "model": scope and scope.model, "strategy": label},
            **{"contests": len(contests[scope]), "win_rate": rates[scope].get(label)},
        }
        for scope in scopes
        for label in results.strategies
    ]
    rows = [
        [strategy_entry(label), *(Entry(percent(rates[scope].get(label))) for scope in scopes)]
        for label in results.strategies
    ]
    rows.append([Entry("Contests"), *(Entry(f"{len(its):,}") for its in contests.values())])
    note = "A contest is one target, budget and seed at which every strategy has a score. Ties share the win."
    header = ["Strategy", *(scope.title if scope else "All" for scope in scopes)]
    return Table("win-rates", "Win rates", note, values, header, rows, splits_after=1)


def _contests(cells: Sequence[Result], strategies: int) -> list[list[Result]]:
    places = group(cells, "task", "model", "target", "budget", "seed")
    return [rivals for rivals in places.values() if len(scores(rivals)) == strategies]


def _win_rates(contests: Sequence[Sequence[Result]]) -> Mapping[str, float]:
    rates = {cell.strategy: 0.0 for rivals in contests for cell in rivals}
    for rivals in contests:
        top = max(scores(rivals))
        winners = [cell for cell, f1 in zip(rivals, scores(rivals), strict=True) if f1 >= top - TIE]
        for cell in winners:
            rates[cell.strategy] += 1 / len(winners) / len(contests)
    return rates
