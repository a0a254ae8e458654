"""CSV that is safe to open in a spreadsheet: users' text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

# Text that already has apostrophes before a formula gets one more, so that `unescape` can undo it.
_FORMULA = re.compile(r"['\s]*[=+\-@＝＋－＠\t\r]")


def write_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """Pass numbers as numbers, so that a negative one is not escaped. `None` is an empty field."""
    file = io.StringIO()
    csv.writer(file).writerows(map(_escape, row) for row in (header, *rows))
    text = file.getvalue()
    # Excel needs the byte order mark to read anything but ASCII, and some programs trip on it.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def is_formula(text: str) -> bool:
    """Whether `write_csv` puts an apostrophe before this text."""
    return bool(_FORMULA.match(text))


def unescape(text: str) -> str:
    """The text that `write_csv` was given."""
    return text.removeprefix("'") if is_formula(text) else text


def _escape(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and is_formula(value) else value
