"""The spreadsheet that an annotator fills in: a word a row for entities, and a text a row for classes."""

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from budgetxfer.corpora.annotations import HANDED_OUT, Annotation, State, from_corpus
from budgetxfer.corpora.corpus import Corpus, label_name
from budgetxfer.corpora.labels import is_placeholder
from budgetxfer.corpora.tags import Token, add_sentence, parse_tag
from budgetxfer.files.table import Row
from budgetxfer.tasks import Kind

COLUMNS = {"text": ("word", "text"), "label": ("label",), "why": ("why",), **{key: (key,) for key in HANDED_OUT}}
SENTENCE_ID = re.compile(r"s-[0-9a-f]{12}")
LONGEST_CELL = 32_767  # characters

_HELP = {
    "ner": [
        "Each row is one word. The rows of one sentence have the same id and the same shade.",
        "Choose B- for the first word of an entity, and I- for each further word of it.",
        "Leave the other words empty. If a sentence has no entity, choose O for its first word.",
        "A sentence with no label at all counts as not done.",
    ],
    "classification": ["Choose one label for each row.", "A row with no label counts as not done."],
}
_REVIEW_HELP = [
    "The label column is empty where the answers differ. The answers column shows them.",
    "To settle a sentence, fill in all its empty cells. In NER, choose O for a plain word.",
    "You may also change a label that is filled in. A sentence with an empty cell stays as it was.",
]
_WIDTHS = {"sentence_id": 17, "word": 28, "text": 90, "label": 16, "answers": 45, "why": 40}


def write_sheet(kind: Kind, labels: Sequence[str], rows: Sequence[Mapping[str, str]]) -> bytes:
    """The rows have the same keys, which become the columns. With a `why` column, it is a review sheet."""
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font, PatternFill
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    book, columns = Workbook(), list(rows[0])
    sheet: Any = book.active
    sheet.title, sheet.freeze_panes = "Labels", "A2"
    shade, wrapped, number = PatternFill("solid", fgColor="EAF0F8"), Alignment(wrap_text=True, vertical="top"), 1
    for place, column in enumerate(columns, 1):
        _text_cell(sheet, 1, place, column).font = Font(bold=True)
        sheet.column_dimensions[get_column_letter(place)].width = _WIDTHS.get(column, 24)
    for sentence, (_, same) in enumerate(groupby(rows, lambda row: row["sentence_id"])):
        for row in same:
            number += 1
            for place, column in enumerate(columns, 1):
                cell = _text_cell(sheet, number, place, row[column])
                if column == "text":
                    cell.alignment = wrapped
                if sentence % 2:
                    cell.fill = shade

    # The choices stand in cells, since a list inside the rule can hold neither a comma nor 256 characters.
    choices = ["O", *(f"{prefix}-{label}" for label in labels for prefix in "BI")] if kind == "ner" else labels
    advice = _REVIEW_HELP if "why" in columns else _HELP[kind]
    lines, guide = [*advice, "Change nothing but the label column.", "", "The labels:"], book.create_sheet("Help")
    for row_number, line in enumerate([*lines, *choices], 1):
        _text_cell(guide, row_number, 1, line)
    guide.column_dimensions["A"].width = 90
    rule = DataValidation("list", f"Help!$A${len(lines) + 1}:$A${len(lines) + len(choices)}", allow_blank=True)
    rule.showErrorMessage = True
    letter = get_column_letter(columns.index("label") + 1)
    rule.add(f"{letter}2:{letter}{number}")
    sheet.add_data_validation(rule)
    book.save(file := io.BytesIO())
    return file.getvalue()


def _text_cell(sheet: Any, row: int, column: int, text: str) -> Any:
    """Neither a formula nor a number, whatever it looks like."""
    cell = sheet.cell(row, column, text or None)
    cell.number_format = "@"
    if text:
        cell.data_type = "s"
    return cell


def read_sheet(rows: Sequence[Row], name: str, kind: Kind) -> Iterator[Annotation]:
    if kind != "ner":
        for row in rows:
            choice = label_name(kind, row["label"])
            yield Annotation(
                name,
                row.line,
                row["text"],
                "done" if choice else "untouched",
                choice=choice,
                handed_out=_handed_out(row),
            )
        return
    sentences = [list(same) for _, same in groupby(rows, lambda row: row["sentence_id"])]
    # Most people leave a plain word empty. For those who mark every word, an empty cell is where they stopped.
    begun = sum(any(row["label"] for row in words) for words in sentences)
    with_plain_marked = sum(any(row["label"].upper() == "O" for row in words[1:]) for words in sentences)
    marks_every_word = "why" in rows[0].cells or 2 * with_plain_marked > begun
    for words in sentences:
        filled = [bool(row["label"]) for row in words]
        corpus = Corpus()
        add_sentence(corpus, map(_token, words), name)
        for annotation in from_corpus(corpus, kind, name):
            state: State = "unfinished" if marks_every_word and not all(filled) else "done"
            yield replace(
                annotation,
                state=state if any(filled) else "untouched",
                is_confirmed=True,
                handed_out=_handed_out(words[0]),
            )


def _handed_out(row: Row) -> dict[str, str]:
    return {key: row[key] for key in HANDED_OUT}


def _token(row: Row) -> Token:
    """A bare type, such as PER, continues an entity of that type or else begins one."""
    tag = label_name("ner", row["label"])
    if not tag or tag == "0" or is_placeholder(tag.lower()):
        tag = "O"
    return row.line, row["text"], tag if parse_tag(tag) else f"I-{tag}"
