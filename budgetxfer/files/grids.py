"""A file's cells, before it is known which row is the header."""

import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from budgetxfer.errors import InputError
from budgetxfer.files.text import check_size, file_text

Line = tuple[int, list[Any]]  # a row's first line number, and its cells


class Grid(NamedTuple):
    """One way to see a file as rows: a worksheet, or its text split at one delimiter."""

    delimiter: str | None
    lines: Callable[[], Iterator[Line]]
    title: str = ""


def is_workbook(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def grids(data: bytes, name: str) -> list[Grid]:
    """People save any delimiter under any suffix, so the header decides between these."""
    if is_workbook(data):
        return _worksheets(data, name)
    return text_grids(file_text(data, name), name)


def text_grids(text: str, name: str) -> list[Grid]:
    delimiters = ",;\t|" if name.lower().endswith(".csv") else "\t,;|"
    return [Grid(delimiter, partial(_split, text, delimiter)) for delimiter in delimiters]


def _split(text: str, delimiter: str) -> Iterator[Line]:
    """A quote that opens no well-formed cell is part of the text.

    The csv module cannot do this. In a file where some tweets are quoted and others begin with a bare quote, as in
    AfriSenti, it either runs rows together, refuses the file, or leaves the quoting in the text.
    """
    # To swallow the next row of a TSV, a stray quote would have to span both a tab and a line break.
    inside = r'(?:[^"\t]++|"")*+|(?:[^"\n]++|"")*+' if delimiter == "\t" else r'(?:[^"]++|"")*+'
    cell = re.compile(rf'(?: *+"({inside})" *+|([^{delimiter}\n]*+))([{delimiter}\n])')
    number = first = 1
    cells: list[str] = []
    for match in cell.finditer(text):
        quoted, bare, end = match.groups()
        cells.append(bare if quoted is None else quoted.replace('""', '"'))
        number += quoted.count("\n") if quoted else 0
        if end == "\n":
            yield first, cells
            number += 1
            first, cells = number, []


def _worksheets(data: bytes, name: str) -> list[Grid]:
    import openpyxl

    check_size(len(data), name)
    try:
        check_size(sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()), name)
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which hold no values
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            sheets = {sheet.title: _values(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"}
    except InputError:
        raise
    except Exception:  # openpyxl lets through whatever its zip and XML parsers raise
        raise InputError(f"{name}: this is not a readable xlsx workbook. Save it again as xlsx or CSV.") from None
    return [Grid(None, lines.__iter__, title) for title, lines in sheets.items()]


def _values(sheet: Any) -> list[Line]:
    sheet.reset_dimensions()  # some programs record too small a size
    return [
        (number, [_unescape(cell) for cell in cells])
        for number, cells in enumerate(sheet.iter_rows(values_only=True), 1)
        if any(cell is not None for cell in cells)
    ]


def _unescape(cell: Any) -> Any:
    """Excel writes a carriage return inside a cell as `_x000D_`."""
    return re.sub(r"(?:_x000D_|\r)\n?", "\n", cell) if isinstance(cell, str) else cell
