"""Figures of the scores: against budget, as differences, and over epochs."""

from collections.abc import Iterator, Sequence
from math import nan

from matplotlib.ticker import MaxNLocator

from budgetxfer.analysis.comparisons import Comparison
from budgetxfer.analysis.details import Details
from budgetxfer.analysis.figures import canvas
from budgetxfer.analysis.figures.canvas import GREY, MOST_ROWS, ROW, Figure
from budgetxfer.analysis.palette import looks
from budgetxfer.analysis.results import Panel, Results, distinct, group, mean_of

MOST_CURVES = 20  # for each strategy
MOST_TICKS = 6


def f1_by_budget(results: Results, panel: Panel) -> Iterator[Figure]:
    budgets, look = results.budgets[panel.task], looks(results.strategies)
    labels, cut = canvas.drawn_strategies(results)
    averages = {label: [results.average(panel, budget, label) for budget in budgets] for label in labels}
    if all(average.mean is None for line in averages.values() for average in line):
        return
    axes = canvas.new_axes(3.0, 2.0)
    span = budgets[-1] - budgets[0] or 1
    for index, (label, line) in enumerate(averages.items()):
        nudge = (index - (len(labels) - 1) / 2) * span * (0.012 if len(budgets) > 1 else 0.07)
        means = [nan if average.mean is None else average.mean for average in line]
        spreads, (colour, marker) = [average.sd or 0 for average in line], look[label]
        axes.errorbar(
            [budget + nudge for budget in budgets], means, spreads, color=colour, marker=marker, elinewidth=0.7
        )
    note = "Mean over targets. Bars, where there are several seeds, are one standard deviation."
    floor = max(mean_of(results.where(task=panel.task), name) or 0 for name in ("guessing", "majority"))
    if floor and floor > axes.get_ylim()[0] - 0.1:
        axes.axhline(floor, color=GREY, linestyle=":", linewidth=0.9)
        note += " The dotted line is the higher floor."
    ticks = [budget for budget in budgets if budget == budgets[0] or budget - budgets[0] > span / 8]
    ticks = ticks if len(ticks) <= MOST_TICKS else [budgets[0], budgets[-1]]
    axes.set_xticks(ticks, [f"{budget:,}" for budget in ticks])
    axes.set(xlabel="Budget (sentences)", ylabel="Test F1")
    axes.margins(x=0.1)
    axes.grid(axis="y")
    canvas.add_legend(axes, results, labels)
    yield canvas.finish(axes, f"f1-by-budget-{panel.slug}", f"F1 against budget on {panel.title}", note + cut)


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
        labels.append(f"{budget:,} sentences" if baseline == results.baseline else f"{budget:,} vs {baseline}")
        for comparison in block:
            (colour, marker), row, test = look[comparison.strategy], len(labels), comparison.test
            if test.ci_low is not None:
                axes.plot([test.ci_low, test.ci_high], [row, row], color=colour)
            axes.plot(comparison.delta, row, marker, color=colour, mfc=colour if comparison.is_decided else "white")
            labels.append(comparison.strategy)
    canvas.label_rows(axes, labels, headings)
    axes.axvline(0, color=GREY, linewidth=0.7, zorder=1)
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.set_xlabel(f"Δ F1 against {canvas.short(results.baseline)}")
    axes.grid(axis="x")
    note = "Uncorrected 95% intervals. Only a filled marker is a firm difference."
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
    axes.set(xlabel="Epoch", ylabel="Validation F1 (source languages)" if validated else "Training loss")
    axes.grid(axis="y")
    canvas.add_legend(axes, results, labels)
    note = f"A line for each training at {budget:,} sentences, up to {MOST_CURVES} a strategy."
    yield canvas.finish(axes, f"learning-{panel.slug}", f"Learning curves on {panel.title}", note + cut)
