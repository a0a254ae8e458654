"""The work order: sentences to label, written so that they come back from a spreadsheet as they were."""

import re
from collections.abc import Mapping, Sequence

from budgetxfer.files import safe_csv
from budgetxfer.files.table import Row

COLUMNS = ("language", "rank", "length", "text")
MARKERS = ("rank", "length")  # the columns by which a reader knows that we wrote the file

# A spreadsheet would turn 007 into 7, and 1/2 into a date.
_NUMBER = re.compile(r"'*(?:[$€£(.]*\d[\d\s.,:/%()e+-]*|true|false)", re.IGNORECASE)


def write_work_order(sentences: Mapping[str, Sequence[str]], *to_fill: str) -> bytes:
    """`sentences` has each language's in order, and `to_fill` names the empty columns."""
    blanks = [None] * len(to_fill)
    rows = [
        (language, rank, len(text.split()), _as_text(text), *blanks)
        for language, texts in sentences.items()
        for rank, text in enumerate(texts, 1)
    ]
    return safe_csv.write_csv((*COLUMNS, *to_fill), rows)


def write_labelled(rows: Sequence[tuple[str, str, str, str]]) -> bytes:
    """Each row's id, source, text and label, in a file that reads back as a work order does."""
    lines = [(*row[:2], rank, len(row[2].split()), _as_text(row[2]), row[3]) for rank, row in enumerate(rows, 1)]
    return safe_csv.write_csv(("id", "source", *MARKERS, "text", "label"), lines)


def _as_text(text: str) -> str:
    return f"'{text}" if _NUMBER.fullmatch(text) else text


def is_work_order(rows: Sequence[Row]) -> bool:
    return bool(rows) and all(column in rows[0].cells for column in MARKERS)


def restore_texts(rows: Sequence[Row]) -> None:
    """Takes off the apostrophes that we put on.

    Some spreadsheets do that themselves. Then most texts that needed one have none, and any that is left is real.
    """
    at_risk = [row for row in rows if safe_csv.is_formula(row["text"]) or _NUMBER.fullmatch(row["text"])]
    escaped = [row for row in at_risk if row["text"].startswith("'")]
    if 2 * len(escaped) >= len(at_risk):
        for row in escaped:
            row.cells["text"] = row["text"][1:]
