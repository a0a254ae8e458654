"""Scoring a prediction, and what a model that has learnt nothing would score."""

import random
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from budgetxfer.tasks import METRICS, Kind, Tally, units

# A model has collapsed if it predicts labels other than its commonest one at most this often, relative to the test set.
COLLAPSE_SHARE = 0.02


class Score(NamedTuple):
    f1: float
    tallies: dict[str, Tally]
    collapsed: bool


class Gold:
    """One test set's labels."""

    def __init__(self, kind: Kind, labels: Sequence[str]) -> None:
        self.kind = kind
        self.metric = METRICS[kind]
        self.labels = labels
        self.counts = self._count(labels)
        self.is_scorable = any(map(self.metric.claims, labels))

    def score(self, predicted: Sequence[str]) -> Score:
        tallies = self.metric.tally(self.labels, predicted)
        favourite, times = self._count(predicted).most_common(1)[0]
        should_differ = self.counts.total() - self.counts[favourite]
        collapsed = should_differ > 0 and self.counts.total() - times <= COLLAPSE_SHARE * should_differ
        return Score(self.metric.average(list(tallies.values())), tallies, collapsed)

    @cached_property
    def guessing(self) -> float:
        """Every label equally likely: the expected counts for classes, and one seeded draw for tags."""
        choices = sorted(self.counts)
        if self.kind == "classification":
            expected = [Tally(gold, len(self.labels), gold * len(choices)) for gold in self.counts.values()]
            return self.metric.average(expected)
        draw = random.Random(0).choices
        return self.metric.score(self.labels, [" ".join(draw(choices, k=n)) for n in self._lengths])

    @cached_property
    def majority(self) -> float:
        """Always the test set's most common label."""
        commonest = self.counts.most_common(1)[0][0]
        return self.metric.score(self.labels, [" ".join([commonest] * n) for n in self._lengths])

    @property
    def _lengths(self) -> list[int]:
        return [len(units(self.kind, label)) for label in self.labels]

    def _count(self, labels: Sequence[str]) -> Counter[str]:
        return Counter(" ".join(labels).split(" ") if self.kind == "ner" else labels)
