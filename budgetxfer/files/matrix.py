"""A similarity matrix: a row for each source, a column for each target."""

from collections import Counter
from itertools import islice

from budgetxfer.files.grids import Grid, Line, grids
from budgetxfer.files.numbers import is_number
from budgetxfer.files.table import HEADER_WITHIN, Table, body, is_filled
from budgetxfer.files.text import error_at, excerpt, tidy

_BLANKS = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan"}


def read_matrix(data: bytes, name: str) -> dict[str, dict[str, float]]:
    """Target -> source -> similarity. A blank cell is left out."""
    found = [(grid, header) for grid in grids(data, name) if (header := _header(grid))]
    if not found:
        shape = "Put the targets in the first row, and under it a row of numbers for each source, its name first."
        raise error_at(name, 1, f"found no similarity matrix. {shape}")
    grid, (start, titles) = min(found, key=lambda candidate: candidate[1][0])
    lines = body(grid, (start, titles), name)
    names = min(next(at for at, cell in enumerate(cells) if tidy(cell)) for _, cells in lines)
    targets = {at: tidy(title) for at, title in enumerate(titles) if at > names and tidy(title)}
    for target, times in Counter(targets.values()).items():
        if times > 1:
            raise error_at(name, start, f"the target {excerpt(target)} has two columns. Keep one.")
    table, sources = Table(name, grid.delimiter), []
    for line, cells in lines:
        source = tidy(cells[names])
        if not source or source in sources:
            raise error_at(name, line, "each row needs a source's name of its own in the first column.")
        sources.append(source)
        table.add(line, {target: cells[at] for at, target in targets.items()})
    rows = dict(zip(sources, table.rows, strict=True))
    spelling = {source.casefold(): source for source in sources}
    return {
        spelling.get(target.casefold(), target): {
            source: row.number(target) for source, row in rows.items() if row[target].lower() not in _BLANKS
        }
        for target in targets.values()
        if target in rows or any(is_number(row[target]) for row in table.rows)  # any other column holds remarks
    }


def _header(grid: Grid) -> Line | None:
    """The last row of names before the first row that is a name and then numbers."""
    header = None
    for line, cells in islice(grid.lines(), HEADER_WITHIN):
        first, *rest = [text for text in map(tidy, cells) if text] or [""]
        if header and any(map(is_number, rest)):
            return None if ";" in first or "\t" in first else header  # these show that the delimiter is another
        if is_filled(cells[1:]) and any(text.lower() not in _BLANKS for text in rest or [first]):
            header = line, cells
    return None
