"""One strategy against another on one task, over the task's models and budgets."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from budgetxfer.analysis import paired
from budgetxfer.analysis.comparisons import FEWEST_TARGETS, Comparison, compare_two
from budgetxfer.analysis.paired import Pair, TTest
from budgetxfer.analysis.results import Results, distinct, group, is_at_floor


@dataclass(frozen=True)
class Lead:
    """A positive difference favours `strategy`."""

    task: str
    strategy: str
    rival: str
    comparisons: Sequence[Comparison]  # one for each model and budget at which both have scores

    def within(self, comparisons: Sequence[Comparison]) -> Lead:
        return Lead(self.task, self.strategy, self.rival, comparisons)

    @cached_property
    def pairs(self) -> list[Pair]:
        return [pair for comparison in self.comparisons for pair in comparison.pairs]

    @property
    def targets(self) -> list[str]:
        return distinct(self.pairs, "target")

    @property
    def delta(self) -> float:
        return fmean(paired.target_means(self.pairs).values())

    @cached_property
    def by_pair(self) -> TTest:
        """Models and budgets share their targets and seeds, so they are averaged and add no pairs."""
        return paired.t_test([fmean(paired.differences(same)) for same in group(self.pairs, "target", "seed").values()])

    @cached_property
    def by_target(self) -> TTest:
        return paired.test_by_target(self.pairs)

    @property
    def can_generalise(self) -> bool:
        return len(self.targets) >= FEWEST_TARGETS and self.by_target.p is not None

    @property
    def is_at_floor(self) -> bool:
        return is_at_floor([pair.rival for pair in self.pairs])

    @cached_property
    def wins(self) -> list[Comparison]:
        return [its for its in self.comparisons if its.delta > 0 and its.is_decided and not its.is_at_floor]

    @cached_property
    def losses(self) -> list[Comparison]:
        return [its for its in self.comparisons if its.delta < 0 and its.is_decided]


def lead_of(results: Results, task: str, strategy: str, rival: str) -> Lead:
    conditions = [(panel, budget) for panel, budget in results.conditions() if panel.task == task]
    comparisons = [compare_two(results, panel, budget, rival, strategy) for panel, budget in conditions]
    return Lead(task, strategy, rival, [comparison for comparison in comparisons if comparison.pairs])
