"""Similarity between languages from unlabelled text alone: how much of a target's text a source also has."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import count
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csc_array

from budgetxfer.errors import InputError
from budgetxfer.selection.terms import count_terms

if TYPE_CHECKING:
    from pandas import DataFrame

NAME_WEIGHT = 4  # a capitalised word beside any other
PIECE = 5  # characters, counting a word's two edges

Profile = tuple[np.ndarray, np.ndarray]  # columns, and the weight in each


class Overlap:
    """The geometric mean of two shares. Words show shared names and topics; their pieces show related languages."""

    def __init__(self, texts: Mapping[str, Iterable[str]]) -> None:
        self._languages = list(texts)
        self._words, self._pieces = _View(), _View()
        self._profiles = [self._profile(sentences) for sentences in texts.values()]
        self._words.hold([words for words, _ in self._profiles])
        self._pieces.hold([pieces for _, pieces in self._profiles])

    def towards(self, target_text: Iterable[str]) -> dict[str, float]:
        return self._column(*self._profile(target_text))

    def matrix(self) -> dict[str, dict[str, float]]:
        return {code: self._column(*profile) for code, profile in zip(self._languages, self._profiles, strict=True)}

    def _profile(self, sentences: Iterable[str]) -> tuple[Profile, Profile]:
        words = {word: times for word, times in count_terms(sentences).items() if not word.isdigit()}
        pieces: Counter[str] = Counter()
        for word, times in words.items():
            for start in range(max(1, len(word) + 3 - PIECE)):
                pieces[f" {word} "[start : start + PIECE]] += times
        emphasis = [NAME_WEIGHT if word[0].isupper() else 1 for word in words]
        return self._words.profile(words, emphasis), self._pieces.profile(pieces, [1])

    def _column(self, words: Profile, pieces: Profile) -> dict[str, float]:
        values = np.sqrt(self._words.shares(words) * self._pieces.shares(pieces))
        # The last digits depend on the order of the text, and would break ties that belong to the language code.
        return {language: float(f"{value:.9g}") for language, value in zip(self._languages, values, strict=True)}


class _View:
    """The sources' weights for one kind of feature. A weight is ln(1 + count)."""

    def __init__(self) -> None:
        self._columns: dict[str, int] = defaultdict(count().__next__)

    def profile(self, counts: Mapping[str, int], emphasis: list[int]) -> Profile:
        columns = np.fromiter(map(self._columns.__getitem__, counts), np.int32, len(counts))
        return columns, np.log1p(list(counts.values())) * emphasis

    def hold(self, sources: list[Profile]) -> None:
        columns, weights = map(np.concatenate, zip(*sources, strict=True))
        rows = np.repeat(np.arange(len(sources)), [len(own) for own, _ in sources])
        self._weights = csc_array((weights, (rows, columns)), shape=(len(sources), len(self._columns)))

    def shares(self, target: Profile) -> np.ndarray:
        """For each source, the sum of min(its weight, the target's) over the sum of the target's."""
        columns, weights = target
        known = columns < self._weights.shape[1]
        common = self._weights[:, columns[known]]
        common.data = np.minimum(common.data, np.repeat(weights[known], np.diff(common.indptr)))
        return common.sum(axis=1) / (weights.sum() or 1)


def text_similarity(texts: Mapping[str, Iterable[str]]) -> "DataFrame":
    """From 0 to 1, how much of each target's text each source also has. Rows are sources and columns are targets.

    `texts` holds any unlabelled sentences of each language, in any script. They need not be translations.
    """
    from pandas import DataFrame

    composed = {
        language: [unicodedata.normalize("NFC", line) for line in ([lines] if isinstance(lines, str) else lines)]
        for language, lines in texts.items()
    }
    if not composed:
        raise InputError("text_similarity needs the text of at least one language.")
    matrix = Overlap(composed).matrix()
    for language, column in matrix.items():
        if not column[language]:
            raise InputError(f"The text of '{language}' has no words. Add some, or leave that language out.")
    return DataFrame(matrix)
