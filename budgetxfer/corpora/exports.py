"""Tells which annotation tool wrote a file, and reads it into annotations."""

import io
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import PurePath
from typing import Any

from budgetxfer.corpora import label_studio, sheets, span_records, webanno
from budgetxfer.corpora.annotations import HANDED_OUT, Annotation
from budgetxfer.corpora.formats import CLASS, TAGS, TEXT, CorpusFile
from budgetxfer.errors import InputError
from budgetxfer.files.table import Row, find_columns, first_rows, missing_column, rows_under
from budgetxfer.files.text import check_size, error_at
from budgetxfer.tasks import Kind

_STUDIO_MARKERS = ("annotation_id", "annotator")
_ROW_KEYS = (*_STUDIO_MARKERS, "updated_at", *HANDED_OUT)
_SAMPLE = 200  # records


def read_export(file: CorpusFile, kind: Kind) -> list[Annotation] | None:
    """None if no annotation tool wrote the file."""
    if file.format == "parquet":
        return None
    if file.has_records:
        return _records(file, kind)
    if file.format != "xlsx" and kind == "ner":
        if file.text.lstrip().startswith(webanno.START):
            return list(webanno.read(file.text, file.name))
        if label_studio.CONLL_START.match(file.text):
            return label_studio.read_conll(file.text, file.name)
    return None if file.format in ("conll", "text") else _table(file, kind)


def members(file: CorpusFile) -> list[CorpusFile] | None:
    """The files in a zip, as doccano exports one for each annotator. None if this is no zip, or is a workbook."""
    if not file.data.startswith(b"PK\x03\x04") or file.extension == ".xlsx":
        return None
    try:
        archive = zipfile.ZipFile(io.BytesIO(file.data))
        if "[Content_Types].xml" in archive.namelist() or "mimetype" in archive.namelist():
            return None
        wanted = [member for member in archive.infolist() if not member.is_dir() and not is_hidden(member.filename)]
        check_size(sum(member.file_size for member in wanted), file.name)
        return [
            replace(file, data=archive.read(name), name=f"{file.name}/{name}", extension=PurePath(name).suffix.lower())
            for name in sorted(member.filename for member in wanted)
        ]
    except zipfile.BadZipFile, zlib.error, RuntimeError, EOFError:
        raise InputError(f"{file.name}: this is not a readable zip or xlsx file. Save it again.") from None


def is_hidden(path: str) -> bool:
    """What a file manager or an open spreadsheet leaves beside a person's files."""
    litter = ("thumbs.db", "desktop.ini", "__macosx")
    return any(part.startswith((".", "~$")) or part.lower() in litter for part in PurePath(path).parts)


def _records(file: CorpusFile, kind: Kind) -> list[Annotation] | None:
    sample = [record for _, record in islice(file.records, _SAMPLE)]
    is_studio = any(label_studio.is_task(record) or record.keys() >= set(_STUDIO_MARKERS) for record in sample)
    is_answered = any(span_records.is_prodigy(record, kind) for record in sample)
    if not (is_studio or is_answered or (kind == "ner" and _holds_spans(file))):
        return None
    found: list[Annotation] = []
    for line, record in file.records:
        with _shaped(file.name, line):
            if label_studio.is_task(record):
                found += label_studio.read_task(file.name, line, _text(file, line, record["data"]), record, kind)
            elif is_studio:
                text, label = _text(file, line, record), _label(file, record, kind)
                found.append(label_studio.read_row(file.name, line, text, label, record, kind))
            else:
                text = _text(file, line, record)
                found.append(span_records.read_record(file.name, line, text, record, kind, is_answered))
    return found


def _holds_spans(file: CorpusFile) -> bool:
    """A record that has its own tags may list its spans as well."""
    sample = [record for _, record in file.records[:_SAMPLE]]
    keys = list(dict.fromkeys(key for record in sample for key in record))
    columns = find_columns(keys, {"text": _text_headers(file), "label": _label_headers(file, "ner")})
    tags = (record.get(keys[columns["label"]]) for record in sample if "label" in columns)
    if "text" not in columns or any(cell and not span_records.has_spans({"spans": cell}) for cell in tags):
        return False
    is_empty = all(record.get("label", record.get("entities")) == [] for _, record in file.records)
    return is_empty or any(span_records.has_spans(record) for _, record in file.records)


def _table(file: CorpusFile, kind: Kind) -> list[Annotation] | None:
    columns = {"text": _text_headers(file), "label": _label_headers(file, kind), **{key: (key,) for key in _ROW_KEYS}}
    if rows := _rows_with(file, columns, "text", *_STUDIO_MARKERS):
        return [_studio_row(row, kind) for row in rows]
    rows = _rows_with(file, sheets.COLUMNS, "sentence_id", "text", "label")
    if rows and sheets.SENTENCE_ID.fullmatch(rows[0]["sentence_id"]):
        return list(sheets.read_sheet(rows, file.name, kind))
    return None


def _rows_with(file: CorpusFile, columns: Mapping[str, Any], *required: str) -> list[Row]:
    headers = (header for header in first_rows(file.grids, columns) if header.positions.keys() >= set(required))
    return rows_under(header, file.name) if (header := next(headers, None)) else []


def _studio_row(row: Row, kind: Kind) -> Annotation:
    text = row.cells["text"] if isinstance(row.cells["text"], str) else row["text"]
    with _shaped(row.table.name, row.line):
        return label_studio.read_row(row.table.name, row.line, text, row["label"], row.cells, kind)


def _text_headers(file: CorpusFile) -> tuple[str, ...]:
    return (file.columns.text,) if file.columns.text else TEXT


def _label_headers(file: CorpusFile, kind: Kind) -> tuple[str, ...]:
    if file.columns.label:
        return (file.columns.label,)
    return ("label", *TAGS, "entities") if kind == "ner" else (*CLASS, "choice")


def _text(file: CorpusFile, line: int, record: Mapping[str, Any]) -> str:
    """Exactly as it was written, since the spans count its characters."""
    keys = list(record)
    position = find_columns(keys, {"text": _text_headers(file)}).get("text")
    if position is None or not isinstance(record[keys[position]], str):
        raise missing_column(file.name, line, keys, "text", _text_headers(file))
    return record[keys[position]]


def _label(file: CorpusFile, record: Mapping[str, Any], kind: Kind) -> Any:
    """The key is the name of the project's control. Spans give themselves away under any name."""
    keys = list(record)
    if (position := find_columns(keys, {"label": _label_headers(file, kind)}).get("label")) is not None:
        return record[keys[position]]
    return next((value for value in record.values() if span_records.has_spans({"spans": value})), None)


@contextmanager
def _shaped(name: str, line: int) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except KeyError, IndexError, TypeError, AttributeError, ValueError, OverflowError:
        raise error_at(name, line, "the labels here are not as the tool writes them. Export the file again.") from None
