"""The planned comparisons, their correction, and what each one supports."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from statistics import fmean

from budgetxfer.analysis import paired
from budgetxfer.analysis.paired import ALPHA, Pair, TTest
from budgetxfer.analysis.results import TIE, Panel, Results, count_trainings, is_at_floor
from budgetxfer.study.strategies import controls, rivals

FEWEST_PAIRS = 3  # for a firm difference
FEWEST_TARGETS = 3  # for a claim about other languages


class Support(Enum):
    UNTESTED = "cannot be tested"
    TOO_FEW_PAIRS = "too few pairs"
    NONE = "not told apart"
    FRAGILE = "starred, but not firm"
    THESE_TARGETS = "on these targets"
    BEYOND = "beyond these targets"


@dataclass(frozen=True)
class Comparison:
    panel: Panel
    budget: int
    baseline: str
    strategy: str
    pairs: list[Pair]
    family: int  # the planned comparisons of one model, whether or not they could be made
    models: int

    @property
    def condition(self) -> tuple[Panel, int]:
        return self.panel, self.budget

    @cached_property
    def test(self) -> TTest:
        return paired.t_test(paired.differences(self.pairs))

    @cached_property
    def by_target(self) -> TTest:
        return paired.test_by_target(self.pairs)

    @cached_property
    def p_by_training(self) -> float | None:
        return paired.p_by_training(self.pairs)

    def corrected(self, p: float | None) -> float | None:
        return None if p is None else min(1.0, p * self.family)

    @property
    def p_bonferroni(self) -> float | None:
        return self.corrected(self.test.p)

    @property
    def support(self) -> Support:
        """Each step needs the one before, and the models share the 5%, so it holds for the verdict as a whole."""
        if self.p_bonferroni is None:
            return Support.UNTESTED
        if len(self.pairs) < FEWEST_PAIRS:
            return Support.TOO_FEW_PAIRS
        if self.p_bonferroni >= ALPHA:
            return Support.NONE
        if not (self._is_firm(self.test.p) and self._is_firm(self.p_by_training)):
            return Support.FRAGILE
        if self.by_target.n >= FEWEST_TARGETS and self._is_firm(self.by_target.p):
            return Support.BEYOND
        return Support.THESE_TARGETS

    def _is_firm(self, p: float | None) -> bool:
        return p is not None and p * self.family * self.models < ALPHA

    @property
    def is_decided(self) -> bool:
        return self.support in (Support.THESE_TARGETS, Support.BEYOND)

    @property
    def delta(self) -> float:
        return fmean(paired.differences(self.pairs)) if self.pairs else 0.0

    @property
    def is_at_floor(self) -> bool:
        """Whether even the better of the two is no better than a floor."""
        return is_at_floor([pair.rival if self.delta > 0 else pair.reference for pair in self.pairs])

    @property
    def trainings(self) -> int | None:
        return count_trainings(cell for pair in self.pairs for cell in (pair.reference, pair.rival))

    @property
    def identical_pairs(self) -> int:
        """Pairs in which both strategies chose the same examples, and so share one training."""
        return sum(bool(pair.rival.training) and pair.rival.training == pair.reference.training for pair in self.pairs)

    @property
    def obstacle(self) -> str:
        """Why there is no test, if there is none."""
        if self.test.p is not None:
            return ""
        if not self.pairs:
            return "no scored pair"
        if self.identical_pairs == len(self.pairs):
            return "the same trainings"
        if len(self.pairs) == 1:
            return "only one pair"
        return "identical scores" if abs(self.delta) < TIE else "a constant difference"


def compare(results: Results) -> list[Comparison]:
    planned = _planned(results)
    return [compare_two(results, panel, budget, *two) for panel, budget in results.conditions() for two in planned]


def compare_two(results: Results, panel: Panel, budget: int, baseline: str, strategy: str) -> Comparison:
    pairs = paired.pair_up(results.arm(panel, budget, baseline), results.arm(panel, budget, strategy))
    family = len(_planned(results)) * sum(map(len, results.budgets.values()))
    return Comparison(panel, budget, baseline, strategy, pairs, family, len(results.models))


def _planned(results: Results) -> list[tuple[str, str]]:
    with_baseline = [(results.baseline, label) for label in results.strategies if label != results.baseline]
    others = [*controlled_pairs(results), *rival_pairs(results)]
    return with_baseline + [pair for pair in others if results.baseline not in pair]


def controlled_pairs(results: Results) -> list[tuple[str, str]]:
    """The labels of each strategy that has a control in the study, and of that control."""
    return _labelled_pairs(results, controls())


def rival_pairs(results: Results) -> list[tuple[str, str]]:
    """The labels of a random strategy, and of a picker that has the same candidates."""
    return _labelled_pairs(results, rivals())


def _labelled_pairs(results: Results, references: Mapping[str, str]) -> list[tuple[str, str]]:
    return [
        (reference_label, label)
        for name, reference in references.items()
        for reference_label in results.labelled(reference)
        for label in results.labelled(name)
    ]
