"""Reads one corpus file, of any supported type, into examples."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import PurePath

from budgetxfer.corpora import conll, records
from budgetxfer.corpora.corpus import Corpus, canonical_label
from budgetxfer.corpora.ner_tables import items, read_tagged_rows
from budgetxfer.sheets import Row, read_sheet
from budgetxfer.sheets.files import file_text, tidy
from budgetxfer.sheets.grids import Grid, grids, is_workbook
from budgetxfer.sheets.table import Headers, NoHeader, find_columns
from budgetxfer.study import Columns
from budgetxfer.tasks import Example

TEXT = ("text", "tweet", "sentence", "content", "review", "comment", "headline", "utterance", "message")
CLASS = ("label", "labels", "sentiment", "category", "class", "topic", "polarity", "intent", "emotion", "tag")
WORDS = ("tokens", "words", "token", "word", "form", "text", "sentence")
TAGS = ("ner_tags", "ner_tag", "ner", "tags", "tag", "labels", "label", "entity", "bio")
SENTENCE_ID = ("sentence_id", "sent_id", "sentence_number", "sentence_no", "sentence_idx", "sentence", "sent")
ROW_ID = ("index_id", "id", "sentence_id", "sent_id")

_JSON = (".jsonl", ".ndjson", ".json")
_DELIMITED = (".csv", ".tsv", ".tab")
_SPREADSHEET_ERRORS = {"#n/a", "#value!", "#ref!", "#name?", "#div/0!", "#null!", "#num!", "#error!"}
_USUAL = Columns()


def read_corpus(data: bytes, name: str, kind: str, columns: Columns = _USUAL, file_type: str | None = None) -> Corpus:
    """`kind` is `ner`, `classification`, `parallel`, or `text` for the unlabelled text of a file of any kind."""
    file = _File(data, name, (file_type or PurePath(name).suffix).lower(), columns)
    return {"ner": _ner, "classification": _classification, "parallel": _parallel, "text": _text}[kind](file)


class _File:
    def __init__(self, data: bytes, name: str, suffix: str, columns: Columns) -> None:
        self.data, self.name, self.suffix, self.columns = data, name, suffix, columns
        self.is_parquet = data.startswith(b"PAR1") and (suffix == ".parquet" or data.endswith(b"PAR1"))
        self.has_records = self.is_parquet or suffix in _JSON
        self.is_table = self.has_records or is_workbook(data) or suffix in _DELIMITED or columns != _USUAL

    def rows(self, usual: Headers, optional: Collection[str] = ()) -> list[Row]:
        named = self.columns.model_dump(exclude_none=True)
        headers = {column: (named[column],) if column in named else titles for column, titles in usual.items()}
        if not self.has_records:
            return read_sheet(self.data, self.name, headers, optional)
        parse = records.parquet_records if self.is_parquet else records.json_records
        return records.read_records(parse(self.data, self.name), self.name, headers, optional)

    @cached_property
    def text(self) -> str:
        return "" if is_workbook(self.data) else file_text(self.data, self.name)

    @cached_property
    def is_conll(self) -> bool:
        return self.suffix != ".csv" and conll.looks_tagged(conll.first_lines(self.text))

    @cached_property
    def tagged_grid(self) -> Grid | None:
        """The cells of a table that holds words and tags."""
        candidates = grids(self.data, self.name) if self.is_table and not self.is_conll else ()
        return next((grid for grid in candidates if conll.looks_tagged(_grid_fields(grid))), None)

    def plain_lines(self) -> Corpus:
        corpus = Corpus()
        for number, line in enumerate(self.text.split("\n"), 1):
            if text := tidy(line):
                corpus.add(number, text)
        return corpus


def _grid_fields(grid: Grid) -> Iterator[conll.Fields]:
    previous = 0
    for line, cells in grid.lines():
        if line > previous + 1:
            yield line - 1, []
        yield line, [text for text in map(tidy, cells) if text]
        previous = line


def _ner(file: _File) -> Corpus:
    headers = {"text": WORDS, "label": TAGS, "sentence": SENTENCE_ID, "id": ["id"]}
    try:
        return read_tagged_rows(file.rows(headers, optional=["sentence", "id"]), file.name)
    except NoHeader:
        if file.has_records or (file.is_table and not file.is_conll and not file.tagged_grid):
            raise
    if file.tagged_grid:
        return conll.read_cells(_grid_fields(file.tagged_grid), file.name)
    first, _, rest = file.text.partition("\n")
    is_header = {"text", "label"} <= set(find_columns(first.split(), headers))
    return conll.read_text("\n" + rest if is_header else file.text, file.name)


def _classification(file: _File) -> Corpus:
    """An empty text or label is kept, for the data checks to report."""
    corpus = Corpus()
    rows = file.rows({"text": TEXT, "label": CLASS})
    for row in rows:
        label = canonical_label("classification", _single(row, "label"))
        corpus.add(row.line, _single(row, "text"), "" if label in _SPREADSHEET_ERRORS else label)
    labels = {label for _, label in corpus.examples if label}
    for row, (text, _) in zip(rows, corpus.examples, strict=True):
        if "\n" in text and row.table.delimiter and _holds_rows(text, row.table.delimiter, labels):
            raise row.error("a stray quote here runs on into the next rows. Remove it, or double it inside quotes.")
    return corpus


def _holds_rows(text: str, delimiter: str, labels: Collection[str]) -> bool:
    """Two stray quotes make a well-formed cell of all that lies between them, the rows' labels included."""
    lines = [line.split(delimiter) for line in text.lower().split("\n")]
    return all(len(cells) > 1 for cells in lines[1:-1]) and (
        any(cell.strip() in labels for cell in lines[0][1:] + lines[-1][:-1])
    )


def _single(row: Row, column: str) -> str:
    """Annotation tools export a choice as a list of one."""
    cell = row.cells[column]
    if isinstance(cell, list) and len(cell) <= 1:
        cell = cell[0] if cell else None
    if isinstance(cell, list | dict | bytes):
        raise row.error(f"the {column} is not a single value. Give each example one text and one label.")
    return tidy(cell)


def _parallel(file: _File) -> Corpus:
    """Rows that have ids are put in the order of their ids, which is the same in every language."""
    if not file.is_table:
        return file.plain_lines()
    rows = file.rows({"text": TEXT, "id": ROW_ID}, optional=["id"])
    corpus = Corpus()
    if any(row["id"] for row in rows):
        rows.sort(key=lambda row: (_serial(row["id"]), row["id"]))
        corpus.ids = [_serial(row["id"]).lstrip("0") or row["id"] for row in rows]
    for row in rows:
        corpus.add(row.line, _single(row, "text"))
    return corpus


def _serial(row_id: str) -> str:
    """The number in an id such as hau_007, padded so that it sorts."""
    return match[1].zfill(20) if (match := re.fullmatch(r"\D*(\d+)", row_id)) else ""


def _text(file: _File) -> Corpus:
    corpus = _any_text(file)
    kept = [(line, text) for line, (text, _) in zip(corpus.lines, corpus.examples, strict=True) if text]
    return Corpus([Example(text, "") for _, text in kept], [line for line, _ in kept])


def _any_text(file: _File) -> Corpus:
    if not file.has_records and (file.is_conll or file.tagged_grid):
        return _ner(file)
    with suppress(*() if file.is_table else (NoHeader,)):
        # In a file that may be plain sentences, only a header of two known columns shows a table.
        rows = file.rows({"text": (*TEXT, *WORDS), "label": (*CLASS, *TAGS)}, ["label"] if file.is_table else [])
        if rows and "label" in rows[0].cells and conll.looks_tagged((1, ["", row["label"]]) for row in rows):
            return _ner(file)
        corpus = Corpus()
        for row in rows:
            cell = row.cells["text"]
            corpus.add(row.line, " ".join(items(cell, False)) if isinstance(cell, list) else row["text"])
        return corpus
    return file.plain_lines()
