"""The kinds of task: an example's shape, its labels and its metric."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

Kind = Literal["ner", "classification"]
Scorer = Callable[[Sequence[str], Sequence[str]], float]  # (gold labels, predicted labels) -> higher is better


class Example(NamedTuple):
    """NFC text and its label. In NER both are joined by single spaces, one IOB2 tag a word.

    Parallel and unlabelled text has an empty label.
    """

    text: str
    label: str


class Tally(NamedTuple):
    """How one entity type or class fared."""

    correct: int
    predicted: int
    gold: int

    @property
    def f1(self) -> float:
        return 2 * self.correct / (self.predicted + self.gold) if self.correct else 0.0


@dataclass(frozen=True)
class Metric:
    name: str
    # What a label asserts, as (entity type or class, where) pairs.
    claims: Callable[[str], frozenset[tuple[str, Hashable]]]
    average: Callable[[Sequence[Tally]], float]

    def tally(self, gold: Iterable[str], predicted: Iterable[str]) -> dict[str, Tally]:
        correct: Counter[str] = Counter()
        guessed: Counter[str] = Counter()
        wanted: Counter[str] = Counter()
        for (truth, guess), times in Counter(zip(gold, predicted, strict=True)).items():
            true_claims = self.claims(truth)
            for name, _ in true_claims:
                wanted[name] += times
            for claim in self.claims(guess):
                guessed[claim[0]] += times
                correct[claim[0]] += times * (claim in true_claims)
        return {name: Tally(correct[name], guessed[name], wanted[name]) for name in sorted(wanted | guessed)}

    def score(self, gold: Iterable[str], predicted: Iterable[str]) -> float:
        return self.average(list(self.tally(gold, predicted).values()))


def entities(tags: str) -> list[tuple[str, int, int]]:
    """Each entity's type, first word and last word. As in seqeval, a stray I- tag begins an entity."""
    found: list[tuple[str, int, int]] = []
    for word, tag in enumerate(tags.split(" ")):
        if tag.startswith("I-") and found and found[-1][::2] == (tag[2:], word - 1):
            found[-1] = (tag[2:], found[-1][1], word)
        elif tag not in ("O", ""):
            found.append((tag[2:], word, word))
    return found


@lru_cache(maxsize=2**16)
def _entities(tags: str) -> frozenset[tuple[str, Hashable]]:
    return frozenset((name, (first, last)) for name, first, last in entities(tags))


def _class(label: str) -> frozenset[tuple[str, Hashable]]:
    return frozenset({(label, None)})


def _micro_f1(tallies: Sequence[Tally]) -> float:
    return Tally(*map(sum, zip((0, 0, 0), *tallies, strict=True))).f1


def _weighted_f1(tallies: Sequence[Tally]) -> float:
    return sum(tally.f1 * tally.gold for tally in tallies) / max(1, sum(tally.gold for tally in tallies))


METRICS: dict[Kind, Metric] = {
    "ner": Metric("entity F1", _entities, _micro_f1),
    "classification": Metric("weighted F1", _class, _weighted_f1),
}


def units(kind: Kind, value: str) -> list[str]:
    """Split a text or a label into the pieces that are labelled one to one: words in NER, else the whole."""
    return value.split(" ") if kind == "ner" else [value]


def label_counts(kind: Kind, examples: Iterable[Example]) -> dict[str, int]:
    return dict(sorted(Counter(label for example in examples for label in units(kind, example.label)).items()))
