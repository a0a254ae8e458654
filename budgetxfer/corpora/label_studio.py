"""Label Studio: the tasks and the configuration that it takes, and its four exports."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any
from xml.sax.saxutils import quoteattr

from budgetxfer.corpora import conll
from budgetxfer.corpora.annotations import HANDED_OUT, Annotation, from_corpus
from budgetxfer.corpora.corpus import Corpus, label_name
from budgetxfer.corpora.spans import Span
from budgetxfer.corpora.tags import Token, add_sentence
from budgetxfer.files.text import error_at, excerpt, tidy
from budgetxfer.tasks import Kind
from budgetxfer.words import is_punctuation, squeezed, word_places

CONLL_START = re.compile(r"\s*-DOCSTART- -X- O *\n")
_CONLL_FILLER = " -X- _ "
_PLACE = {"from_name": "label", "to_name": "text"}


def configuration(kind: Kind, labels: Sequence[str]) -> bytes:
    """The style lets the browser set Arabic script from right to left."""
    control, option, rule = ("Labels", "Label", "") if kind == "ner" else ("Choices", "Choice", ' required="true"')
    lines = [
        "<View>",
        "  <Style>.lsf-htx-richtext { unicode-bidi: plaintext; }</Style>",
        f'  <{control} name="label" toName="text"{rule}>',
        *(f"    <{option} value={quoteattr(label)}/>" for label in labels),
        f"  </{control}>",
        '  <Text name="text" value="$text"/>',
        "</View>\n",
    ]
    return "\n".join(lines).encode()


def task(data: Mapping[str, str], suggestion: Sequence[Span] | str | None) -> dict[str, Any]:
    """A suggestion goes in as a prediction, which is no annotation until a person submits it."""
    if suggestion is None:
        return {"data": data}
    if isinstance(suggestion, str):
        result = [{**_PLACE, "type": "choices", "value": {"choices": [suggestion]}}]
    else:
        values = ({"start": a, "end": b, "text": data["text"][a:b], "labels": [label]} for a, b, label in suggestion)
        result = [{**_PLACE, "id": f"s{at}", "type": "labels", "value": value} for at, value in enumerate(values)]
    return {"data": data, "predictions": [{"model_version": "budgetxfer", "result": result}]}


def is_task(record: Mapping[str, Any]) -> bool:
    has_answers = not record.keys().isdisjoint({"annotations", "completions", "predictions"})
    return isinstance(record.get("data"), dict) and (has_answers or record.keys() <= {"id", "data", "meta"})


def read_task(name: str, line: int, text: str, record: Mapping[str, Any], kind: Kind) -> Iterator[Annotation]:
    """One record of the full JSON export."""
    untouched = Annotation(name, line, text, "untouched", handed_out=_handed_out(record["data"]))
    answers = record.get("annotations") or record.get("completions") or []
    if not answers:
        yield untouched
    for answer in answers:
        user = answer.get("completed_by")
        signed = replace(
            untouched,
            user=tidy(user.get("id") or user.get("email") if isinstance(user, dict) else user),
            updated=tidy(answer.get("updated_at")),
        )
        if answer.get("was_cancelled") or answer.get("skipped"):
            yield replace(signed, state="skipped")
        else:
            yield _with_values(signed, [part["value"] for part in answer["result"] or () if "value" in part], kind)


def read_row(name: str, line: int, text: str, label: Any, row: Mapping[str, Any], kind: Kind) -> Annotation:
    """One record of JSON-MIN, or one row of the CSV, where a list is JSON text."""
    user, updated = tidy(row.get("annotator")), tidy(row.get("updated_at"))
    signed = Annotation(name, line, text, "untouched", user=user, updated=updated, handed_out=_handed_out(row))
    if not (tidy(row.get("annotation_id")) and text.strip()):
        return signed
    if isinstance(label, str) and label.lstrip().startswith(("[", "{")):
        label = json.loads(label)
    values = label if isinstance(label, list) else [label] if label else []
    return _with_values(signed, [value if isinstance(value, dict) else {"choices": [value]} for value in values], kind)


def _handed_out(data: Mapping[str, Any]) -> dict[str, str]:
    return {key: tidy(data.get(key)) for key in HANDED_OUT}


def _with_values(signed: Annotation, values: Sequence[Mapping[str, Any]], kind: Kind) -> Annotation:
    choices = [choice for value in values for choice in value.get("choices", ())]
    marked = [
        {**value, **{key: int(float(value[key])) for key in ("start", "end")}} for value in values if "labels" in value
    ]
    if kind != "ner":
        if len(choices) > 1:
            raise signed.error("this task has more than one class. Give each text one label.")
        if marked and not choices:
            raise signed.error("this task has entities and no class. Check that the file is for this kind of task.")
        if not choices:
            return replace(signed, state="skipped")
        return replace(signed, state="done", choice=label_name(kind, choices[0]))
    if choices and not marked and any(signed.handed_out.values()):
        raise signed.error("this task has a class and no entities. Check that the file is for this kind of task.")
    for value in marked:
        # The tool writes a line break inside a span as a backslash and an n.
        was, now = value.get("text"), signed.text[value["start"] : value["end"]]
        if was and squeezed(was.replace("\\n", "")) != squeezed(now.replace("\\n", "")):
            fix = "The text was edited after it was labelled. Export the labels again."
            raise signed.error(f"the span {excerpt(was)} now points at {excerpt(now)}. {fix}")
    spans = [
        Span(value["start"], value["end"], label_name(kind, label))
        for value in marked
        for label in value["labels"] or [""]
    ]
    return replace(signed, state="done", spans=spans)


def read_conll(text: str, name: str) -> list[Annotation]:
    """A label may hold a space. A sentence is repeated for each annotator, and an untouched one is all O."""
    corpus, lines = Corpus(), [line.strip() for line in text.split("\n")]
    for sentence in conll.sentences((number, line.split()) for number, line in enumerate(lines, 1)):
        add_sentence(corpus, (_token(name, number, lines[number - 1]) for number, _ in sentence), name)
    return [
        replace(
            each,
            spans=[_less_punctuation(each.text, span) for span in each.spans],
            state="done" if each.spans else "unclear",
        )
        for each in from_corpus(corpus, "ner", name)
    ]


def _token(name: str, number: int, line: str) -> Token:
    word, found, tag = line.partition(_CONLL_FILLER)
    if not found:
        raise error_at(name, number, "this line is not of the form 'word -X- _ TAG'. Export the labels again.")
    return number, word, label_name("ner", tag)


def _less_punctuation(text: str, span: Span) -> Span:
    """The export leaves marks such as ። and ” on their word, and so inside the entity."""
    marked = text[span.start : span.end]
    words = [place for place in word_places(marked) if not is_punctuation(marked[slice(*place)])]
    if not words:
        return span
    start, end = words[0][0], words[-1][1]
    return Span(
        span.start + (0 if " " in marked[:start] else start),
        span.end if " " in marked[end:] else span.start + end,
        span.label,
    )
