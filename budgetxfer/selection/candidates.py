"""The table that every strategy picks from, and the budget's account as rows are picked."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Self

import numpy as np

from budgetxfer.errors import InputError
from budgetxfer.selection.coverage import Coverage
from budgetxfer.selection.prices import LARGEST_AMOUNT, UNPRICED, Price, Unit
from budgetxfer.selection.sources import Sources

Matrix = Mapping[str, Mapping[str, float]]  # target -> source -> similarity
Rows = Sequence[int] | np.ndarray


class Candidates:
    """A row for each sentence that may be picked, in the seed's random order.

    A study is the case with no prices. Costs are whole numbers: 1 a sentence, its words, or millionths of money.
    """

    def __init__(
        self,
        sources: Sources,
        positions: np.ndarray,
        target: str,
        unit: Unit = "sentences",
        prices: Mapping[str, Price] | None = None,
        labelled: Sequence[str] = (),
    ) -> None:
        self.sources, self.positions, self.target, self.unit = sources, positions, target, unit
        self.labelled = labelled  # sentences that have labels already, and are no candidates
        self.codes = sources.codes
        self.language_ids, self.words = sources.language_ids[positions], sources.words[positions]
        self.rows_by_language = [np.flatnonzero(self.language_ids == number) for number in range(len(self.codes))]

        offers = [(prices or {}).get(code, UNPRICED) for code in self.codes]
        charges = np.array([price.charges(unit) for price in offers], float).reshape(-1, 3)
        per_sentence, per_word, self.setups = charges.T
        self.costs = per_sentence[self.language_ids] + per_word[self.language_ids] * self.words
        self.has_unit_costs = bool((self.costs == 1).all() and not self.setups.any())

        # A language's cap counts its sentences or its words.
        counts_words = np.array([price.caps_words for price in offers], bool)
        self.cap_use = np.where(counts_words[self.language_ids], self.words, 1)
        self.sizes = np.bincount(self.language_ids, self.cap_use, len(offers))
        self.caps = np.minimum(self.sizes, [LARGEST_AMOUNT if price.cap is None else price.cap for price in offers])
        # These cost nothing and have no cap, so a plan can have them whole.
        charged = np.bincount(self.language_ids, self.costs, len(offers)) + self.setups
        self.free_languages: list[int] = np.flatnonzero(
            (charged == 0) & (self.caps == self.sizes) & (self.sizes > 0)
        ).tolist()
        self.costs.flags.writeable = self.words.flags.writeable = False
        self._target_text: Sequence[str] | None = None
        self._matrix: Matrix | None = None

    def __len__(self) -> int:
        return len(self.positions)

    @cached_property
    def texts(self) -> tuple[str, ...]:
        return tuple(map(self.sources.sentences.__getitem__, self.positions.tolist()))

    @cached_property
    def languages(self) -> tuple[str, ...]:
        return tuple(map(self.codes.__getitem__, self.language_ids.tolist()))

    def showing(self, target_text: Sequence[str] | None, matrix: Matrix | None) -> Self:
        """The table for one strategy, which sees only what it says that it needs."""
        view = copy(self)
        view._target_text, view._matrix = target_text, matrix
        return view

    @property
    def target_text(self) -> Sequence[str]:
        if self._target_text is None:
            raise InputError("A strategy that reads target_text must say so. Give it needs=['target_text'].")
        return self._target_text

    @property
    def matrix(self) -> Matrix:
        if self._matrix is None:
            raise InputError("A strategy that reads the similarity must say so. Give it needs=['similarity'].")
        return self._matrix

    @property
    def similarity(self) -> Mapping[str, float]:
        """Each source's similarity to the target."""
        return dict(self.matrix[self.target])

    def coverage(self, target_text: Sequence[str], seed: int) -> Coverage:
        return Coverage(self.sources.index, target_text, seed, self.positions, self.labelled)

    def rows_of(self, language_ids: Iterable[int]) -> np.ndarray:
        return np.flatnonzero(np.isin(self.language_ids, list(language_ids)))

    def rows_within_cap(self, language_id: int) -> int:
        """How many of the language's first rows its cap allows."""
        rows, cap = self.rows_by_language[language_id], self.caps[language_id]
        return len(rows) if cap == self.sizes[language_id] else int((self.cap_use[rows].cumsum() <= cap).sum())

    def cost(self, rows: Rows) -> int:
        """With the set-up of each language that the rows use."""
        picked = np.asarray(rows, int)
        is_used = np.bincount(self.language_ids[picked], minlength=len(self.codes)) > 0
        return int(self.costs[picked].sum() + self.setups[is_used].sum())

    def corpus_rows(self, rows: np.ndarray) -> dict[str, list[int]]:
        """Where the rows stand in each language's own text, in sampling order. The languages are in `rows`' order."""
        picked = self.language_ids[rows]
        used = np.flatnonzero(np.bincount(picked))
        return {
            self.codes[language]: (
                self.positions[np.sort(rows[picked == language])] - self.sources.starts[language]
            ).tolist()
            for language in sorted(used, key=lambda language: (picked == language).argmax())
        }

    def fill(self, rows: Iterable[int], budget: int) -> list[int]:
        """These rows in this order, skipping each that would pass the budget or a cap."""
        selection = Selection(self, budget)
        selection.take(rows)
        return selection.rows


class Selection:
    """Takes rows for as long as the budget and the caps allow. The set-up of `opened` is paid in advance."""

    def __init__(self, candidates: Candidates, budget: int, opened: Iterable[int] = ()) -> None:
        self.candidates = candidates
        self.setups_due = candidates.setups.copy()
        self.setups_due[list(opened)] = 0
        self.left = budget - (candidates.setups - self.setups_due).sum()
        self.room = candidates.caps.copy()
        self.rows: list[int] = []

    def fits(self, rows: int | np.ndarray) -> np.ndarray:
        """For one row, or for an array of them."""
        candidates, languages = self.candidates, self.candidates.language_ids[rows]
        is_affordable = candidates.costs[rows] + self.setups_due[languages] <= self.left
        return is_affordable & (candidates.cap_use[rows] <= self.room[languages])

    def take(self, rows: Iterable[int]) -> None:
        candidates = self.candidates
        cheapest = candidates.costs.min(initial=np.inf)
        for row in filter(self.fits, rows):
            language = candidates.language_ids[row]
            self.left -= candidates.costs[row] + self.setups_due[language]
            self.setups_due[language] = 0
            self.room[language] -= candidates.cap_use[row]
            self.rows.append(int(row))
            if self.left < cheapest:
                break
