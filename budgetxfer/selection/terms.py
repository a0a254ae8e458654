"""Counts the terms of a text, and indexes which sentences hold them."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import count

import numpy as np
from scipy.sparse import csr_array

from budgetxfer.words import terms


def count_terms(texts: Iterable[str], split: Callable[[str], list[str]] = terms) -> Counter[str]:
    counts: Counter[str] = Counter()
    for chunk, times in Counter(" ".join(texts).split()).items():
        for term in split(chunk):
            counts[term] += times
    return counts


class TermIndex:
    """Which terms each sentence holds. Each distinct chunk of text is split only once."""

    def __init__(self, texts: Iterable[str], split: Callable[[str], list[str]]) -> None:
        self.split = split
        chunks_of_sentences, chunks = _incidence(map(str.split, texts))
        terms_of_chunks, self.columns = _incidence(map(split, chunks))
        self.lengths = chunks_of_sentences @ np.maximum(1, np.diff(terms_of_chunks.indptr))
        self.holds = chunks_of_sentences @ terms_of_chunks


def _incidence(groups: Iterable[list[str]]) -> tuple[csr_array, dict[str, int]]:
    """A row for each group and a column for each distinct member."""
    columns: dict[str, int] = defaultdict(count().__next__)
    members, ends = array("i"), array("i", [0])
    for group in groups:
        members.extend(map(columns.__getitem__, group))
        ends.append(len(members))
    matrix = csr_array((np.ones(len(members), bool), members, ends), shape=(len(ends) - 1, len(columns)))
    return matrix, dict(columns)
