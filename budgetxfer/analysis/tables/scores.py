"""F1 by strategy, target and budget, with its floors: the paper's Tables 2 and 3."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from budgetxfer.analysis.details import Details, strategies_that_need
from budgetxfer.analysis.published import published
from budgetxfer.analysis.results import TIE, Average, Panel, Result, Results, average, floor_of, group, mean_of
from budgetxfer.analysis.table import Entry, Table, Values
from budgetxfer.analysis.wording import number, whole
from budgetxfer.tasks import METRICS

FLOORS = {"guessing": "guessing at random", "majority": "always the commonest label"}
FLAGS = {
    "†": "†\u00a0The score is no higher than a floor.",
    "‡": "‡\u00a0In at least one run, the model gave nearly everything one label.",
    "§": "§\u00a0This strategy uses the target's unlabelled text, which the paper's strategies do not.",
    "¶": "¶\u00a0This strategy trains on labels of the target itself, which the paper's strategies do not.",
    "paper": "A figure marked 'paper' is the Budget-Xfer paper's, not ours.",
}


def f1_tables(results: Results, details: Details | None) -> list[Table]:
    return [_f1_table(results, details, panel) for panel in results.panels]


def _f1_table(results: Results, details: Details | None, panel: Panel) -> Table:
    targets, seeds = results.targets[panel.task], len(results.seeds[panel.task])
    papers = published(details.study, panel) if details else {}
    marks = dict.fromkeys(strategies_that_need("target_text", results, details), "§")
    marks |= dict.fromkeys(strategies_that_need("target_labels", results, details), "¶")
    values, rows = [], []
    for budget in results.budgets[panel.task]:
        block = [list(_averages(results, panel, budget, label, papers)) for label in results.strategies]
        for column in zip(*block, strict=True):
            _mark_best(column)
        for label, row in zip(results.strategies, block, strict=True):
            name = Entry(label, marks.get(label, ""), strategy=label)
            rows.append([Entry(whole(budget)), name, *(_entry(value, seeds) for value in row)])
            values.extend(row)
    rows.extend(_floor_rows(results, panel.task))
    asides = "".join(entry.aside for row in rows for entry in row)
    spread = "Mean ± standard deviation over seeds." if "±" in asides else "No spread over seeds can be computed."
    note = [spread, "The highest mean in each column and budget is marked, even if its lead is not significant."]
    metric = METRICS[details.study.tasks[panel.task].kind].name if details else "F1"
    return Table(
        f"f1-{panel.slug}",
        f"Test {metric} on {panel.title}",
        " ".join([*note, *(meaning for flag, meaning in FLAGS.items() if flag in asides)]),
        values,
        ["Budget", "Strategy", *targets, "Mean"],
        rows,
        grouped_by=1,
        splits_after=2,
    )


def _averages(results: Results, panel: Panel, budget: int, label: str, papers: Mapping) -> Iterator[dict[str, Any]]:
    """One for each target, then one over them all, whose target is None."""
    arm = results.arm(panel, budget, label)
    by_target = group(arm, "target")

    def describe(target: str | None, cells: Sequence[Result], found: Average) -> dict[str, Any]:
        return {
            **{"task": panel.task, "model": panel.model, "budget": budget, "strategy": label, "target": target},
            **{"f1": found.mean, "sd": found.sd, "seeds": found.seeds, "best": 0},
            **{floor: mean_of(cells, floor) for floor in FLOORS},
            "floor": floor_of(cells),
            "collapsed": sum(cell.collapsed for cell in cells),
            "paper_f1": papers.get((budget, label, target)),
        }

    for target in results.targets[panel.task]:
        cells = by_target.get((target,), [])
        yield describe(target, cells, average(cells))
    yield describe(None, arm, results.average(panel, budget, label))


def _mark_best(column: Sequence[dict[str, Any]]) -> None:
    scored = [value for value in column if value["f1"] is not None]
    top = max((value["f1"] for value in scored), default=0)
    best = [value for value in scored if value["f1"] >= top - TIE]
    for value in best if len(best) < len(scored) else ():
        value["best"] = 1


def _entry(value: Values, seeds: int) -> Entry:
    f1 = value["f1"]
    at_floor = f1 is not None and value["floor"] is not None and f1 <= value["floor"] + TIE
    asides = [
        f"± {value['sd']:.3f}" if value["sd"] is not None else "",
        ("†" if at_floor else "") + ("‡" if value["collapsed"] and value["target"] else ""),
        f"({value['seeds']} of {seeds} seeds)" if f1 is not None and value["seeds"] < seeds else "",
        f"(paper {value['paper_f1']:.3f})" if value["paper_f1"] is not None else "",
    ]
    return Entry(number(f1), " ".join(filter(None, asides)), best=bool(value["best"]))


def _floor_rows(results: Results, task: str) -> Iterator[list[Entry]]:
    tests = [results.where(task=task, target=target) for target in results.targets[task]]
    for floor, meaning in FLOORS.items():
        floors = [mean_of(cells, floor) for cells in (*tests, results.where(task=task))]
        if floors[-1] is not None:
            yield [Entry("Floor"), Entry(meaning), *(Entry(number(value)) for value in floors)]


def label_tables(results: Results, details: Details) -> Iterator[Table]:
    """F1 by entity type or class."""
    for panel in results.panels:
        cells = [cell for cell in results.where(task=panel.task, model=panel.model) if cell.place in details.tallies]
        labels = sorted({name for cell in cells for name, tally in details.tallies[cell.place].items() if tally.gold})
        values, rows = [], []
        for (target, budget, strategy), seeds in group(cells, "target", "budget", "strategy").items():
            place = {"task": panel.task, "model": panel.model, "target": target, "budget": budget, "strategy": strategy}
            tallies = [details.tallies[cell.place] for cell in seeds]
            f1 = [mean_of((t[name] for t in tallies if name in t and t[name].gold), "f1") for name in labels]
            values += [{**place, "label": name, "f1": score} for name, score in zip(labels, f1, strict=True)]
            names = [Entry(target), Entry(whole(budget)), Entry(strategy, strategy=strategy)]
            rows.append([*names, *(Entry(number(score)) for score in f1)])
        if values:
            unit = "entity type" if details.study.tasks[panel.task].kind == "ner" else "class"
            note = "Mean over seeds. A dash marks a label that the target's test set lacks."
            header = ["Target", "Budget", "Strategy", *labels]
            title = f"F1 by {unit} on {panel.title}"
            yield Table(f"labels-{panel.slug}", title, note, values, header, rows, 2, splits_after=3, folded=True)
