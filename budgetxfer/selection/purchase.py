"""Which sentences to buy with a budget."""

import heapq
from bisect import bisect_right
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from budgetxfer.selection.coverage import Coverage
from budgetxfer.selection.market import Basket, Market
from budgetxfer.selection.strategies import Matrix, allocate

# The search stops after the work of so many greedy picks, or so many recipes. Unlike time, those repeat exactly.
EFFORT = 250_000
TRIES = 500
FEW = 20  # in a plan this small, one sentence can be a twentieth of the value


class _Recipe(NamedTuple):
    """The choices that greedy picking makes badly. It fills in the rest."""

    opened: frozenset[int]  # the languages whose set-up is paid
    first: frozenset[int] = frozenset()  # rows taken before any other
    thrift: float = 1  # picks go by gain / cost ** thrift; where caps bind before money does, less is better


def by_coverage(market: Market, coverage: Coverage) -> list[int]:
    """The rows that cover the most. Money that would add nothing is kept, while a count is filled at random."""
    search = _Search(market, coverage)
    basket = Basket(market, [])
    basket.take([*search.best(), *search.given])
    if market.budget.unit != "money":
        basket.take(np.setdiff1d(np.arange(len(market.texts)), basket.rows).tolist())
    return basket.rows


class _Search:
    """A best-first search among recipes: it always tries the next small change to the best recipe that has one left."""

    def __init__(self, market: Market, coverage: Coverage) -> None:
        self.market, self.coverage = market, coverage
        self.given = market.rows_of(market.given()).tolist()
        chosen = np.setdiff1d(np.flatnonzero(market.caps), market.given())
        self.always_open = chosen[market.setups[chosen] == 0].tolist()
        self.optional = chosen[market.setups[chosen] > 0].tolist()
        self.effort = EFFORT * max(1, len(market.texts) / 100_000)

    def best(self) -> list[int]:
        start = self._start()
        best_rows = self._fill(start)
        best_score = self._score(best_rows)
        tried = {start}
        frontier = [(best_score, 0, self._changes(start, best_rows))]
        while frontier and self.effort > 0 and len(tried) < TRIES:
            recipe = next((recipe for recipe in frontier[0][2] if recipe not in tried), None)
            if recipe is None:
                heapq.heappop(frontier)
                continue
            tried.add(recipe)
            rows = self._fill(recipe)
            score = self._score(rows)
            heapq.heappush(frontier, (score, len(tried), self._changes(recipe, rows)))
            if score < best_score:
                best_score, best_rows = score, rows
        return best_rows

    def _start(self) -> _Recipe:
        """Open each language that would get more than its set-up cost if set-up were free, the largest first."""
        market, opened = self.market, []
        if self.optional:
            rows = self._greedy(Basket(market, []), _Recipe(frozenset(self.optional)))
            spent = np.bincount(market.language[rows], market.costs[rows], len(market.languages))
            self.optional.sort(key=lambda language: -spent[language])
            opened = [language for language in self.optional if spent[language] > market.setups[language]]
        return _Recipe(frozenset(opened))

    def _changes(self, recipe: _Recipe, rows: list[int]) -> Iterator[_Recipe]:
        market = self.market
        opened = [language for language in reversed(self.optional) if language in recipe.opened]
        closed = [language for language in self.optional if language not in recipe.opened]
        if (market.caps < market.sizes).any() and np.ptp(market.costs):
            yield from (recipe._replace(thrift=thrift) for thrift in (1, 0.5, 0))
        for languages in [*zip(closed), *zip(opened), *product(opened, closed)]:
            yield _Recipe(recipe.opened.symmetric_difference(languages), thrift=recipe.thrift)
        if len(rows) <= FEW:
            for row in np.setdiff1d(market.rows_of([*self.always_open, *opened]), rows).tolist():
                yield recipe._replace(first=recipe.first | {row})

    def _fill(self, recipe: _Recipe) -> list[int]:
        return self._greedy(Basket(self.market, recipe.opened), recipe)

    def _greedy(self, basket: Basket, recipe: _Recipe) -> list[int]:
        basket.take(sorted(recipe.first))
        rows = np.setdiff1d(self.market.rows_of([*self.always_open, *recipe.opened]), basket.rows, assume_unique=True)
        costs = self.market.costs**recipe.thrift
        basket.take(self.coverage.best_first(rows, costs, basket.fits, taken=[*self.given, *basket.rows]))
        self.effort -= len(basket.rows) + (len(rows) + len(self.given)) / 5
        return basket.rows

    def _score(self, rows: list[int]) -> tuple[float, float]:
        """Lower is better: more coverage, then less spent."""
        return -round(self.coverage.value([*self.given, *rows]), 9), self.market.spend(rows)


def by_allocation(market: Market, strategy: str, similarity: Matrix, target: str, k: int, seed: int) -> list[int]:
    """A random sample in the shares of one of the paper's strategies, as large as the budget allows."""
    given = market.given()
    rows = {code: market.rows_of([number]).tolist() for number, code in enumerate(market.languages)}
    caps = {
        code: int((market.shares[rows[code]].cumsum() <= market.caps[number]).sum())
        for number, code in enumerate(market.languages)
        if number not in given and market.spend(rows[code][:1]) <= market.limit
    }

    def sample(size: int) -> list[int]:
        if not size:
            return []
        counts = allocate(strategy, target=target, budget=size, available=caps, similarity=similarity, k=k, seed=seed)
        return [row for language, count in counts.items() for row in rows[language][:count]]

    sizes = range(1, sum(caps.values()) + 1)
    largest = bisect_right(sizes, market.limit, key=lambda size: market.spend(sample(size)))
    return [*sample(largest), *market.rows_of(given).tolist()]
