"""Similarity between languages from unlabelled text alone: how much of a target's text a source also has.

A longer text holds more of any target's words, yet a budget buys the same amount of any source. So each text is cut
into samples of one size, and the similarity is the mean over the pairs of samples.
"""

import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import chain, count, islice
from statistics import median_low
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csc_array

from budgetxfer.errors import InputError
from budgetxfer.selection.candidates import Matrix
from budgetxfer.selection.sampling import shuffled
from budgetxfer.words import terms

if TYPE_CHECKING:
    from pandas import DataFrame

NAME_WEIGHT = 4  # a capitalised word beside any other
PIECE = 5  # characters, counting a word's two edges
SMALL_SAMPLE, LARGEST_SAMPLE = 5_000, 50_000  # words
MOST_WORDS, MOST_SAMPLES = 200_000, 10  # that are read of one text

Profile = tuple[np.ndarray, np.ndarray]  # columns, and the weight in each


class Overlap:
    def __init__(self, texts: Mapping[str, Iterable[str]]) -> None:
        self.words = {language: _words(sentences) for language, sentences in texts.items()}
        self._samples = cache(lambda size: _Samples(self.words, size))

    def matrix(self) -> Matrix:
        return self._samples(_sample_size(self.words)).matrix

    def towards(self, target: str, target_text: Iterable[str]) -> Matrix:
        """The matrix with a column for this text of the target, in place of any that the sources have."""
        words = _words(target_text)
        samples = self._samples(_sample_size(self.words | {target: words}))
        return {**samples.matrix, target: samples.column(words) | {target: 1.0}}


class _Samples:
    """The geometric mean of two shares. Words show shared names and topics; their pieces show related languages."""

    def __init__(self, words: Mapping[str, list[str]], size: int) -> None:
        self._size = size
        self._words, self._pieces = _View(), _View()
        self._profiles = {language: self._profile_samples(own) for language, own in words.items()}
        samples = list(chain(*self._profiles.values()))
        self._words.hold([words for words, _ in samples])
        self._pieces.hold([pieces for _, pieces in samples])
        self.matrix = {language: self._column(own) | {language: 1.0} for language, own in self._profiles.items()}

    def column(self, target_words: list[str]) -> dict[str, float]:
        return self._column(self._profile_samples(target_words))

    def _profile_samples(self, words: list[str]) -> list[tuple[Profile, Profile]]:
        return [self._profile(sample) for sample in _samples(words, self._size)]

    def _profile(self, sample: list[str]) -> tuple[Profile, Profile]:
        words = Counter(sample)
        pieces: Counter[str] = Counter()
        for word, times in words.items():
            for start in range(max(1, len(word) + 3 - PIECE)):
                pieces[f" {word} "[start : start + PIECE]] += times
        emphasis = [NAME_WEIGHT if word[0].isupper() else 1 for word in words]
        return self._words.profile(words, emphasis), self._pieces.profile(pieces, [1])

    def _column(self, target: list[tuple[Profile, Profile]]) -> dict[str, float]:
        word_shares = np.mean([self._words.shares(words) for words, _ in target], axis=0)
        piece_shares = np.mean([self._pieces.shares(pieces) for _, pieces in target], axis=0)
        column, start = {}, 0
        for language, samples in self._profiles.items():
            own = slice(start, start + len(samples))
            start = own.stop
            value = math.sqrt(word_shares[own].mean() * piece_shares[own].mean())
            # The last digits depend on the order of the sums, and would break ties that belong to the language code.
            column[language] = float(f"{value:.9g}")
        return column


def _words(sentences: Iterable[str]) -> list[str]:
    """The words of the distinct sentences, in a random order of sentences that ignores the order of the file."""
    distinct = list(set(sentences))
    split = cache(lambda chunk: [term for term in terms(chunk) if not term.isdigit()])
    chunks = chain.from_iterable(distinct[row].split() for row in shuffled(distinct, language="", seed=0))
    return list(islice(chain.from_iterable(map(split, chunks)), MOST_WORDS))


def _sample_size(words: Mapping[str, list[str]]) -> int:
    """That of the shortest text, unless it is a scrap that would leave too little of the others to compare."""
    sizes = [len(own) for own in words.values() if own] or [1]
    scrap = min(SMALL_SAMPLE, median_low(sizes) // 10)
    return min(LARGEST_SAMPLE, max(min(sizes), scrap))


def _samples(words: list[str], size: int) -> list[list[str]]:
    """Evenly spaced runs of `size` words. They overlap as much as it takes to reach both ends of the text."""
    number = min(MOST_SAMPLES, max(1, math.ceil(len(words) / size)))
    starts = np.linspace(0, max(0, len(words) - size), number, dtype=int)
    return [words[start : start + size] for start in starts]


class _View:
    """The sources' weights for one kind of feature. A weight is ln(1 + count)."""

    def __init__(self) -> None:
        self._columns: dict[str, int] = defaultdict(count().__next__)

    def profile(self, counts: Mapping[str, int], emphasis: list[int]) -> Profile:
        columns = np.fromiter(map(self._columns.__getitem__, counts), np.int32, len(counts))
        return columns, np.log1p(list(counts.values())) * emphasis

    def hold(self, samples: list[Profile]) -> None:
        columns, weights = map(np.concatenate, zip(*samples, strict=True))
        rows = np.repeat(np.arange(len(samples)), [len(own) for own, _ in samples])
        self._weights = csc_array((weights, (rows, columns)), shape=(len(samples), len(self._columns)))

    def shares(self, target: Profile) -> np.ndarray:
        """For each sample of a source, the sum of min(its weight, the target's) over the sum of the target's."""
        columns, weights = target
        known = columns < self._weights.shape[1]
        common = self._weights[:, columns[known]]
        common.data = np.minimum(common.data, np.repeat(weights[known], np.diff(common.indptr)))
        return common.sum(axis=1) / (weights.sum() or 1)


def text_similarity(texts: Mapping[str, Iterable[str]]) -> "DataFrame":
    """From 0 to 1, how much of each target's text each source also has. Rows are sources and columns are targets.

    `texts` holds any unlabelled sentences of each language, in any script and any amount. They need not be
    translations.
    """
    from pandas import DataFrame

    composed = {
        language: [unicodedata.normalize("NFC", line) for line in ([lines] if isinstance(lines, str) else lines)]
        for language, lines in texts.items()
    }
    if not composed:
        raise InputError("text_similarity needs the text of at least one language.")
    overlap = Overlap(composed)
    if empty := [language for language, words in overlap.words.items() if not words]:
        raise InputError(f"The text of '{empty[0]}' has no words. Add some, or leave that language out.")
    return DataFrame(overlap.matrix())
