"""Finds the sentences that cover the most of a target within a budget, its set-up costs and its caps."""

import heapq
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from budgetxfer.selection.candidates import Candidates, Selection
from budgetxfer.selection.coverage import Coverage

# The search stops after the work of so many greedy picks, or so many tries. Unlike time, those repeat exactly.
EFFORT = 250_000
TRIES = 500
FEW = 20  # in a plan this small, one sentence can be a twentieth of the value


class _Choices(NamedTuple):
    """The choices that greedy picking makes badly. It fills in the rest."""

    opened: frozenset[int]  # the languages whose set-up is paid
    first: frozenset[int] = frozenset()  # rows taken before any other
    cost_exponent: float = 1  # picks go by gain / cost ** this; where caps bind before money does, less is better


def maximise_coverage(candidates: Candidates, rows: np.ndarray, coverage: Coverage, budget: int) -> list[int]:
    """Picks among `rows` until none adds anything, and takes all that are free."""
    search = _Search(candidates, rows, coverage, budget)
    has_caps = (candidates.caps < candidates.sizes).any()
    if candidates.unit != "money" and not has_caps:
        # Plain greedy picking keeps a smaller budget's sentences within a larger one's.
        return search.fill(_Choices(frozenset()))
    return [*search.best(), *search.free]


class _Search:
    """A best-first search: it always tries the next small change to the best choices that have one left."""

    def __init__(self, candidates: Candidates, rows: np.ndarray, coverage: Coverage, budget: int) -> None:
        self.candidates, self.rows, self.coverage, self.budget = candidates, rows, coverage, budget
        self.free = self._rows_of(candidates.free_languages).tolist()
        priced = np.setdiff1d(np.flatnonzero(candidates.caps), candidates.free_languages)
        self.always_open = priced[candidates.setups[priced] == 0].tolist()
        self.optional = priced[candidates.setups[priced] > 0].tolist()
        self.effort = EFFORT * max(1, len(rows) / 100_000)

    def best(self) -> list[int]:
        start = self._start()
        best_rows = self.fill(start)
        best_score = self._score(best_rows)
        tried = {start}
        frontier = [(best_score, 0, self._changes(start, best_rows))]
        while frontier and self.effort > 0 and len(tried) < TRIES:
            choices = next((choices for choices in frontier[0][2] if choices not in tried), None)
            if choices is None:
                heapq.heappop(frontier)
                continue
            tried.add(choices)
            rows = self.fill(choices)
            score = self._score(rows)
            heapq.heappush(frontier, (score, len(tried), self._changes(choices, rows)))
            if score < best_score:
                best_score, best_rows = score, rows
        return best_rows

    def fill(self, choices: _Choices, *, pays_setups: bool = True) -> list[int]:
        waived = 0 if pays_setups else int(self.candidates.setups[list(choices.opened)].sum())
        selection = Selection(self.candidates, self.budget + waived, choices.opened)
        selection.take(sorted(choices.first))
        rows = np.setdiff1d(self._rows_of([*self.always_open, *choices.opened]), selection.rows, assume_unique=True)
        costs = self.candidates.costs**choices.cost_exponent
        selection.take(self.coverage.best_first(rows, costs, selection.fits, taken=[*self.free, *selection.rows]))
        self.effort -= len(selection.rows) + (len(rows) + len(self.free)) / 5
        return selection.rows

    def _start(self) -> _Choices:
        """Open each language that would get more than its set-up cost if set-up were free, the largest first."""
        candidates, opened = self.candidates, []
        if self.optional:
            rows = self.fill(_Choices(frozenset(self.optional)), pays_setups=False)
            spent = np.bincount(candidates.language_ids[rows], candidates.costs[rows], len(candidates.codes))
            self.optional.sort(key=lambda language: -spent[language])
            opened = [language for language in self.optional if spent[language] > candidates.setups[language]]
        return _Choices(frozenset(opened))

    def _changes(self, choices: _Choices, rows: list[int]) -> Iterator[_Choices]:
        candidates = self.candidates
        opened = [language for language in reversed(self.optional) if language in choices.opened]
        closed = [language for language in self.optional if language not in choices.opened]
        if (candidates.caps < candidates.sizes).any() and np.ptp(candidates.costs):
            yield from (choices._replace(cost_exponent=exponent) for exponent in (1, 0.5, 0))
        for languages in [*zip(closed), *zip(opened), *product(opened, closed)]:
            yield _Choices(choices.opened.symmetric_difference(languages), cost_exponent=choices.cost_exponent)
        if len(rows) <= FEW:
            for row in np.setdiff1d(self._rows_of([*self.always_open, *opened]), rows).tolist():
                yield choices._replace(first=choices.first | {row})

    def _rows_of(self, languages: list[int]) -> np.ndarray:
        return self.rows[np.isin(self.candidates.language_ids[self.rows], languages)]

    def _score(self, rows: list[int]) -> tuple[float, float]:
        """Lower is better: more coverage, then less spent."""
        return -round(self.coverage.value([*self.free, *rows]), 9), self.candidates.cost(rows)
