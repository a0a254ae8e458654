"""Who leads on a task, and how much the results allow us to say about it."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from budgetxfer.analysis.comparisons import FEWEST_TARGETS
from budgetxfer.analysis.leads import Lead, lead_of
from budgetxfer.analysis.paired import ALPHA, target_means
from budgetxfer.analysis.results import Results, distinct


class Claim(Enum):
    AT_FLOOR = auto()  # the leader is no better than guessing
    NOT_TOLD_APART = auto()
    AHEAD_IN_PART = auto()  # with some models or budgets
    AHEAD = auto()  # on average over these targets
    WINS_ITS_TARGETS = auto()  # each of the one or two that there are
    WINS = auto()  # across the targets, and so probably for similar languages


@dataclass(frozen=True)
class Standing:
    results: Results
    task: str

    @cached_property
    def scored(self) -> list[str]:
        return distinct((cell for cell in self.results.where(task=self.task) if cell.f1 is not None), "strategy")

    @property
    def reference(self) -> str:
        """The baseline, unless it has no score on this task."""
        return self.results.baseline if self.results.baseline in self.scored else self.scored[0]

    @cached_property
    def challengers(self) -> list[Lead]:
        """The other strategies against the reference, best first. Pairing means that a missing cell helps nobody."""
        leads = [lead_of(self.results, self.task, label, self.reference) for label in self.scored]
        return sorted((its for its in leads if its.pairs and its.strategy != its.rival), key=lambda its: -its.delta)

    @cached_property
    def lead(self) -> Lead:
        """That of the best strategy with a firm win over the reference, or else of the best. Needs a challenger."""
        best = next((lead for lead in self.challengers if lead.wins), self.challengers[0])
        if best.wins or best.delta > 0:
            return best
        return lead_of(self.results, self.task, self.reference, best.strategy)

    def defeats(self, task: str) -> list[Lead]:
        """The leader against each strategy that firmly beats it somewhere in `task`, the widest loss first."""
        leads = [lead_of(self.results, task, self.lead.strategy, rival) for rival in self.results.strategies]
        return sorted((lead for lead in leads if lead.losses), key=lambda lead: lead.within(lead.losses).delta)

    @property
    def corrected_p_by_target(self) -> float | None:
        """Any strategy could have led on any task, so they all share the 5%. Only a lead counts, hence the half."""
        p = self.lead.by_target.p
        if p is None or not self.lead.can_generalise:
            return None
        one_sided = p / 2 if self.lead.delta > 0 else 1 - p / 2
        return min(1.0, one_sided * len(self.results.strategies) * len(self.results.tasks))

    @cached_property
    def claim(self) -> Claim:
        lead = self.lead
        if not lead.wins:
            return Claim.AT_FLOOR if lead.is_at_floor else Claim.NOT_TOLD_APART
        if not self._leads_overall or self.defeats(self.task):
            return Claim.AHEAD_IN_PART
        if len(lead.targets) < FEWEST_TARGETS and min(target_means(lead.pairs).values()) > 0:
            return Claim.WINS_ITS_TARGETS
        p = self.corrected_p_by_target
        return Claim.WINS if p is not None and p < ALPHA else Claim.AHEAD

    @property
    def _leads_overall(self) -> bool:
        lead = self.lead
        if len(lead.comparisons) < len(self.results.models) * len(self.results.budgets[self.task]):
            return False
        is_clear = lead.by_pair.ci_low is not None and lead.by_pair.ci_low > 0
        return len(lead.wins) == len(lead.comparisons) or (is_clear and not lead.is_at_floor)

    @property
    def winner(self) -> str | None:
        """The strategy that the verdict says to use."""
        if self.challengers and self.claim in (Claim.WINS, Claim.WINS_ITS_TARGETS):
            return self.lead.strategy
        return None
