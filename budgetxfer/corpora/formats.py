"""A corpus file: its format, and its rows if it is a table."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from budgetxfer.corpora import conll, work_order
from budgetxfer.corpora.json_and_parquet import Record, json_records, parquet_records, read_records
from budgetxfer.corpora.tags import parse_tag
from budgetxfer.files.grids import Grid, grids, is_workbook, text_grids
from budgetxfer.files.table import Header, Headers, Row, choose_header, find_columns, first_rows, is_filled, rows_under
from budgetxfer.files.text import file_text, tidy
from budgetxfer.study.schema import Columns

TEXT = ("text", "tweet", "sentence", "content", "review", "comment", "headline", "utterance", "message")
CLASS = ("label", "labels", "sentiment", "category", "class", "topic", "polarity", "intent", "emotion", "tag")
WORDS = ("tokens", "words", "token", "word", "form", "text", "sentence")
TAGS = ("ner_tags", "ner_tag", "ner", "tags", "tag", "labels", "label", "entity", "bio")
SENTENCE_ID = ("sentence_id", "sent_id", "sentence_number", "sentence_no", "sentence_idx", "sentence", "sent")
ROW_ID = ("index_id", "id", "sentence_id", "sent_id")

_HEADERS: dict[str, Headers] = {
    "ner": {"text": WORDS, "label": TAGS, "sentence": SENTENCE_ID, "id": ["id"]},
    "classification": {"text": TEXT, "label": CLASS},
    "parallel": {"text": TEXT, "id": ROW_ID},
    "text": {"text": (*TEXT, *WORDS), "label": (*CLASS, *TAGS), "id": ROW_ID},
}
_OPTIONAL = {"ner": ["sentence", "id"], "classification": [], "parallel": ["id"], "text": ["label", "id"]}
# These are read if they are there, but play no part in finding the header.
_EXTRA: Headers = {column: [column] for column in ("answer", *work_order.MARKERS)}

_EXTENSIONS = {
    **dict.fromkeys((".conll", ".conllu", ".iob", ".iob2", ".bio"), "conll"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "jsonl"),
    **dict.fromkeys((".tsv", ".tab"), "tsv"),
    ".csv": "csv",
    ".xlsx": "xlsx",
    ".parquet": "parquet",
}
_SAMPLE = 200  # rows
_TITLE_ROWS = 3
_LABEL_WORDS = 3


@dataclass
class CorpusFile:
    data: bytes
    name: str
    kind: str
    columns: Columns
    extension: str
    stated_format: str | None

    @cached_property
    def format(self) -> str:
        if self.stated_format:
            return self.stated_format
        if is_workbook(self.data):
            return "xlsx"
        if self.data.startswith(b"PAR1") and self.data.endswith(b"PAR1"):
            return "parquet"
        usual = _EXTENSIONS.get(self.extension, "text")
        if usual not in ("text", "tsv"):
            return usual
        # People save tables and CoNLL as .txt, and CoNLL as .tsv. The task says which, or else most of the lines do.
        if self.kind == "classification":
            return "tsv"
        if self.kind != "parallel":
            if any("label" in header.positions for header in self.headers):
                return "tsv"
            if conll.looks_tagged(conll.first_lines(self.text)):
                return "conll"
        if usual == "tsv" or self.columns != Columns():
            return "tsv"
        return "conll" if self.kind == "ner" else "text"

    @property
    def has_records(self) -> bool:
        return self.format in ("json", "jsonl", "parquet")

    @cached_property
    def text(self) -> str:
        return file_text(self.data, self.name)

    @cached_property
    def records(self) -> list[Record]:
        return list((parquet_records if self.format == "parquet" else json_records)(self.data, self.name))

    @cached_property
    def grids(self) -> list[Grid]:
        return grids(self.data, self.name) if is_workbook(self.data) else text_grids(self.text, self.name)

    @cached_property
    def wanted(self) -> Headers:
        named = self.columns.model_dump(exclude_none=True)
        return {column: [named[column]] if column in named else usual for column, usual in _HEADERS[self.kind].items()}

    @cached_property
    def headers(self) -> list[Header]:
        """The rows that name the columns that we need, and that the rest of the file bears out."""
        required = self.wanted.keys() - _OPTIONAL[self.kind]
        return [row for row in self._first_rows if required <= row.positions.keys() and self._heads_table(row)]

    def rows(self) -> list[Row]:
        optional, columns = _OPTIONAL[self.kind], {**self.wanted, **_EXTRA}
        if self.has_records:
            rows = read_records(self.records, self.name, columns, [*optional, *_EXTRA])
        else:
            header = choose_header(self.headers or self._first_rows, self.name, self.wanted, optional)
            rows = rows_under(header._replace(positions=find_columns(header.cells, columns)), self.name)
        if work_order.is_work_order(rows):
            work_order.restore_texts(rows)
        return rows

    @property
    def _is_named_table(self) -> bool:
        return (self.stated_format or _EXTENSIONS.get(self.extension)) in ("csv", "tsv")

    @cached_property
    def _first_rows(self) -> list[Header]:
        return first_rows(self.grids, self.wanted)

    def _heads_table(self, header: Header) -> bool:
        """A sentence such as "Like, comment, tag, share" names two columns, but the lines around it are no table."""
        sample = [(line, cells) for line, cells in islice(header.grid.lines(), _SAMPLE) if is_filled(cells)]
        above = sum(line < header.line for line, _ in sample)
        below = [cells for line, cells in sample if line > header.line]
        if sum(1 for cell in header.cells if tidy(cell)) == 1:
            return above <= _TITLE_ROWS
        if header.grid.delimiter is None or (self._is_named_table and not above):
            return True
        if not below:
            return not above
        fitting = sum(_fits(cells, header) for cells in below)
        return 2 * fitting > len(below) and (fitting >= above or header.grid.delimiter == "\t")


def _fits(cells: list[str], header: Header) -> bool:
    """Whether a line has the header's columns. Prose has commas too, so its label must also look like one."""
    if len(cells) < 2 or is_filled(cells[len(header.cells) :]):
        return False
    if header.grid.delimiter == "\t":
        return True
    if len(cells) < len(header.cells):
        return False
    label = cells[header.positions["label"]].split() if "label" in header.positions else []
    return len(label) <= _LABEL_WORDS or any(parse_tag(word.strip("[]'\",")) for word in label[:1])
