"""Finds a table's header, and gives the rows under it by column name."""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any, NamedTuple

from budgetxfer.errors import InputError
from budgetxfer.files.grids import Grid, Line, grids
from budgetxfer.files.numbers import Notation
from budgetxfer.files.text import error_at, excerpt, tidy

HEADER_WITHIN = 50  # rows

Headers = Mapping[str, Sequence[str]]  # our name for a column -> the headers that it goes by, the likeliest first


@dataclass
class Table:
    name: str
    delimiter: str | None = None
    rows: list[Row] = field(default_factory=list)

    def add(self, line: int, cells: dict[str, Any]) -> None:
        self.rows.append(Row(self, line, cells))

    @cached_property
    def notation(self) -> Notation:
        return Notation.of(cell for row in self.rows for cell in row.cells.values())


@dataclass(frozen=True, slots=True)
class Row:
    table: Table = field(repr=False, compare=False)
    line: int
    cells: dict[str, Any]

    def __getitem__(self, column: str) -> str:
        return tidy(self.cells.get(column))

    def number(self, column: str, *, may_be_thousands: bool = False) -> float:
        try:
            return self.table.notation.read(self.cells.get(column), may_be_thousands=may_be_thousands)
        except ValueError as problem:
            raise self.error(f"{column}: {problem}") from None

    def error(self, message: str) -> InputError:
        return error_at(self.table.name, self.line, message)


class Header(NamedTuple):
    """A row that may be the header, and where it puts each of our columns."""

    grid: Grid
    line: int
    cells: list[Any]
    positions: dict[str, int]


def read_table(data: bytes, name: str, columns: Headers, optional: Collection[str] = ()) -> list[Row]:
    """The rows under the header, less blank ones and repeats of the header."""
    return rows_under(choose_header(first_rows(grids(data, name), columns), name, columns, optional), name)


def rows_under(header: Header, name: str) -> list[Row]:
    check_distinct(header.cells, header.positions, name, header.line)
    table = Table(name, header.grid.delimiter)
    positions = header.positions.items()
    for line, cells in body(header.grid, (header.line, header.cells), name):
        table.add(line, {column: cells[position] for column, position in positions})
    return table.rows


def body(grid: Grid, header: Line, name: str) -> list[Line]:
    """The filled rows below the header, each at least as wide as it."""
    start, titles = header
    width = len(titles)
    lines = [(line, cells) for line, cells in grid.lines() if line > start and cells != titles and is_filled(cells)]
    if grid.delimiter and width == 1:
        return [(line, [grid.delimiter.join(cells)]) for line, cells in lines]
    usual = max([width, *(size for size, _ in Counter(len(cells) for _, cells in lines).most_common(1))])
    for line, cells in lines if grid.delimiter else ():
        # A stray delimiter shifts every cell after it. Only tabs, which cannot be seen, are left trailing by accident.
        if len(cells) > width and (is_filled(cells[width:]) or (len(cells) > usual and grid.delimiter != "\t")):
            mark = "a tab" if grid.delimiter == "\t" else f"'{grid.delimiter}'"
            problem = f"this row has {len(cells)} cells and the header has {width}."
            raise error_at(name, line, f"{problem} Put double quotes around a value that holds {mark}.")
    return [(line, cells + [None] * (width - len(cells))) for line, cells in lines]


def is_filled(cells: Sequence[Any]) -> bool:
    return any(map(tidy, cells))


def find_columns(titles: Sequence[Any], columns: Headers) -> dict[str, int]:
    """Where each of our columns stands, whatever its header's case, spacing and bracketed unit."""
    exact = [_plain(title) for title in titles]
    unitless = [_plain(re.sub(r"[(\[][^(\[]*[)\]]$", "", tidy(title))) for title in titles]
    positions: dict[str, int] = {}
    for column, accepted in columns.items():
        found = (plain.index(key) for plain in (exact, unitless) for key in map(_plain, accepted) if key in plain)
        if (position := next((at for at in found if at not in positions.values()), None)) is not None:
            positions[column] = position
    return positions


def check_distinct(titles: Sequence[Any], positions: Mapping[str, int], name: str, line: int) -> None:
    stems = [_plain(title) for title in titles]
    for position in positions.values():
        if stems.count(stems[position]) > 1:
            raise error_at(name, line, f"two columns are headed {excerpt(tidy(titles[position]))}. Rename one.")


def missing_column(name: str, line: int, titles: Sequence[Any], column: str, accepted: Sequence[str]) -> InputError:
    seen = ", ".join(excerpt(title, 30) for title in islice(filter(None, map(tidy, titles)), 12)) or "nothing"
    fix = f"Give it one of these headers: {', '.join(accepted)}."
    return error_at(name, line, f"found no {column} column among {seen}. {fix}")


@lru_cache(maxsize=256, typed=True)
def _plain(title: Hashable) -> str:
    return re.sub(r"[\W_]+", "", tidy(title).casefold()) or tidy(title)


def first_rows(candidates: Sequence[Grid], columns: Headers) -> list[Header]:
    """Every row that is near enough to the top to be the header."""
    return [
        Header(grid, line, cells, find_columns(cells, columns))
        for grid in candidates
        for line, cells in islice(grid.lines(), HEADER_WITHIN)
        if is_filled(cells)
    ]


def choose_header(rows: Sequence[Header], name: str, columns: Headers, optional: Collection[str]) -> Header:
    """The first of the rows that name the most columns."""
    required = [column for column in columns if column not in optional]
    if not rows:
        raise error_at(name, 1, "the file is empty. Fill it in or remove it.")
    complete = [row for row in rows if row.positions and all(column in row.positions for column in required)]
    if len(sheets := list(dict.fromkeys(row.grid.title for row in complete))) > 1:
        raise InputError(f"{name}: the sheets '{sheets[0]}' and '{sheets[1]}' both hold such a table. Keep one.")
    best = max(complete or rows, key=lambda row: (len(row.positions), -row.line, len(row.cells)))
    if not complete:
        column = next(column for column in (*required, *columns) if column not in best.positions)
        raise missing_column(name, best.line, best.cells, column, columns[column])
    return best
