"""The source languages' sentences. Labels never reach this far, so no selection can depend on one."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from budgetxfer.selection.coverage import index_for
from budgetxfer.selection.sampling import shuffled
from budgetxfer.selection.terms import TermIndex
from budgetxfer.tasks import Kind
from budgetxfer.words import duplicate_key, squeezed


class Sources:
    """One long table of every language's sentences, and the work on it that all targets and seeds share."""

    def __init__(self, kind: Kind, texts: Mapping[str, Sequence[str]]) -> None:
        self.kind = kind
        self.texts = dict(sorted(texts.items()))
        self.codes = list(self.texts)
        sizes = np.array([len(own) for own in self.texts.values()], int)
        self.starts = sizes.cumsum() - sizes  # each language's first position in the table
        self.language_ids = np.arange(len(sizes), dtype=np.int32).repeat(sizes)
        self.sentences = list(chain(*self.texts.values()))
        self.words = np.array([len(text.split()) for text in self.sentences], np.int32)
        self._orders: dict[int, list[np.ndarray]] = {}

    @cached_property
    def index(self) -> TermIndex:
        return index_for(self.kind, self.sentences)

    @cached_property
    def text_ids(self) -> np.ndarray:
        """Equal texts have the same number."""
        first: dict[str, int] = {}
        return np.array([first.setdefault(text, position) for position, text in enumerate(self.sentences)], np.int32)

    @cached_property
    def _duplicate_keys(self) -> list[str]:
        return list(map(duplicate_key, self.sentences))

    def outside(self, test_text: Collection[str]) -> np.ndarray:
        """Which sentences are no copy of a test sentence."""
        tested = _keys(test_text)
        return np.array([key not in tested for key in self._duplicate_keys], bool)

    def of_language(self, code: str) -> np.ndarray:
        return self.language_ids == (self.codes.index(code) if code in self.texts else -1)

    def shuffled(self, seed: int, allowed: np.ndarray | None = None) -> np.ndarray:
        """Positions in the seed's order. The languages take turns, so that any prefix is spread over all of them."""
        if seed not in self._orders:
            self._orders[seed] = [
                np.array(shuffled(self.texts[code], code, seed), np.int32) + np.int32(start)
                for code, start in zip(self.codes, self.starts, strict=True)
            ]
        orders = [order if allowed is None else order[allowed[order]] for order in self._orders[seed]]
        if not orders:
            return np.empty(0, np.int32)
        turns = np.concatenate([np.arange(len(order)) for order in orders])
        return np.concatenate(orders)[np.argsort(turns, kind="stable")]

    def first_copies(self, positions: np.ndarray) -> np.ndarray:
        """Where in `positions` each distinct text first stands, in order."""
        return np.sort(np.unique(self.text_ids[positions], return_index=True)[1])


def without_copies(texts: Sequence[str], others: Collection[str]) -> list[str]:
    """The texts that are no copy of one of `others`, however their words are spaced."""
    if not others:
        return list(texts)
    exact, keys = set(map(squeezed, others)), _keys(others)
    return [text for text in texts if squeezed(text) not in exact and duplicate_key(text) not in keys]


def _keys(texts: Collection[str]) -> set[str]:
    return set(map(duplicate_key, texts)) - {""}
