"""The paper's strategies: how many examples to take from each source language. Ties go to the first code."""

import math
import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import TYPE_CHECKING, Any

from budgetxfer.errors import InputError, unknown
from budgetxfer.selection.rounding import apportion

if TYPE_CHECKING:
    from pandas import DataFrame

Matrix = Mapping[str, Mapping[str, float]]  # target -> source -> similarity
Allocation = dict[str, int]


@dataclass(frozen=True)
class Problem:
    target: str
    budget: int
    available: Mapping[str, int]  # the pool, sorted by code
    similarity: Matrix
    k: int
    alpha: float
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


def all_from_best(problem: Problem) -> Allocation:
    return problem.equally(problem.top(1))


def top_k_proportional(problem: Problem) -> Allocation:
    return problem.in_proportion(problem.top(problem.k))


def top_k_uniform(problem: Problem) -> Allocation:
    return problem.equally(problem.top(problem.k))


def random_k(problem: Problem) -> Allocation:
    pool = sorted(problem.available)
    return problem.equally(random.Random(problem.seed).sample(pool, min(problem.k, len(pool))))


def diversity_aware(problem: Problem) -> Allocation:
    """Choose by sim(s, t) - alpha * max sim(s, s') over the chosen s', then share by sim(s, t)."""
    chosen: list[str] = []

    def score(source: str) -> float:
        redundancy = max((problem.between(source, other) for other in chosen), default=0)
        return problem.sim(source) - problem.alpha * redundancy

    while len(chosen) < min(problem.k, len(problem.available)):
        chosen.append(max((source for source in problem.available if source not in chosen), key=score))
    return problem.in_proportion(chosen)


def greedy_marginal(problem: Problem) -> Allocation:
    """Maximise the sum of sim * ln(1 + a / s), handing out s sentences at a time."""
    s = min(500, math.ceil(problem.budget / 20))
    counts: Allocation = {}

    def step(source: str) -> int:
        return min(s, problem.available[source] - counts.get(source, 0), problem.budget - sum(counts.values()))

    def gain(source: str) -> tuple[float, float]:
        growth = math.log1p(step(source) / (s + counts.get(source, 0))) / step(source)
        # The second term makes sources that weigh nothing take turns.
        return max(problem.sim(source), 0) * growth, growth

    while open_sources := [source for source in problem.available if step(source)]:
        best = max(open_sources, key=gain)
        counts[best] = counts.get(best, 0) + step(best)
    return counts


def size_matched(problem: Problem) -> Allocation:
    """A control: several sources, but only as many examples as all-from-best could use."""
    return top_k_proportional(replace(problem, budget=sum(all_from_best(problem).values())))


STRATEGIES: dict[str, Callable[[Problem], Allocation]] = {
    "all-from-best": all_from_best,
    "top-k-proportional": top_k_proportional,
    "top-k-uniform": top_k_uniform,
    "random-k": random_k,
    "diversity-aware": diversity_aware,
    "greedy-marginal": greedy_marginal,
    "size-matched": size_matched,
}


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
    if strategy == "coverage":
        raise InputError("coverage picks sentences, not counts. Name it in a study, or run 'budgetxfer recommend'.")
    if strategy not in STRATEGIES:
        raise InputError(unknown("strategy", strategy, STRATEGIES))
    if not 0 <= alpha < math.inf:
        raise InputError(f"alpha must be a number of at least 0, not {alpha!r}.")
    counts = {source: _whole(f"available['{source}']", count, 0) for source, count in sorted(available.items())}
    pool = {source: count for source, count in counts.items() if count and source != target}
    matrix: Matrix = {}
    if strategy != "random-k":
        matrix = _as_matrix(similarity, target, strategy)
        pool = {source: count for source, count in pool.items() if source in matrix[target]}
    if not pool:
        needs = "examples and a similarity" if matrix else "examples"
        raise InputError(f"{strategy} has no source for '{target}': no other language has {needs}. Add one.")
    problem = Problem(target, _whole("budget", budget, 1), pool, matrix, _whole("k", k, 1), alpha, seed)
    return {source: count for source, count in STRATEGIES[strategy](problem).items() if count}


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
