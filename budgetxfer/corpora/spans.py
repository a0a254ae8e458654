"""Entities as stretches of characters, and the same entities as one tag a word."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from budgetxfer.tasks import entities
from budgetxfer.words import Place, squeezed, word_places


class Span(NamedTuple):
    start: int  # in code points
    end: int
    label: str


def model_text(text: str, places: Iterable[Place] | None = None) -> str:
    """The words of running text, in the shape of an NER `Example.text`."""
    words = (text[start:end] for start, end in (word_places(text) if places is None else places))
    return unicodedata.normalize("NFC", " ".join(words))


def tags_for(words: Sequence[str], text: str, spans: Iterable[Span]) -> str:
    """`text` has the same letters as `words`, however it is spaced. A span grows to whole words.

    Where two spans share a word, the first keeps it.
    """
    starts = list(accumulate((len(squeezed(word)) for word in words), initial=0))
    tags, free = ["O"] * len(words), 0
    for span in sorted(spans):
        first = max(free, bisect_right(starts, len(squeezed(text[: span.start]))) - 1)
        free = max(free, bisect_left(starts, len(squeezed(text[: span.end]))))
        for word in range(first, free):
            tags[word] = f"{'B' if word == first else 'I'}-{span.label}"
    return " ".join(tags)


def spans_of(places: Sequence[Place], tags: str) -> list[Span]:
    return [Span(places[first][0], places[last][1], label) for label, first, last in entities(tags)]
