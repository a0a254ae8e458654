"""Similarity between languages from unlabelled text alone."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pandas import DataFrame


class Overlap:
    def __init__(self, texts: Mapping[str, Iterable[str]]) -> None:
        self._words = {language: _words(sentences) for language, sentences in texts.items()}

    def towards(self, target_text: Iterable[str]) -> dict[str, float]:
        return self._column(_words(target_text))

    def matrix(self) -> dict[str, dict[str, float]]:
        return {target: self._column(words) for target, words in self._words.items()}

    def _column(self, wanted: set[str]) -> dict[str, float]:
        return {source: 2 * len(words & wanted) / (len(words) + len(wanted)) for source, words in self._words.items()}


def _words(sentences: Iterable[str]) -> set[str]:
    return set(" ".join(sentences).split())


def text_similarity(texts: Mapping[str, Iterable[str]]) -> "DataFrame":
    """How much of their vocabulary each pair of languages shares. Rows are sources and columns are targets."""
    from pandas import DataFrame

    return DataFrame(Overlap(texts).matrix())
