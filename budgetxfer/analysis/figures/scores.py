"""Figures of the scores: against budget, as differences, and over epochs."""

from collections.abc import Iterator, Mapping, Sequence
from math import nan

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from budgetxfer.analysis.comparisons import Comparison
from budgetxfer.analysis.details import Details
from budgetxfer.analysis.figures import canvas
from budgetxfer.analysis.figures.canvas import GREY, MOST_ROWS, ROW, Figure
from budgetxfer.analysis.palette import looks
from budgetxfer.analysis.results import Average, Panel, Results, distinct, floor_of, group
from budgetxfer.analysis.tables.curves import base_labels
from budgetxfer.analysis.wording import number, short

MOST_CURVES = 20  # for each strategy
MOST_TICKS = 6


def f1_by_budget(results: Results, panel: Panel) -> Iterator[Figure]:
    """Lines across the budgets, or bars if there is only one."""
    budgets = results.budgets[panel.task]
    labels, cut = canvas.drawn_strategies(results)
    averages = {label: [results.average(panel, budget, label) for budget in budgets] for label in labels}
    if all(average.mean is None for line in averages.values() for average in line):
        return
    floor = floor_of(results.where(task=panel.task)) or 0
    axes = (_lines if len(budgets) > 1 else _bars)(results, panel, averages, floor)
    title = f"F1 {'against budget' if len(budgets) > 1 else 'by strategy'} on {panel.title}"
    note = "Mean over targets. Whiskers are one standard deviation over seeds, and a dotted line is the higher floor."
    yield canvas.finish(axes, f"f1-by-budget-{panel.slug}", title, note + cut)


def _lines(results: Results, panel: Panel, averages: Mapping[str, list[Average]], floor: float) -> Axes:
    budgets, unit = results.budgets[panel.task], results.unit(panel.task)
    axes, look, span = canvas.new_axes(3.0, 2.0), looks(results.strategies), budgets[-1] - budgets[0]
    for index, (label, line) in enumerate(averages.items()):
        nudged = [budget + (index - (len(averages) - 1) / 2) * span * 0.012 for budget in budgets]
        means = [nan if average.mean is None else average.mean for average in line]
        spreads, (colour, marker) = [average.sd or 0 for average in line], look[label]
        if label in base_labels(results):
            axes.axhline(means[0], color=colour, linestyle="--")
        else:
            axes.errorbar(nudged, means, spreads, color=colour, marker=marker, elinewidth=0.7)
    if floor and floor > axes.get_ylim()[0] - 0.1:
        axes.axhline(floor, color=GREY, linestyle=":", linewidth=0.9)
    ticks = [budgets[0]]
    for budget in budgets:
        if budget - ticks[-1] > span / MOST_TICKS:
            ticks.append(budget)
    axes.set_xticks(ticks, [f"{budget:,}" for budget in ticks])
    axes.set(xlabel=f"Budget ({unit})", ylabel="Test F1", xmargin=0.1)
    axes.grid(axis="y")
    canvas.add_legend(axes, results, list(averages))
    return axes


def _bars(results: Results, panel: Panel, averages: Mapping[str, list[Average]], floor: float) -> Axes:
    budgets, unit = results.budgets[panel.task], results.unit(panel.task)
    axes, look = canvas.new_axes(2.3, max(0.8, len(averages) * ROW * 1.6)), looks(results.strategies)
    for row, (label, [average]) in enumerate(averages.items()):
        mean = average.mean or 0
        axes.barh(row, mean, 0.7, xerr=average.sd, color=look[label].colour, error_kw={"elinewidth": 0.7})
        axes.text(1.02, row, number(average.mean), va="center", transform=axes.get_yaxis_transform())
    if floor:
        axes.axvline(floor, color="black", linestyle=":", linewidth=0.9)
    canvas.label_rows(axes, list(averages), ())
    axes.set(xlabel=f"Test F1 at {budgets[0]:,} {unit}", xlim=(0, None))
    axes.grid(axis="x")
    return axes


def forest(results: Results, panel: Panel, comparisons: Sequence[Comparison]) -> Iterator[Figure]:
    made = [comparison for comparison in comparisons if comparison.panel == panel and comparison.pairs]
    drawn, cut = canvas.leading(made, MOST_ROWS, "comparisons")
    if not drawn:
        return
    blocks, look = group(drawn, "budget", "baseline"), looks(results.strategies)
    axes = canvas.new_axes(2.1, max(0.8, (len(drawn) + len(blocks)) * ROW * 1.15))
    labels: list[str] = []
    headings = []
    for (budget, baseline), block in blocks.items():
        headings.append(len(labels))
        labels.append(
            f"{budget:,} {results.unit(panel.task)}" if baseline == results.baseline else f"{budget:,} vs {baseline}"
        )
        for comparison in block:
            (colour, marker), row, test = look[comparison.strategy], len(labels), comparison.test
            if test.ci_low is not None:
                axes.plot([test.ci_low, test.ci_high], [row, row], color=colour)
            axes.plot(
                comparison.delta, row, marker, color=colour, ms=5.5, mfc=colour if comparison.is_decided else "white"
            )
            labels.append(comparison.strategy)
    canvas.label_rows(axes, labels, headings)
    axes.axvline(0, color=GREY, linewidth=0.7, zorder=1)
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.set_xlabel(f"Δ F1 against {short(results.baseline)}")
    axes.grid(axis="x")
    note = "The lines are uncorrected 95% intervals by pair. Only a filled marker is a firm difference."
    yield canvas.finish(axes, f"forest-{panel.slug}", f"Differences on {panel.title}", note + cut)


def learning_curves(results: Results, panel: Panel, details: Details) -> Iterator[Figure]:
    budget, look = results.budgets[panel.task][-1], looks(results.strategies)
    labels, cut = canvas.drawn_strategies(results)
    histories = {
        label: [details.trainings[key].history for key in keys if key in details.trainings][:MOST_CURVES]
        for label in labels
        for keys in [distinct(results.arm(panel, budget, label), "training")]
    }
    epochs = [epoch for curves in histories.values() for history in curves for epoch in history]
    if not epochs:
        return
    validated = all(epoch.validation_f1 is not None for epoch in epochs)
    axes = canvas.new_axes(3.0, 2.0)
    for label, curves in histories.items():
        # One line for all of a strategy's trainings, broken between them.
        points = [point for history in curves for point in (*history, None)]
        x = [point.epoch if point else nan for point in points]
        y = [(point.validation_f1 or 0 if validated else point.loss) if point else nan for point in points]
        axes.plot(x, y, color=look[label].colour, marker=look[label].marker, markersize=2, linewidth=0.6, alpha=0.7)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set(xlabel="Epoch", ylabel="Validation F1" if validated else "Training loss")
    axes.grid(axis="y")
    canvas.add_legend(axes, results, labels)
    unit = results.unit(panel.task)
    note = f"Each line is one training at {budget:,} {unit}. Up to {MOST_CURVES} are drawn for each strategy."
    yield canvas.finish(axes, f"learning-{panel.slug}", f"Learning curves on {panel.title}", note + cut)
