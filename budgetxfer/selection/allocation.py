"""Strategies that say how many sentences to take from each language, and leave the choice of sentences to chance."""

import math
from bisect import bisect_right
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from budgetxfer.errors import InputError, unknown
from budgetxfer.selection.candidates import Candidates, Matrix
from budgetxfer.selection.registry import STRATEGIES, Need, Strategy, options_of, register
from budgetxfer.selection.rounding import apportion

if TYPE_CHECKING:
    from pandas import DataFrame

Allocation = dict[str, int]
_USUAL_NEEDS: tuple[Need, ...] = ("similarity",)


@dataclass(frozen=True)
class Problem:
    target: str
    budget: int
    available: Mapping[str, int]  # the pool, sorted by code
    similarity: Matrix
    seed: int

    def sim(self, source: str) -> float:
        return self.similarity[self.target][source]

    def between(self, source: str, other: str) -> float:
        for column, row in (other, source), (source, other):
            if row in self.similarity.get(column, ()):
                return self.similarity[column][row]
        raise InputError(
            f"diversity-aware needs the similarity between the sources '{source}' and '{other}'. "
            "Give a matrix with a column for every source."
        )

    def top(self, k: int) -> list[str]:
        return sorted(self.available, key=self.sim, reverse=True)[:k]

    def in_proportion(self, sources: list[str]) -> Allocation:
        return apportion(self.budget, {source: self.sim(source) for source in sources}, self.available)

    def equally(self, sources: list[str]) -> Allocation:
        return apportion(self.budget, dict.fromkeys(sources, 1), self.available)


def allocation[Function: Callable](
    name: str, *, needs: Collection[Need] = _USUAL_NEEDS, control_for: str | None = None
) -> Callable[[Function], Function]:
    """Add `function(problem)`, which returns a count for each language, to the table of strategies."""

    def add(counts: Function) -> Function:
        register(
            Strategy(name, partial(_sample, name), options_of(counts), frozenset(needs), True, counts, control_for)
        )
        return counts

    return add


def _sample(name: str, candidates: Candidates, budget: int, seed: int, **options: object) -> np.ndarray:
    """A random sample in the strategy's shares, as large as the budget allows, and all that is free."""
    free = candidates.free_languages
    rows = dict(zip(candidates.codes, candidates.rows_by_language, strict=True))
    available = {
        code: candidates.rows_within_cap(number)
        for number, code in enumerate(candidates.codes)
        if number not in free and (candidates.unit != "money" or candidates.cost(rows[code][:1]) <= budget)
    }
    matrix = candidates.matrix if "similarity" in STRATEGIES[name].needs else {}

    def sample(size: int) -> list[np.ndarray]:
        if not size or not any(available.values()):
            return []
        counts = _counts(STRATEGIES[name], Problem(candidates.target, size, available, matrix, seed), options)
        return [rows[code][:count] for code, count in counts.items()]

    if candidates.has_unit_costs:
        largest = budget
    else:
        sizes = range(1, sum(available.values()) + 1)
        largest = bisect_right(sizes, budget, key=lambda size: candidates.cost(np.concatenate(sample(size))))
    parts = sample(largest)
    if free:
        parts.append(candidates.rows_of(free))
    return np.concatenate(parts) if parts else np.empty(0, int)


def _counts(strategy: Strategy, problem: Problem, options: Mapping[str, object]) -> Allocation:
    assert strategy.counts
    pool = {source: count for source, count in problem.available.items() if count}
    if "similarity" in strategy.needs:
        pool = {source: count for source, count in pool.items() if source in problem.similarity[problem.target]}
    if not pool:
        needs = "examples and a similarity" if "similarity" in strategy.needs else "examples"
        raise InputError(
            f"{strategy.name} has no source for '{problem.target}': no other language has {needs}. Add one."
        )
    counts = strategy.counts(replace(problem, available=pool), **options)
    return {source: count for source, count in counts.items() if count}


def allocate(
    strategy: str,
    *,
    target: str,
    budget: int,
    available: Mapping[str, int],
    similarity: "DataFrame | Matrix | Mapping[str, float] | None" = None,
    k: int = 5,
    alpha: float = 0.5,
    seed: int = 42,
) -> Allocation:
    """How many examples to take from each language, in selection order and with no zero counts.

    `similarity` is a DataFrame with sources as rows and targets as columns, `{target: {source: value}}`, or
    `{source: value}` for this target alone. The target is never picked, and only `random-k` picks a source that has no
    similarity. The counts fall short of the budget when the selected sources have no more to give.
    """
    if strategy not in STRATEGIES:
        raise InputError(unknown("strategy", strategy, [name for name, entry in STRATEGIES.items() if entry.counts]))
    entry = STRATEGIES[strategy]
    if not entry.counts:
        raise InputError(f"{strategy} picks sentences, not counts. Name it in a study, or run 'budgetxfer recommend'.")
    if not 0 <= alpha < math.inf:
        raise InputError(f"alpha must be a number of at least 0, not {alpha!r}.")
    pool = {source: _whole(f"available['{source}']", count, 0) for source, count in sorted(available.items())}
    pool.pop(target, None)
    matrix = _as_matrix(similarity, target, strategy) if "similarity" in entry.needs else {}
    options = dict(entry.options(k=_whole("k", k, 1), alpha=alpha))
    return _counts(entry, Problem(target, _whole("budget", budget, 1), pool, matrix, seed), options)


def _whole(name: str, value: object, least: int) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def _as_matrix(similarity: Any, target: str, strategy: str) -> Matrix:
    if similarity is None:
        raise InputError(f"{strategy} needs a similarity. Pass the result of cosine_gap or text_similarity.")
    is_nested = all(hasattr(column, "items") for _, column in similarity.items())
    matrix = {
        language: {source: float(value) for source, value in column.items() if math.isfinite(value)}
        for language, column in (similarity if is_nested else {target: similarity}).items()
    }
    if not matrix.get(target):
        raise InputError(
            f"The similarity has no values for the target '{target}'. "
            "For a language with no parallel text, use the text-overlap measure, text_similarity."
        )
    return matrix
