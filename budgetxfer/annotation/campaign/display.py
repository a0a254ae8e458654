"""The status in words, for the terminal and for `status.html`."""

import textwrap
from collections.abc import Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from budgetxfer.analysis.uncertainty import Estimate
from budgetxfer.analysis.wording import count, points
from budgetxfer.annotation.campaign.folder import PAGE, Folder
from budgetxfer.annotation.campaign.status import CurvePoint, Status
from budgetxfer.files.text import excerpt
from budgetxfer.tasks import METRICS

_WIDTH, _HEIGHT = 100, 100  # of the chart, in percent
_SHOWN_DOUBTS = 3


def spending(status: Status) -> str:
    if status.unit == "money":
        return f"Spent {status.spent:,.2f} of {status.budget:,.2f}, including what is still out."
    cost = f" That costs {status.money_spent:,.2f}." if status.money_spent is not None else ""
    return f"Spent {status.spent:,.0f} of {status.budget:,.0f} {status.unit}, including what is still out.{cost}"


def score(status: Status) -> str:
    if not status.model:
        return "There is no model yet, since no labels have come back."
    if not status.f1:
        need = "ten test sentences and an entity among them" if status.kind == "ner" else "ten test texts"
        return f"The F1 is not known yet. It needs at least {need}."
    tested = count(status.tested_sentences, "sentence" if status.kind == "ner" else "text")
    where = f"{tested} of the test file" if status.has_own_test else f"a random sample of {tested}"
    return f"The {METRICS[status.kind].name} is {_with_range(status.f1)}, on {where} that the model never trained on."


def outlook(status: Status) -> str:
    if not status.gain_from_batch:
        return (
            "There are too few points to say what more labels would add. That takes three trained models with a "
            "score, the last with at least twice the words of the first."
        )
    text = f"The next batch should add about {_as_points(status.gain_from_batch)}."
    if status.gain_from_budget:
        text += f" The rest of the budget should add about {_as_points(status.gain_from_budget)}."
    return text


def _with_range(f1: Estimate) -> str:
    return f"{f1.value:.3f} (95% interval: {f1.low:.3f} to {f1.high:.3f})"


def _as_points(gain: Estimate) -> str:
    return f"{points(gain.value)} F1 points ({points(gain.low)} to {points(gain.high)})"


def printout(status: Status, folder: Folder) -> str:
    agreement = [
        f"  {pair.first} and {pair.second}: {pair.score:.2f} on {count(pair.sentences, 'sentence')}"
        for pair in status.agreement
    ]
    doubts = [f"  {excerpt(query.sentence.text, 40)} {excerpt(query.summary, 90)[1:-1]}" for query in status.doubts]
    lists = {
        "F1 against the words trained on:": [f"  {each.words:>7,}  {_with_range(each.f1)}" for each in status.curve],
        "F1 by label:": [
            f"  {row.label}: {_with_range(row.f1)}, {row.count:,} in the test set" for row in status.by_label
        ],
        "Agreement between annotators:": agreement,
        "The labels that the model doubts most:": doubts[:_SHOWN_DOUBTS],
        "New batch:": [f"  {file}" for file in status.batch],
    }
    parts = [
        "\n".join(textwrap.fill(line, 100) for line in (spending(status), score(status), outlook(status))),
        *("\n".join([title, *lines]) for title, lines in lists.items() if lines),
        "\n".join(
            textwrap.fill(
                note, 100, initial_indent="- ", subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
            )
            for note in status.notes
        ),
        f"{textwrap.fill(status.next_step, 100)}\nStatus page: {folder.store.location(PAGE)}",
    ]
    return "\n\n".join(filter(None, parts))


def page(status: Status) -> bytes:
    loader = PackageLoader("budgetxfer.annotation.campaign", ".")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    text = {"spending": spending(status), "score": score(status), "outlook": outlook(status)}
    return environment.get_template(PAGE).render(status=status, chart=_chart(status.curve), **text).encode()


def _chart(curve: Sequence[CurvePoint]) -> dict[str, Any] | None:
    """Places in percent of the drawing, so that its text keeps its size on any screen."""
    if not curve:
        return None
    bottom = int(min(point.f1.low for point in curve) * 10)
    top = min(10, int(max(point.f1.high for point in curve) * 10) + 1)
    bottom, widest = min(bottom, top - 1), max(curve[-1].words, 1)

    def height(f1: float) -> float:
        return round(_HEIGHT * (top - 10 * f1) / (top - bottom), 2)

    return {
        "lines": [(f"{tenth / 10:.1f}", height(tenth / 10)) for tenth in range(bottom, top + 1)],
        "ticks": [
            (f"{round(widest * part):,}", 4 + 0.9 * _WIDTH * part) for part in ((0, 0.5, 1) if widest > 1 else (0,))
        ],
        "dots": [(round(4 + 0.9 * _WIDTH * point.words / widest, 2), *map(height, point.f1)) for point in curve],
    }
