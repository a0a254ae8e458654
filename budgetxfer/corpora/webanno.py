"""WebAnno TSV 3, which INCEpTION exports: a word a line, with a column for each feature of each layer."""

import re
from collections.abc import Iterator
from itertools import groupby

from budgetxfer.corpora.annotations import Annotation
from budgetxfer.corpora.conll import Fields
from budgetxfer.corpora.corpus import label_name
from budgetxfer.corpora.spans import Span
from budgetxfer.files.text import error_at

START = "#FORMAT=WebAnno TSV 3"
_FIRST_FEATURE = 3  # after the word's number, its offsets and the word
_BUILT_IN = "de.tudarmstadt."
_OFFSETS = re.compile(r"\d+-\d+")
_ESCAPE = re.compile(r"\\(.)")
_VALUE = re.compile(r"((?:\\.|[^\\|\[])+)(?:\[(\d+)\])?")


def read(text: str, name: str) -> Iterator[Annotation]:
    column = _entity_column(text, name)
    lines = ((number, [cell.strip() for cell in line.split("\t")]) for number, line in enumerate(text.split("\n"), 1))
    words = ((number, cells) for number, cells in lines if any(cells) and not cells[0].startswith("#"))
    # A word's number begins with its sentence's, as in 3-12.
    for _, rows in groupby(words, lambda row: row[1][0].partition("-")[0]):
        yield _sentence(list(rows), column, name)


def _entity_column(text: str, name: str) -> int:
    """The named-entity layer's, or else that of the only layer that the project made itself."""
    column, found = _FIRST_FEATURE, {}
    for declaration in re.findall(r"^#T_SP=(.*)", text, re.MULTILINE):
        layer, *features = declaration.strip().split("|")
        if features and (layer.endswith(".NamedEntity") or not layer.startswith(_BUILT_IN)):
            found[layer] = column + (features.index("value") if "value" in features else 0)
        column += max(1, len(features))
    if len(found) != 1:
        problem = f"{len(found)} layers could hold the entities" if found else "no layer holds entities"
        raise error_at(name, 2, f"{problem}. Export a document that uses exactly one layer of labelled spans.")
    return next(iter(found.values()))


def _sentence(rows: list[Fields], column: int, name: str) -> Annotation:
    text, word_start = "", 0
    spans: dict[str, Span] = {}
    for number, cells in rows:
        if len(cells) <= column or not _OFFSETS.fullmatch(cells[1]):
            raise error_at(name, number, "this line lacks the usual columns. Export the document again.")
        if "." not in cells[0]:  # a number such as 1-2.1 is a part of the word before
            word_start = len(text)
            text += _ESCAPE.sub(r"\1", cells[2]) + " "
        for label, group in _VALUE.findall(cells[column]) if cells[column] != "_" else ():
            if label == "*":
                raise error_at(name, number, "a span has no label. Give it one, or delete it.")
            key = group or f"{number} {label}"
            start = spans[key].start if key in spans else word_start
            spans[key] = Span(start, len(text) - 1, label_name("ner", _ESCAPE.sub(r"\1", label)))
    return Annotation(name, rows[0][0], text.rstrip(" "), spans=list(spans.values()), is_confirmed=False)
