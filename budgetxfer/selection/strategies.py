"""The built-in strategies. To add one, write its function here. Ties go to the first language code."""

import logging
import math
import random
from collections.abc import Collection
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from budgetxfer.selection.allocation import Allocation, Problem, allocation
from budgetxfer.selection.candidates import Candidates
from budgetxfer.selection.registry import strategy
from budgetxfer.selection.search import maximise_coverage
from budgetxfer.tasks import Kind

log = logging.getLogger(__name__)

K = Annotated[int, Field(gt=0, le=10**9)]  # the number of sources


@allocation("all-from-best")
def all_from_best(problem: Problem) -> Allocation:
    return problem.equally(problem.top(1))


@allocation("top-k-proportional")
def top_k_proportional(problem: Problem, *, k: K = 5) -> Allocation:
    return problem.in_proportion(problem.top(k))


@allocation("top-k-uniform")
def top_k_uniform(problem: Problem, *, k: K = 5) -> Allocation:
    return problem.equally(problem.top(k))


@allocation("random-k", needs=())
def random_k(problem: Problem, *, k: K = 5) -> Allocation:
    pool = sorted(problem.available)
    return problem.equally(random.Random(problem.seed).sample(pool, min(k, len(pool))))


@allocation("diversity-aware")
def diversity_aware(problem: Problem, *, k: K = 5, alpha: Annotated[float, Field(ge=0)] = 0.5) -> Allocation:
    """Choose by sim(s, t) - alpha * max sim(s, s') over the chosen s', then share by sim(s, t)."""
    chosen: list[str] = []

    def score(source: str) -> float:
        redundancy = max((problem.between(source, other) for other in chosen), default=0)
        return problem.sim(source) - alpha * redundancy

    while len(chosen) < min(k, len(problem.available)):
        chosen.append(max((source for source in problem.available if source not in chosen), key=score))
    return problem.in_proportion(chosen)


@allocation("greedy-marginal")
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


@allocation("size-matched", control_for="all-from-best")
def size_matched(problem: Problem, *, k: K = 5) -> Allocation:
    """A control: several sources, but only as many examples as all-from-best could use."""
    return top_k_proportional(replace(problem, budget=sum(all_from_best(problem).values())), k=k)


@strategy("coverage", needs=["target_text"])
def coverage(candidates: Candidates, budget: int, seed: int) -> list[int]:
    """Cover the most of the target's words. Money that would add nothing is kept, and a count is filled at random."""
    distinct = candidates.sources.first_copies(candidates.positions)
    useful = maximise_coverage(candidates, distinct, candidates.coverage(candidates.target_text, seed), budget)
    if candidates.unit == "money":
        return useful
    if not useful:
        log.warning("No source shares a word with '%s', so coverage can only sample at random", candidates.target)
    # Repeated texts come last.
    return candidates.fill(dict.fromkeys([*useful, *distinct.tolist(), *range(len(candidates))]), budget)


@strategy("no-new-labels", needs=["free_labels"])
def no_new_labels(candidates: Candidates, budget: int, seed: int) -> list[int]:
    return []


@strategy("target-random", needs=["target_labels"])
def target_random(candidates: Candidates, budget: int, seed: int) -> list[int]:
    """The candidates are in a random order already."""
    return candidates.fill(candidates.sources.first_copies(candidates.positions).tolist(), budget)


@strategy("target-picked", needs=["target_labels", "target_text"], rival="target-random")
def target_picked(candidates: Candidates, budget: int, seed: int) -> list[int]:
    """For classification, no picker that was tried beat a random sample."""
    if candidates.sources.kind != "ner":
        return target_random(candidates, budget, seed)
    distinct = set(candidates.sources.first_copies(candidates.positions).tolist())
    return [row for row in coverage(candidates, budget, seed) if row in distinct]


def recommended(kind: Kind, languages: Collection[str], target: str) -> str:
    """What the evidence in the manual supports, when these languages can be labelled."""
    if target in languages and (kind != "ner" or len(languages) == 1):
        return "target-picked" if kind == "ner" else "target-random"
    return "coverage" if kind == "ner" else "random-k"
