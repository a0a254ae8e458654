"""One colour and one marker for each strategy, in every figure and table."""

from collections.abc import Iterable
from itertools import cycle
from typing import NamedTuple

# Okabe and Ito's colour-blind safe set, less yellow and black, then three of Paul Tol's and a grey.
COLOURS = ("#E69F00", "#0072B2", "#56B4E9", "#009E73", "#CC79A7", "#D55E00", "#332288", "#882255", "#999933", "#777777")
MARKERS = "osD^vPX*<>"


class Look(NamedTuple):
    colour: str
    marker: str


def looks(strategies: Iterable[str]) -> dict[str, Look]:
    return dict(zip(strategies, cycle(map(Look, COLOURS, MARKERS, strict=True))))
