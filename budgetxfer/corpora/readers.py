"""Reads one corpus file, of any supported format, into examples."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath

from budgetxfer.corpora import conll
from budgetxfer.corpora.annotations import Annotation, from_corpus, to_corpus
from budgetxfer.corpora.corpus import Corpus, canonical_label
from budgetxfer.corpora.exports import members, read_export
from budgetxfer.corpora.formats import CorpusFile
from budgetxfer.corpora.garbling import refuse_garbled
from budgetxfer.corpora.labels import is_placeholder
from budgetxfer.corpora.ner_tables import items, read_tagged_rows
from budgetxfer.corpora.sentences import split_sentences
from budgetxfer.corpora.tags import parse_tag
from budgetxfer.corpora.work_order import is_work_order
from budgetxfer.errors import InputError, unknown
from budgetxfer.files.grids import Grid
from budgetxfer.files.table import Row, find_columns
from budgetxfer.files.text import error_at, tidy
from budgetxfer.study.schema import FORMATS, Columns
from budgetxfer.tasks import Kind

_USUAL = Columns()
_UNFIT = {"ner": ["text"], "classification": ["text", "conll"], "parallel": ["conll"], "text": []}
_ACCEPTED = {"accept", "accepted"}
_DECLINED = {"reject", "rejected", "ignore", "ignored", "skip", "skipped"}
_PRINTED_CHOICES = re.compile(r"""(?:\{\s*"choices"\s*:\s*)?(\[['"].*\])""")
_LONG_SENTENCE = 100  # words


def read_corpus(
    data: bytes,
    name: str,
    kind: str,
    columns: Columns = _USUAL,
    file_type: str | None = None,
    file_format: str | None = None,
    labels: Collection[str] | None = None,
) -> Corpus:
    """`kind` is `ner`, `classification`, `parallel`, or `text` for the unlabelled text of a file of any kind.

    `file_type` is the extension, if `name` does not end with it. A placeholder such as n/a is a class only if it is
    among `labels`.
    """
    if file_format is not None and file_format not in FORMATS:
        raise InputError(unknown("format", file_format, FORMATS))
    file = CorpusFile(data, name, kind, columns, (file_type or PurePath(name).suffix).lower(), file_format)
    task: Kind = "ner" if kind == "ner" else "classification"
    if kind == task and (annotations := _exported(file, task, labels or ())) is not None:
        corpus = to_corpus(annotations, task)
    else:
        corpus = _read(file, labels or ())
    if kind == "ner" and corpus.examples and not any("B-" in tags for _, tags in corpus.examples):
        corpus.note("no entity in the whole file, so the export may have lost its layer of entities", corpus.lines[0])
    refuse_garbled(corpus, name)
    return corpus


def read_with_columns(data: bytes, name: str, kind: str, columns: Columns, labels: Collection[str] = ()) -> Corpus:
    """For one of several files. `columns` applies only if the file has the headers that it names."""
    file = CorpusFile(data, name, kind, columns, PurePath(name).suffix.lower(), None)
    if file.has_records:
        applies = any(
            find_columns(list(record), file.wanted).keys() >= columns.model_dump(exclude_none=True).keys()
            for _, record in file.records[:1]
        )
    else:
        applies = columns != _USUAL and file.extension != ".zip" and bool(file.headers)
    return read_corpus(data, name, kind, columns if applies else _USUAL, labels=labels)


def read_annotations(data: bytes, name: str, kind: Kind, labels: Collection[str] = ()) -> list[Annotation]:
    """Each person's answer for each text, from an annotation tool's export or from any labelled corpus."""
    return _annotations(CorpusFile(data, name, kind, _USUAL, PurePath(name).suffix.lower(), None), kind, labels)


def _annotations(file: CorpusFile, kind: Kind, labels: Collection[str]) -> list[Annotation]:
    found = _exported(file, kind, labels)
    return from_corpus(_read(file, labels), kind, file.name) if found is None else found


def _exported(file: CorpusFile, kind: Kind, labels: Collection[str]) -> list[Annotation] | None:
    if (parts := members(file)) is None:
        return read_export(file, kind)
    if nested := next((part for part in parts if part.extension == ".zip"), None):
        raise InputError(f"{nested.name} is a zip inside a zip. Unpack it.")
    found = [annotation for part in parts if part.data.strip() for annotation in _annotations(part, kind, labels)]
    # doccano lists every text in every annotator's file, so a bare text that another one labelled was not theirs.
    marked = {each.text for each in found if each.spans}
    return [each for each in found if each.spans or each.is_confirmed or each.text not in marked]


def _read(file: CorpusFile, labels: Collection[str]) -> Corpus:
    if file.format in _UNFIT[file.kind]:
        problem = f"the format '{file.format}' cannot hold {file.kind} data"
        raise InputError(f"{file.name}: {problem}. Name the file's real format.")
    if file.format == "text":
        return _lines(file)
    if file.kind == "classification":
        return _classification(file, labels)
    return {"ner": _ner, "parallel": _parallel, "text": _text}[file.kind](file)


def _lines(file: CorpusFile) -> Corpus:
    corpus = Corpus(unit="line")
    for number, line in enumerate(file.text.split("\n"), 1):
        if text := tidy(line):
            corpus.add(number, text)
            corpus.exact.append(line.strip())
    return corpus


def _accepted(rows: list[Row]) -> tuple[list[Row], dict[str, list[int]]]:
    """The rows that their annotator did not turn down in an `answer` column, and a note of the others."""
    if not rows or "answer" not in rows[0].cells:
        return rows, {}
    answers = [canonical_label("classification", row["answer"]) for row in rows]
    verdicts = sum(answer in _ACCEPTED or answer in _DECLINED for answer in answers)
    if 2 * verdicts <= sum(map(bool, answers)):  # the column holds answers to questions
        return rows, {}
    kept = [row for row, answer in zip(rows, answers, strict=True) if answer not in _DECLINED]
    dropped = [row.line for row, answer in zip(rows, answers, strict=True) if answer in _DECLINED]
    return kept, {"rows that the annotator rejected or ignored, left out": dropped} if dropped else {}


def _ner(file: CorpusFile) -> Corpus:
    if file.format == "conll":
        first, _, rest = file.text.partition("\n")
        corpus = conll.read_text("\n" + rest if _is_header(first.split(), file) else file.text, file.name)
    elif grid := _headless_grid(file):
        lines = ((line, fields) for line, fields in _grid_fields(grid) if line > 1 or not _is_header(fields, file))
        corpus = conll.read_cells(lines, file.name)
    else:
        rows, notes = _accepted(file.rows())
        corpus = read_tagged_rows(rows, file.name)
        corpus.notes |= notes
    if len(corpus.examples) == 1 and _is_several_sentences(corpus.examples[0].text):
        corpus.note("no blank lines between the sentences, so the whole file is one example", corpus.lines[0])
    return corpus


def _is_several_sentences(text: str) -> bool:
    return text.count(" ") >= _LONG_SENTENCE or len(split_sentences(text)) > 2


def _is_header(fields: Sequence[str], file: CorpusFile) -> bool:
    """Such as "word tag", or "word" and then the annotators' names."""
    found = find_columns(fields, file.wanted)
    return "text" in found and ("label" in found or (len(fields) > 2 and not any(map(parse_tag, fields))))


def _headless_grid(file: CorpusFile) -> Grid | None:
    """The cells of a table that holds words and tags, but has no header that names both."""
    if file.has_records or file.headers:
        return None
    return next((grid for grid in file.grids if conll.looks_tagged(_grid_fields(grid))), None)


def _grid_fields(grid: Grid) -> Iterator[conll.Fields]:
    previous = 0
    for line, cells in grid.lines():
        if line > previous + 1:
            yield line - 1, []
        yield line, [text for text in map(tidy, cells) if text]
        previous = line


def _classification(file: CorpusFile, declared: Collection[str]) -> Corpus:
    """An empty text or label is kept, for the data checks to report."""
    rows, notes = _accepted(file.rows())
    corpus, classes = Corpus(notes=notes), {canonical_label("classification", label) for label in declared}
    spellings: dict[str, str] = {}  # a file has few, so each is worked out once
    for row in rows:
        written = _single(row, "label")
        if written not in spellings:
            spellings[written] = _class(written, row, classes)
        corpus.add(row.line, _single(row, "text"), spellings[written])
    if is_work_order(rows):  # we wrote its quotes, so none is stray
        return corpus
    labels = {label for _, label in corpus.examples if label}
    for row, (text, _) in zip(rows, corpus.examples, strict=True):
        if "\n" in text and row.table.delimiter and _holds_rows(text, row.table.delimiter, labels):
            raise row.error("a stray quote here runs on into the next rows. Remove it, or double it inside quotes.")
    return corpus


def _class(label: str, row: Row, declared: Collection[str]) -> str:
    """In a CSV, a list of choices is printed as ['a'] or as {"choices": ["a"]}."""
    if printed := _PRINTED_CHOICES.match(label):
        label, *others = items(printed[1], may_be_printed=True)
        if others:
            raise row.error("this row has more than one class. Give each example one text and one label.")
    label = canonical_label("classification", label)
    return "" if is_placeholder(label) and label not in declared else label


def _holds_rows(text: str, delimiter: str, labels: Collection[str]) -> bool:
    """Two stray quotes make a well-formed cell of all that lies between them, the rows' labels included."""
    lines = [line.split(delimiter) for line in text.lower().split("\n")]
    return all(len(cells) > 1 for cells in lines[1:-1]) and (
        any(cell.strip() in labels for cell in lines[0][1:] + lines[-1][:-1])
    )


def _single(row: Row, column: str) -> str:
    """Annotation tools export a choice as a list of one."""
    cell = row.cells[column]
    if isinstance(cell, str):
        return tidy(cell)
    if isinstance(cell, list) and len(cell) <= 1:
        cell = cell[0] if cell else None
    if isinstance(cell, list | dict | bytes):
        raise row.error(f"the {column} is not a single value. Give each example one text and one label.")
    return tidy(cell)


def _parallel(file: CorpusFile) -> Corpus:
    """Rows that have ids are put in the order of their ids, which is the same in every language."""
    rows, corpus = file.rows(), Corpus()
    if any(row["id"] for row in rows):
        rows.sort(key=lambda row: (_serial(row["id"]), row["id"]))
        corpus.ids = [_serial(row["id"]).lstrip("0") or row["id"] for row in rows]
    for row in rows:
        corpus.add(row.line, _single(row, "text"))
    return corpus


def _serial(row_id: str) -> str:
    """The number in an id such as hau_007, padded so that it sorts."""
    return match[1].zfill(20) if (match := re.fullmatch(r"\D*(\d+)", row_id)) else ""


def _text(file: CorpusFile) -> Corpus:
    as_ner = replace(file, kind="ner", stated_format=file.format)
    if file.format == "conll" or _headless_grid(file):
        return _without_labels(_ner(as_ner))
    if not (file.has_records or file.headers):
        fix = "Head the column of sentences 'text'. If the file has one sentence a line, give its format as 'text'."
        raise error_at(file.name, 1, f"found no text column. {fix}")
    rows = file.rows()
    if not is_work_order(rows) and _has_a_word_a_row(rows):
        return _without_labels(_ner(as_ner))
    are_examples = is_work_order(rows) or any(row["label"] for row in rows)
    corpus = Corpus(unit="example" if are_examples else "row")
    for row in rows:
        cell = row.cells["text"]
        is_list = isinstance(cell, list) or row["label"].startswith("[")
        if text := " ".join(items(cell, may_be_printed=True)) if is_list else tidy(cell):
            corpus.add(row.line, text)
            corpus.exact.append(cell.strip() if isinstance(cell, str) and not is_list else text)
            corpus.ids.append(row["id"])
    return corpus


def _has_a_word_a_row(rows: Sequence[Row]) -> bool:
    sample = rows[:200]
    return 2 * sum(bool(parse_tag(row["label"])) and " " not in row["text"] for row in sample) > len(sample)


def _without_labels(tagged: Corpus) -> Corpus:
    corpus = Corpus()
    for line, (text, _) in zip(tagged.lines, tagged.examples, strict=True):
        if text:
            corpus.add(line, text)
    return corpus
