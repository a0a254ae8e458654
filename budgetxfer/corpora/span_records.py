"""JSON records of a text and its spans, as doccano, Prodigy and spaCy write them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from budgetxfer.corpora.annotations import HANDED_OUT, Annotation
from budgetxfer.corpora.corpus import label_name
from budgetxfer.corpora.spans import Span
from budgetxfer.files.text import tidy
from budgetxfer.tasks import Kind

_KEYS = ("spans", "entities", "label", "labels")


def has_spans(record: Mapping[str, Any]) -> bool:
    lists = (record[key] for key in _KEYS if isinstance(record.get(key), list))
    return any(isinstance(span, list | dict) for spans in lists for span in spans)


def is_prodigy(record: Mapping[str, Any], kind: Kind) -> bool:
    return "answer" in record and ("spans" in record or "_task_hash" in record if kind == "ner" else "accept" in record)


def read_record(name: str, line: int, text: str, record: Mapping[str, Any], kind: Kind, answered: bool) -> Annotation:
    """In a file that is `answered`, only an accepted record counts."""
    beside = {**record, **(record["meta"] if isinstance(record.get("meta"), dict) else {})}
    signed = Annotation(
        name,
        line,
        text,
        user=tidy(record.get("_annotator_id") or record.get("_session_id")),
        is_confirmed=answered,
        handed_out={key: tidy(beside.get(key)) for key in HANDED_OUT},
    )
    if answered and (answer := tidy(record.get("answer")).lower()) != "accept":
        return replace(signed, state="skipped" if answer else "untouched")
    if kind != "ner":
        if len(choices := record.get("accept") or []) > 1:
            raise signed.error("this task has more than one class. Give each text one label.")
        return replace(signed, choice=label_name(kind, choices[0])) if choices else replace(signed, state="skipped")
    key = next((key for key in _KEYS if record.get(key) and isinstance(record[key], list)), None)
    return replace(signed, spans=[_span(text, span, key, record) for span in record[key]] if key else [])


def _span(text: str, span: Any, key: str, record: Mapping[str, Any]) -> Span:
    if isinstance(span, list):
        start, end, label, *_ = span
        is_doccano = key.startswith("label")
    elif "start_offset" in span:
        start, end, label, is_doccano = span["start_offset"], span["end_offset"], span["label"], True
    elif "start" in span:
        start, end, label, is_doccano = span["start"], span["end"], span["label"], False
    else:
        first, last = record["tokens"][span["token_start"]], record["tokens"][span["token_end"]]
        start, end, label, is_doccano = first["start"], last["end"], span["label"], False
    if is_doccano:
        start, end = (code_points(text, offset) for offset in (start, end))
    return Span(int(start), int(end), label_name("ner", label))


def code_points(text: str, units: int) -> int:
    """An offset in UTF-16 units, as an offset in code points. One that lies outside the text stays outside."""
    encoded = text.encode("utf-16-le")
    return len(encoded[: 2 * units].decode("utf-16-le")) if 0 <= 2 * units <= len(encoded) else units
