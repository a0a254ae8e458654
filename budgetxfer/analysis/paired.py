"""The paired t-test, and the two stricter forms of it that the verdict also asks for."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from math import sqrt
from statistics import fmean
from typing import NamedTuple

from scipy import stats

from budgetxfer.analysis.results import TIE, Result, group

ALPHA = 0.05


class Pair(NamedTuple):
    """Two scored cells with the same target and seed."""

    reference: Result
    rival: Result
    difference: float

    @property
    def target(self) -> str:
        return self.rival.target

    @property
    def seed(self) -> int:
        return self.rival.seed


class TTest(NamedTuple):
    """What cannot be computed is None."""

    n: int
    delta: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    p: float | None = None
    d: float | None = None


def pair_up(references: Iterable[Result], rivals: Iterable[Result]) -> list[Pair]:
    by_place = {(cell.target, cell.seed): cell for cell in references}
    return [
        Pair(reference, rival, rival.f1 - reference.f1)
        for rival in rivals
        if (reference := by_place.get((rival.target, rival.seed))) and rival.f1 is not None and reference.f1 is not None
    ]


def differences(pairs: Iterable[Pair]) -> list[float]:
    return [pair.difference for pair in pairs]


def t_test(values: Sequence[float]) -> TTest:
    """Differences that never vary say nothing about the noise, so they get no test rather than a p of zero."""
    if not values:
        return TTest(0)
    n, delta = len(values), fmean(values)
    if max(abs(value - delta) for value in values) < TIE:
        return TTest(n, delta)
    test = stats.ttest_1samp(values, 0)
    low, high = test.confidence_interval(1 - ALPHA)
    return TTest(n, delta, float(low), float(high), float(test.pvalue), float(test.statistic) / sqrt(n))


def target_means(pairs: Iterable[Pair]) -> dict[str, float]:
    return {target: fmean(differences(same)) for (target,), same in group(pairs, "target").items()}


def test_by_target(pairs: Iterable[Pair]) -> TTest:
    """Each target's mean difference counts once, however many seeds it has."""
    return t_test(list(target_means(pairs).values()))


def p_by_training(pairs: Sequence[Pair]) -> float | None:
    """One training scored on several targets is lucky or unlucky on all of them, so its pairs count as one cluster.

    This is the cluster-robust t-test, which equals the plain one when no training is shared. SciPy has none, but
    its plain test gives the same result on one value a cluster: the mean, plus the cluster's scaled sum of residuals.
    """
    if not pairs:
        return None
    clusters = _linked_by_training(pairs)
    delta = fmean(differences(pairs))
    scale = len(clusters) / len(pairs)
    return t_test([delta + scale * sum(value - delta for value in cluster) for cluster in clusters]).p


def _linked_by_training(pairs: Sequence[Pair]) -> list[list[float]]:
    parent: dict[Hashable, Hashable] = {}

    def root(node: Hashable) -> Hashable:
        while parent.setdefault(node, node) != node:
            node = parent[node]
        return node

    for number, pair in enumerate(pairs):
        for cell in (pair.reference, pair.rival):
            # A cell with no examples is the base alone. Its rival starts from that base too, and so has the same luck.
            if cell.training and cell.examples != 0:
                parent[root(number)] = root(cell.training)
    clusters = defaultdict(list)
    for number, pair in enumerate(pairs):
        clusters[root(number)].append(pair.difference)
    return list(clusters.values())
