"""What one person did with one text, whichever tool they used, and the corpus that such answers add up to."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

from budgetxfer.corpora.annotators import settle
from budgetxfer.corpora.corpus import Corpus
from budgetxfer.corpora.spans import Span, model_text, spans_of, tags_for
from budgetxfer.errors import InputError
from budgetxfer.files.text import error_at, excerpt, tidy
from budgetxfer.tasks import Kind
from budgetxfer.words import spaced_places

State = Literal["done", "skipped", "untouched", "unfinished", "unclear"]
# What we put beside each text that we hand out, and a tool gives back.
HANDED_OUT = ("sentence_id", "assigned_to", "campaign")

_LEFT_OUT: dict[State, str] = {
    "skipped": "tasks that the annotator cancelled, rejected or ignored, left out",
    "untouched": "tasks that nobody has labelled, left out",
    "unfinished": "sentences that are only partly filled in, left out",
}


@dataclass(frozen=True)
class Annotation:
    file: str
    line: int
    text: str
    state: State = "done"  # `unclear` has no entities, in a format that writes untouched tasks in the same way
    spans: Sequence[Span] = ()
    choice: str = ""  # the class
    user: str = ""  # the tool's name for the person
    updated: str = ""  # a time, which sorts as text
    is_confirmed: bool = True  # False where the format cannot say that a person looked at the text
    handed_out: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for start, end, label in self.spans:
            if not (0 <= start < end <= len(self.text) and label):
                fix = "Export the labels again, and do not edit the text."
                raise self.error(f"the span from {start} to {end} has no label, or lies outside its text. {fix}")
        spans = sorted({self._trimmed(span) for span in self.spans if self.text[span.start : span.end].strip()})
        for left, right in pairwise(spans):
            if right.start < left.end:
                both = " and ".join(f"{excerpt(self.text[start:end])} ({label})" for start, end, label in (left, right))
                raise self.error(f"the spans {both} overlap. A word can be in only one entity, so remove one.")
        object.__setattr__(self, "spans", spans)

    def _trimmed(self, span: Span) -> Span:
        marked = self.text[span.start : span.end]
        return Span(span.end - len(marked.lstrip()), span.start + len(marked.rstrip()), span.label)

    def error(self, message: str) -> InputError:
        return error_at(self.file, self.line, message)


def from_corpus(corpus: Corpus, kind: Kind, name: str) -> list[Annotation]:
    found = []
    for line, (text, label) in zip(corpus.lines, corpus.examples, strict=True):
        if not label:
            found.append(Annotation(name, line, text, "untouched"))
        elif kind != "ner":
            found.append(Annotation(name, line, text, choice=label))
        elif len(text.split()) != len(label.split()):
            raise error_at(name, line, "the words and the tags differ in number. Give each word one tag.")
        else:
            found.append(Annotation(name, line, text, spans=spans_of(spaced_places(text), label), is_confirmed=False))
    return found


def to_corpus(annotations: Iterable[Annotation], kind: Kind) -> Corpus:
    """One example for each text. Where several people labelled it, their majority decides."""
    corpus = Corpus()
    by_text: dict[str, list[Annotation]] = {}
    for annotation in annotations:
        if annotation.state in _LEFT_OUT:
            corpus.note(_LEFT_OUT[annotation.state], annotation.line)
        else:
            by_text.setdefault(annotation.text, []).append(annotation)
        if annotation.state == "unclear":
            corpus.note("sentences with no entity, which this export cannot tell from untouched ones", annotation.line)
    for text, answers in by_text.items():
        line, words = answers[0].line, model_text(text) if kind == "ner" else tidy(text)
        labels = [tags_for(words.split(), text, each.spans) if kind == "ner" else each.choice for each in answers]
        if (label := settle(kind, labels)) is None:
            corpus.note("texts on which the annotators tie, left out", line)
            continue
        if len(answers) > 1:
            corpus.note("texts with several annotators, read by majority vote", line)
        corpus.add(line, words, label)
    return corpus
