"""What the figures share: a style, a column-wide canvas, and the two formats."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D

from budgetxfer.analysis.palette import COLOURS, looks
from budgetxfer.analysis.results import Results
from budgetxfer.analysis.wording import short

MOST_ROWS = 36
ROW = 0.15  # inches
GREY = "#666666"
_STYLE = {
    "text.parse_math": False,
    "font.family": ["DejaVu Sans", "sans-serif"],
    "font.size": 7.5,
    "svg.fonttype": "none",
    "svg.hashsalt": "budgetxfer",
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "axes.titlesize": 8.5,
    "axes.titley": 1.0,
    "axes.formatter.useoffset": False,
    "grid.color": "#e6e6e6",
    "lines.markersize": 4,
    "lines.linewidth": 1.2,
    "legend.frameon": False,
}


@dataclass(frozen=True)
class Figure:
    name: str  # of its files
    title: str
    note: str
    svg: bytes
    pdf: bytes


@contextmanager
def drawing() -> Iterator[None]:
    """Our style, whatever the user's own. A script that the bundled font lacks is left to the browser's fonts."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def new_axes(width: float, height: float) -> Axes:
    """The size of the plot itself, in inches. The figure grows around it to fit the labels."""
    return Canvas(figsize=(width, height)).add_axes((0, 0, 1, 1))


def finish(axes: Axes, name: str, title: str, note: str) -> Figure:
    canvas: Any = axes.get_figure()
    bounds = canvas.get_tightbbox().padded(0.06)
    svg, pdf = io.BytesIO(), io.BytesIO()
    canvas.savefig(svg, format="svg", bbox_inches=bounds, metadata={"Date": None})
    canvas.savefig(pdf, format="pdf", bbox_inches=bounds, metadata={"CreationDate": None})
    return Figure(name, title, note, svg.getvalue(), pdf.getvalue())


def drawn_strategies(results: Results) -> tuple[Sequence[str], str]:
    """As many as have a colour of their own."""
    return leading(results.strategies, len(COLOURS), "strategies")


def leading[Item](items: Sequence[Item], most: int, what: str) -> tuple[Sequence[Item], str]:
    """The items that fit, and a sentence for the caption if some do not."""
    if len(items) <= most:
        return items, ""
    return items[:most], f" Only the first {most} of {len(items):,} {what} are drawn."


def label_rows(axes: Axes, labels: Sequence[str], headings: Sequence[int]) -> None:
    axes.set_yticks(range(len(labels)), map(short, labels))
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    texts = axes.get_yticklabels()
    for row in headings:
        texts[row].set_fontweight("bold")


def add_legend(axes: Axes, results: Results, labels: Sequence[str]) -> None:
    look = looks(results.strategies)
    handles = [Line2D([], [], color=look[label].colour, marker=look[label].marker) for label in labels]
    axes.legend(handles, [short(label) for label in labels], loc="upper center", bbox_to_anchor=(0.45, -0.2), ncols=2)
