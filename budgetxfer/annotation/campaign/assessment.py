"""Scores the model, draws the learning curve, and finds what needs a second look."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from budgetxfer.analysis.uncertainty import Bootstrap, forecast
from budgetxfer.analysis.wording import count, series
from budgetxfer.annotation.campaign import batches
from budgetxfer.annotation.campaign.folder import RETURNED
from budgetxfer.annotation.campaign.handouts import batch_files
from budgetxfer.annotation.campaign.records import Batch, Point, Sent, Sentence
from budgetxfer.annotation.campaign.rounds import Round
from budgetxfer.annotation.campaign.status import CurvePoint, LabelScore, Query, Share
from budgetxfer.artifacts import keys
from budgetxfer.modeling.decoding import best_labels, chances
from budgetxfer.modeling.outcome import TrainedModel
from budgetxfer.tasks import METRICS, Kind, units

FEWEST_TESTED = 10  # sentences
MOST_DOUBTS = 10
DOUBTED_BELOW = 0.9  # the model's probability for a label that it was trained on


def text_key(text: str) -> str:
    return keys.sha256(text.encode())[:16]


def scores(this: Round, point: Point | None, earlier: Sequence[Point], sent: Sequence[Batch]) -> dict[str, Any]:
    """The fields of the status that rest on the test set."""
    kind, gold = this.campaign.task, [each.example.label for each in this.test]
    if point is None or len(gold) < FEWEST_TESTED or not any(map(METRICS[kind].claims, gold)):
        return {"f1": None, "by_label": [], "curve": [], "gain_from_batch": None, "gain_from_budget": None}
    # Corrected labels give a second model of the same size, which replaces the first.
    by_words = {each.words: each for each in sorted(earlier, key=lambda each: each.made) if each.setup == point.setup}
    points = [*(by_words[words] for words in sorted(by_words) if words < point.words), point]
    tested = [text_key(each.example.text) for each in this.test]
    curve = {
        each.words: Bootstrap(kind, gold, [each.predictions[key] for key in tested])
        for each in points
        if all(key in each.predictions for key in tested)
    }
    now, trained = curve[point.words], {words: score for words, score in curve.items() if words}
    next_words, all_words = _words_to_come(this, sent)
    return {
        "f1": now.f1,
        "by_label": [
            LabelScore(label=name, f1=f1, count=now.tallies[name].gold) for name, f1 in now.by_label().items()
        ],
        "curve": [CurvePoint(words=words, f1=score.f1) for words, score in curve.items()],
        "gain_from_batch": forecast(list(trained), list(trained.values()), next_words),
        "gain_from_budget": forecast(list(trained), list(trained.values()), all_words) if all_words else None,
    }


def _words_to_come(this: Round, sent: Sequence[Batch]) -> tuple[float, float]:
    """The training words of the next batch to come back, and those of all that is out or still to be sent."""
    campaign, share = this.campaign, batches.picked_share(this.campaign)
    out = [each for batch in sent for each in _waiting(this, batch) if each.role == "train"]
    out_words = sum(each.words for each in out)
    left = (
        0
        if batches.is_spent(campaign, sent, this.length)
        else batches.budget_left(campaign, sent).in_words(this.length)
    )
    unsent = (this.unsent - (len(this.new_batch.sentences) if this.new_batch else 0)) * this.length
    return out_words or share * batches.full_batch(campaign).in_words(this.length), out_words + share * min(
        left, unsent
    )


def _waiting(this: Round, batch: Batch) -> list[Sent]:
    skipped = set(this.skipped)
    return [each for each in batch.sentences if each.id not in this.verdicts and each.id not in skipped]


def shares(this: Round, sent: Sequence[Batch]) -> Iterator[Share]:
    for batch in sent:
        waiting = {each.id for each in _waiting(this, batch)}
        for name, files in batch_files(batch).items():
            own = [each for each in batch.sentences if name in each.annotators]
            # Of a sentence that several people got, only this annotator's own answer counts here.
            back = sum(
                each.id not in waiting
                and (
                    len(each.annotators) == 1 or each.id not in this.verdicts or name in this.verdicts[each.id].answers
                )
                for each in own
            )
            yield Share(batch=batch.number, annotator=name, sentences=len(own), back=back, files=files)


def next_step(this: Round, sent: Sequence[Batch]) -> str:
    if sent and (waiting := _waiting(this, sent[-1])):
        last, people = sent[-1], series(sorted({name for each in waiting for name in each.annotators}))
        if len(waiting) == len(last.sentences):
            return (
                f"Give batch {last.number} to {people}. Put what comes back in {RETURNED} and run the campaign again."
            )
        return (
            f"Batch {last.number} is waiting for {count(len(waiting), 'sentence')} from {people}. "
            "To go on without them, run the campaign with --next."
        )
    if batches.is_spent(this.campaign, sent, this.length):
        return "The budget is spent. To go on, raise it in campaign.yaml."
    if not this.unsent:
        return "All the text has been used. To go on, add more text."
    return "No sentence that is left fits in the budget and the batch. To go on, raise them in campaign.yaml."


def ties(this: Round, sent: Sequence[Batch]) -> Iterator[Query]:
    for sentence in (each for batch in sent for each in batch.sentences):
        if (verdict := this.verdicts.get(sentence.id)) and verdict.label is None:
            yield _query(this.campaign.task, sentence, "The answers tie", verdict.answers)


def doubts(this: Round, model: TrainedModel) -> list[Query]:
    """The bought labels that the model finds least likely even after training on them.

    The test sample is never questioned: correcting only what the model disputes would raise its score.
    """
    bought = [each for each in this.train if each.sentence.id and not this.verdicts[each.sentence.id].is_reviewed]
    ranked = []
    for each, rows in zip(bought, model.scores([each.example.text for each in bought]), strict=True):
        given = units(model.kind, each.example.label)
        likely = chances(rows, model.labels, given)
        unit = int(likely.argmin())
        ranked.append((float(likely[unit]), each.sentence.id, each, rows, unit))
    found = []
    for chance, _, each, rows, unit in sorted(ranked, key=lambda entry: entry[:2])[:MOST_DOUBTS]:
        if chance < DOUBTED_BELOW:
            rows[unit, model.labels.index(units(model.kind, each.example.label)[unit])] = -1e9
            answers = {"label": each.example.label, "next best": best_labels([rows], model.labels)[0]}
            found.append(
                _query(model.kind, each.sentence, f"The model is only {chance:.0%} sure of the label", answers)
            )
    return found


def _query(kind: Kind, sentence: Sentence, why: str, answers: Mapping[str, str]) -> Query:
    words = sentence.for_model(kind).split(" ") if kind == "ner" else [""]
    labels = {person: units(kind, label) for person, label in answers.items()}
    disputed = [at for at in range(len(words)) if len({its[at] for its in labels.values()}) > 1]
    views = "; ".join(f"{person}: {' '.join(its[at] for at in disputed)}" for person, its in labels.items())
    summary = f"{' '.join(words[at] for at in disputed)} ({views})" if kind == "ner" else views
    return Query(sentence=sentence, why=why, answers=dict(answers), summary=summary)
