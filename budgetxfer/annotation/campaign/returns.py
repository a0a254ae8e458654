"""Reads what came back, and finds whose answer to which sentence each part of it is."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, takewhile
from typing import NamedTuple

from budgetxfer.analysis.wording import count
from budgetxfer.annotation.campaign.config import Campaign
from budgetxfer.annotation.campaign.folder import File
from budgetxfer.annotation.campaign.records import Batch, Sent
from budgetxfer.corpora.annotations import Annotation
from budgetxfer.corpora.corpus import label_name
from budgetxfer.corpora.readers import read_annotations
from budgetxfer.corpora.sheets import LONGEST_CELL
from budgetxfer.corpora.spans import tags_for
from budgetxfer.errors import unknown
from budgetxfer.files.text import excerpt
from budgetxfer.words import squeezed

_UNLIKELY = 0.001
_NOTES = {
    "unfinished": "{file} has {some} in which only some words have a label. They count as not done.",
    "unclear": (
        "{file} has {some} with no entity, which this export cannot tell from untouched ones. They count as not done, "
        "so the F1 may be a little too high. Return Label Studio's JSON export, or the sheet, to count them."
    ),
}


class Answer(NamedTuple):
    share: str  # the name on the file that was handed out, or empty if nothing tells it
    user: str  # tells apart several people who answered one share
    label: str
    updated: str
    file: str


@dataclass
class Returns:
    answers: dict[str, list[Answer]] = field(default_factory=lambda: defaultdict(list))  # by sentence id
    skipped: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)


def read_returns(files: Sequence[File], campaign: Campaign, batches: Sequence[Batch]) -> Returns:
    reader, returns = _Reader(campaign, batches), Returns()
    for file in files:
        if not file.data.strip():
            returns.notes.append(f"{file.name} is empty, so it was passed over.")
            continue
        annotations = read_annotations(file.data, file.name, campaign.task, campaign.labels)
        for _, part in groupby(annotations, lambda annotation: annotation.file):  # a zip has several
            reader.add(returns, list(part))
    return returns


def campaign_label(annotation: Annotation, words: Sequence[str], campaign: Campaign) -> str:
    """The annotation as the campaign's model writes it. `words` are the sentence's, in NER."""
    known = {label_name(campaign.task, name): name for name in campaign.types}
    for label in [span.label for span in annotation.spans] if campaign.task == "ner" else [annotation.choice]:
        if label not in known:
            fix = "Correct it, or add it to the campaign's labels."
            raise annotation.error(f"{unknown('label', excerpt(label)[1:-1], campaign.labels)} {fix}")
    if campaign.task != "ner":
        return known[annotation.choice]
    return tags_for(words, annotation.text, (span._replace(label=known[span.label]) for span in annotation.spans))


class _Reader:
    def __init__(self, campaign: Campaign, batches: Sequence[Batch]) -> None:
        self.campaign, self.names = campaign, {campaign.name, *(batch.campaign for batch in batches)}
        self.by_id = {each.id: each for batch in batches for each in batch.sentences}
        self.by_text = {squeezed(each.text): each for each in self.by_id.values()}
        self.annotators = sorted({name for each in self.by_id.values() for name in each.annotators})

    def add(self, returns: Returns, annotations: list[Annotation]) -> None:
        """`annotations` are those of one file."""
        file, sentences = annotations[0].file, list(map(self._sentence, annotations))
        annotations = _without_untouched_end(annotations)
        owner, repeats = self._owner(file, sentences), Counter[str]()
        for annotation, sent in zip(annotations, sentences, strict=True):
            if annotation.state == "skipped":
                returns.skipped.add(sent.id)
            if annotation.state != "done":
                continue
            named = annotation.handed_out.get("assigned_to")
            share = named or owner or (sent.annotators[0] if len(sent.annotators) == 1 else "")
            # A format with no names repeats a sentence for each person.
            repeats[sent.id] += 1
            user = annotation.user or ("" if named or repeats[sent.id] == 1 else f"#{repeats[sent.id]}")
            label = campaign_label(annotation, sent.for_model(self.campaign.task).split(" "), self.campaign)
            returns.answers[sent.id].append(Answer(share, user, label, annotation.updated, file))
        returns.notes += _notes(file, Counter(annotation.state for annotation in annotations))

    def _sentence(self, annotation: Annotation) -> Sent:
        name, sent_id = (annotation.handed_out.get(key) for key in ("campaign", "sentence_id"))
        text = squeezed(annotation.text)
        if name and name not in self.names:
            problem = f"this file is from the campaign {excerpt(name)}, not '{self.campaign.name}'"
            raise annotation.error(f"{problem}. Move it to that campaign's returned/ folder.")
        if sent := self.by_id.get(sent_id or ""):
            if text not in (squeezed(sent.text), squeezed(sent.text[:LONGEST_CELL])):
                at = next((at for at, (a, b) in enumerate(zip(text, squeezed(sent.text), strict=False)) if a != b), 0)
                problem = f"the text of {sent.id} was edited, near {excerpt(text[max(0, at - 10) :], 30)}"
                raise annotation.error(f"{problem}. Put it back as it was sent: {excerpt(sent.text, 300)}.")
            return sent
        if sent := self.by_text.get(text):
            return sent
        raise annotation.error(
            f"{excerpt(annotation.text)} was edited or never sent. Put the text back as it was. If the file has "
            "other labels of yours, move it out of returned/ and list it under 'labelled'."
        )

    def _owner(self, file: str, sentences: Sequence[Sent]) -> str:
        """The annotator whom the file's name or its sentences point to, if they point to just one."""
        named = [
            name
            for name in self.annotators
            if re.search(rf"(?<![^\W\d_]){re.escape(name)}(?![^\W_])", file.partition("/")[2], re.IGNORECASE)
        ]
        holders = [name for name in self.annotators if all(name in sent.annotators for sent in sentences)]
        return next((found[0] for found in (holders, named) if len(found) == 1), "")


def _without_untouched_end(annotations: list[Annotation]) -> list[Annotation]:
    """Some formats write an untouched text as one with no entities. Too many in a row at the end give them away."""
    bare = len(list(takewhile(lambda each: not each.is_confirmed and not each.spans, reversed(annotations))))
    before = annotations[: len(annotations) - bare]
    rate = (sum(not each.spans for each in before) + 1) / (len(before) + 2)
    if before and bare * math.log(rate) > math.log(_UNLIKELY):
        return annotations
    end = (replace(each, state="unclear") if each.state == "done" else each for each in annotations[len(before) :])
    return [*before, *end]


def _notes(file: str, states: Counter[str]) -> Iterator[str]:
    if set(states) == {"untouched"}:
        yield f"{file} has no labels yet. Suggestions count only after a person submits them."
    for state in _NOTES.keys() & states.keys():
        yield _NOTES[state].format(file=file, some=count(states[state], "sentence"))
