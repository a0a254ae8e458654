"""A table has two faces: plain values for CSV, and formatted entries for people."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from typing import Any, NamedTuple

from budgetxfer.analysis.wording import DASH

MOST_COLUMNS = 6
_NUMERIC = re.compile(rf"[\[<+−]*\d[^A-Za-z*]*|{DASH}|")

Values = Mapping[str, Any]
Column = str | Callable[[Values], "str | Entry"]


class Entry(NamedTuple):
    text: str
    aside: str = ""  # set smaller, such as a spread
    best: bool = False
    strategy: str | None = None  # the page puts this strategy's colour beside it

    def __str__(self) -> str:
        return f"{self.text} {self.aside}".strip()


def strategy_entry(label: str) -> Entry:
    return Entry(label, strategy=label)


@dataclass(frozen=True)
class Table:
    name: str  # of its files
    title: str
    note: str
    values: Sequence[Values]
    header: Sequence[str]
    rows: Sequence[Sequence[Entry]]
    grouped_by: int = 0  # how many leading columns are shown only where they change
    splits_after: int = 0  # if set, a wide table is cut into parts that each repeat this many columns
    folded: bool = False  # long, and of interest to few

    @classmethod
    def of(
        cls,
        name: str,
        title: str,
        note: str,
        values: Sequence[Values],
        columns: Mapping[str, Column],
        **layout: Any,
    ) -> Table:
        """A row for each of `values`. A column is the name of one of them, or a function of them all."""

        def entry(column: Column, row: Values) -> Entry:
            shown = column(row) if callable(column) else row[column]
            if isinstance(shown, Entry):
                return shown
            if column == "strategy":
                return strategy_entry(shown)
            return Entry(f"{shown:,}" if isinstance(shown, int) else DASH if shown is None else shown)

        rows = [[entry(column, row) for column in columns.values()] for row in values]
        return cls(name, title, note, values, list(columns), rows, **layout)

    @cached_property
    def numeric(self) -> list[bool]:
        """Which columns to align on the right. Asides differ in length, so a column with any stays on the left."""
        return [
            index >= self.grouped_by
            and all(_NUMERIC.fullmatch(row[index].text) and not row[index].aside for row in self.rows)
            for index in range(len(self.header))
        ]

    def lines(self) -> Iterator[tuple[bool, list[Entry]]]:
        """Each row with its repeated leading entries blanked, and whether it opens a new group."""
        above: Sequence[Entry] = ()
        for row in self.rows:
            same = next((i for i in range(self.grouped_by) if not above or row[i] != above[i]), self.grouped_by)
            yield bool(above) and same < self.grouped_by, [*[Entry("")] * same, *row[same:]]
            above = row

    def parts(self) -> list[Table]:
        """Tables narrow enough for a printed page."""
        kept, rest = self.splits_after, len(self.header) - self.splits_after
        if not kept:
            return [self]
        width = ceil(rest / ceil(rest / MOST_COLUMNS))
        return [
            replace(
                self,
                header=[*self.header[:kept], *self.header[start : start + width]],
                rows=[[*row[:kept], *row[start : start + width]] for row in self.rows],
            )
            for start in range(kept, len(self.header), width)
        ]
