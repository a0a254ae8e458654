"""Where a campaign stands. The terminal, `--json`, the page and the model card all show this one record."""

from collections.abc import Sequence
from typing import Any

from budgetxfer.analysis.uncertainty import Estimate
from budgetxfer.annotation.campaign.merging import Agreement
from budgetxfer.annotation.campaign.records import Sentence
from budgetxfer.artifacts.records import Record
from budgetxfer.selection.prices import Unit
from budgetxfer.tasks import Kind


class LabelScore(Record):
    label: str
    f1: Estimate
    count: int


class CurvePoint(Record):
    words: int
    f1: Estimate


class Query(Record):
    """A sentence for someone to look at again."""

    sentence: Sentence
    why: str
    answers: dict[str, str]  # each person's label, and the model's
    summary: str  # where they differ


class Share(Record):
    batch: int
    annotator: str
    sentences: int
    back: int
    files: Sequence[str]


class Status(Record):
    state: str  # the fingerprint of the files that it is true of
    name: str
    kind: Kind
    unit: Unit
    budget: float
    spent: float
    money_spent: float | None  # also for a budget in words or sentences, if it has a price
    trained_sentences: int
    trained_words: int
    tested_sentences: int
    has_own_test: bool
    model: str | None  # the key of its training
    f1: Estimate | None
    by_label: list[LabelScore]
    curve: list[CurvePoint]
    gain_from_batch: Estimate | None
    gain_from_budget: Estimate | None
    shares: list[Share]
    agreement: list[Agreement]
    ties: list[Query]
    doubts: list[Query]
    review: str | None  # the sheet that has the ties and the doubts
    next_step: str
    notes: list[str]
    batch: Sequence[str] = ()  # the files that this run handed out; never stored

    def summary(self) -> dict[str, Any]:
        def spread(name: str, estimate: Estimate | None) -> dict[str, float | None]:
            return dict(zip((name, f"{name}_low", f"{name}_high"), estimate or (None,) * 3, strict=True))

        amount = float if self.unit == "money" else int
        return {
            "spent": amount(self.spent),
            "budget": amount(self.budget),
            "unit": self.unit,
            **spread("f1", self.f1),
            **spread("expected_gain", self.gain_from_batch),
            **spread("gain_from_budget", self.gain_from_budget),
            "by_label": {row.label: spread("f1", row.f1) | {"count": row.count} for row in self.by_label},
            "curve": [{"words": point.words} | spread("f1", point.f1) for point in self.curve],
            "trained_sentences": self.trained_sentences,
            "tested_sentences": self.tested_sentences,
            "agreement": [pair.model_dump() for pair in self.agreement],
            "ties": len(self.ties),
            "review": self.review,
            "batch": list(self.batch),
            "notes": [self.next_step, *self.notes],
        }
