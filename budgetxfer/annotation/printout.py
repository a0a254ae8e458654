"""A recommendation as a table and notes, for a terminal."""

import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from budgetxfer.annotation.advice import Advice, Line, Request
from budgetxfer.annotation.outputs import amounts, notes

MARGINAL = 0.01  # of coverage

_Row = tuple[str, str, str, str, str]


def printout(request: Request, advice: Advice, files: Sequence[Path]) -> str:
    rows = [("Language", "Sentences", "Words", "Cost", "Why"), *_rows(advice)]
    width = max(len(row[0]) for row in rows)
    table = []
    for name, sentences, words, cost, reason in rows:
        cost_cell = f" {cost:>12}" if request.has_sheet else ""
        table.append(f"{name:<{width}} {sentences:>10} {words:>10}{cost_cell}  {reason}".rstrip())
    points = [
        textwrap.fill(note, 100, initial_indent="- ", subsequent_indent="  ") for note in notes(request, advice, files)
    ]
    return "\n".join(
        [
            f"Plan for {request.target} by {request.strategy}: {advice.coverage:.1%} coverage\n",
            *table,
            "",
            *points,
            "",
            *([f"Wrote {path}" for path in files] or ["Add --to FOLDER for the work order and the other files."]),
        ]
    )


def _rows(advice: Advice) -> Iterator[_Row]:
    yield from (_row(line.language, [line], line.reason) for line in advice.to_label)
    yield _row("Total to label", advice.to_label)
    marginal = [line for line in advice.free if line.gain < MARGINAL]
    folded = marginal if len(marginal) > 1 else []
    yield from (_row(line.language, [line], line.reason) for line in advice.free if line not in folded)
    if folded:
        yield _row(f"{len(folded)} sources", folded, "already labelled; each adds under 1 point of coverage")
    if advice.free:
        yield _row("Total free", advice.free)


def _row(name: str, lines: Sequence[Line], reason: str = "") -> _Row:
    total, cost = amounts(lines), sum(line.cost or 0 for line in lines)
    return name, f"{total['sentences']:,}", f"{total['words']:,}", f"{cost:,.2f}", reason
