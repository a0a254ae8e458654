"""The chart under the verdict: each strategy's mean F1 on each task. It is drawn in HTML, so it fits any screen."""

from dataclasses import dataclass
from statistics import fmean

from budgetxfer.analysis.palette import COLOURS
from budgetxfer.analysis.results import Results, floor_of, group, scores


@dataclass(frozen=True)
class Bars:
    task: str
    means: dict[str, float | None]  # by strategy
    floor: float | None

    def width(self, value: float | None) -> str:
        longest = max((f1 for f1 in (*self.means.values(), self.floor) if f1), default=1)
        return f"{(value or 0) / longest:.1%}"


@dataclass(frozen=True)
class Chart:
    strategies: list[str]
    tasks: list[Bars]
    note: str


def means_chart(results: Results) -> Chart:
    tasks = [Bars(task, _means(results, task), floor_of(results.where(task=task))) for task in results.tasks]
    ranked = sorted(results.strategies, key=lambda label: -sum(bars.means[label] or 0 for bars in tasks))
    drawn = ranked[: len(COLOURS)]
    notes = ["The bars show mean F1 over models, budgets, targets and seeds."]
    if any(bars.floor for bars in tasks):
        notes.append("The dotted line is the floor: the F1 of guessing or of a constant answer, whichever is higher.")
    if any(None in bars.means.values() for bars in tasks):
        notes.append("A dash means that scores are missing.")
    if len(drawn) < len(ranked):
        notes.append(f"Only the best {len(drawn)} of {len(ranked):,} strategies are drawn.")
    return Chart(drawn, tasks, " ".join(notes))


def _means(results: Results, task: str) -> dict[str, float | None]:
    """A strategy has no mean if it lacks a score that another has, since losing a hard target would be a gain."""
    place = ("model", "budget", "target")
    scored = [cell for cell in results.where(task=task) if cell.f1 is not None]
    places = len(group(scored, *place))
    means: dict[str, float | None] = dict.fromkeys(results.strategies)
    for (label,), cells in group(scored, "strategy").items():
        its_places = group(cells, *place).values()
        if len(its_places) == places:
            means[label] = fmean(fmean(scores(seeds)) for seeds in its_places)
    return means
