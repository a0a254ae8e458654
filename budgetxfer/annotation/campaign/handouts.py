"""The files that people label: each annotator's share of a batch, and the review sheet."""

import json
from collections.abc import Iterator, Mapping, Sequence

from budgetxfer.annotation.campaign.config import REVIEWER, Campaign
from budgetxfer.annotation.campaign.folder import BATCHES, REVIEWS, Folder
from budgetxfer.annotation.campaign.records import Batch, Sentence
from budgetxfer.annotation.campaign.status import Query
from budgetxfer.artifacts import keys
from budgetxfer.corpora import label_studio
from budgetxfer.corpora.sheets import write_sheet
from budgetxfer.corpora.spans import Span, spans_of
from budgetxfer.modeling.outcome import TrainedModel
from budgetxfer.tasks import units
from budgetxfer.words import word_places


def batch_files(batch: Batch) -> dict[str, tuple[str, str]]:
    """Each annotator's task file and sheet."""
    names = sorted({name for sentence in batch.sentences for name in sentence.annotators})
    return {
        name: (f"{BATCHES}{batch.number:03}/{name}.json", f"{BATCHES}{batch.number:03}/{name}.xlsx") for name in names
    }


def hand_out(folder: Folder, campaign: Campaign, batch: Batch, model: TrainedModel | None) -> None:
    """Never replaces a file, since someone may be working in it."""
    picks = [each for each in batch.sentences if each.role == "train"]
    guesses = model.predict([each.for_model(batch.kind) for each in picks]) if model else []
    suggestions = {each.id: _suggestion(each, guess, campaign) for each, guess in zip(picks, guesses, strict=False)}
    for name, (task_file, sheet) in batch_files(batch).items():
        share, beside = [each for each in batch.sentences if name in each.annotators], _beside(name, batch.campaign)
        tasks = [
            label_studio.task(
                {"text": each.text, "sentence_id": each.id, **_row_id(each), **beside}, suggestions.get(each.id)
            )
            for each in share
        ]
        folder.store.write(task_file, json.dumps(tasks, ensure_ascii=False, indent=1).encode())
        rows = [row | beside for each in share for row in _rows(each, campaign)]
        folder.store.write(sheet, write_sheet(batch.kind, list(campaign.types), rows))


def write_review(folder: Folder, campaign: Campaign, queries: Sequence[Query]) -> str | None:
    """A new sheet only if the questions are new, since someone may be working in the last one."""
    if not queries:
        return None
    asked = keys.fingerprint(sorted((query.sentence.id, query.answers) for query in queries))[:8]
    sheets = [key for key in folder.store.keys(REVIEWS) if key.removeprefix(REVIEWS).partition("-")[0].isdecimal()]
    if same := [key for key in sheets if key.endswith(f"-{asked}.xlsx")]:
        return same[0]
    number = 1 + max((int(key.removeprefix(REVIEWS).partition("-")[0]) for key in sheets), default=0)
    beside = _beside(f"{REVIEWER} {number}", campaign.name)
    rows = [
        row | _answers_at(query.answers, unit, campaign) | {"why": "" if unit else query.why} | beside
        for query in queries
        for unit, row in enumerate(_rows(query.sentence, campaign))
    ]
    folder.store.write(
        key := f"{REVIEWS}{number:03}-{asked}.xlsx", write_sheet(campaign.task, list(campaign.types), rows)
    )
    return key


def _beside(annotator: str, campaign: str) -> dict[str, str]:
    return {"assigned_to": annotator, "campaign": campaign}


def _row_id(sentence: Sentence) -> dict[str, str]:
    return {"row_id": sentence.row_id} if sentence.row_id else {}


def _suggestion(sentence: Sentence, guess: str, campaign: Campaign) -> list[Span] | str:
    if campaign.task != "ner":
        return guess
    return [span._replace(label=campaign.types[span.label]) for span in spans_of(word_places(sentence.text), guess)]


def _rows(sentence: Sentence, campaign: Campaign) -> Iterator[dict[str, str]]:
    if campaign.task != "ner":
        yield {"sentence_id": sentence.id, "text": sentence.text, "label": ""}
        return
    for start, end in word_places(sentence.text):
        yield {"sentence_id": sentence.id, "word": sentence.text[start:end], "label": ""}


def _answers_at(answers: Mapping[str, str], unit: int, campaign: Campaign) -> dict[str, str]:
    """What nobody disputes is filled in, so that settling one word does not erase the sentence's other entities."""
    labels = {person: units(campaign.task, label)[unit] for person, label in answers.items()}
    if len(distinct := set(labels.values())) == 1:
        return {"label": distinct.pop(), "answers": ""}
    return {"label": "", "answers": "; ".join(f"{person}: {label}" for person, label in labels.items())}
