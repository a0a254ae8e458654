"""The verdict in words: one line for each task, then its cautions and its small print."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from budgetxfer.analysis.comparisons import FEWEST_PAIRS, FEWEST_TARGETS, Comparison
from budgetxfer.analysis.leads import Lead, lead_of
from budgetxfer.analysis.paired import pair_up, target_means, test_by_target
from budgetxfer.analysis.results import TIE, Results, distinct, mean_of
from budgetxfer.analysis.standings import Claim, Standing
from budgetxfer.analysis.wording import count, percent, points, series, short

# Less than this share of the winner's examples is a handicap that the reader must hear of.
EVEN_SHARE = 0.95
LONGEST_NAME = 32  # characters; the leader's own name is always whole


@dataclass(frozen=True)
class Line:
    task: str
    headline: str
    text: str

    def __str__(self) -> str:
        return f"{self.task}: {self.headline} {self.text}"


@dataclass(frozen=True)
class Verdict:
    lines: list[Line]
    cautions: list[str]
    small_print: str


def verdict(
    standings: Sequence[Standing],
    reads_target: Collection[str] = (),
    cautions: Sequence[str] = (),
    labels_target: Collection[str] = (),
) -> Verdict:
    """`reads_target` and `labels_target` hold the strategies that use the target's text, and its labels."""
    lines = []
    for standing in standings:
        headline, *sentences = _sentences(standing, reads_target, labels_target)
        lines.append(Line(standing.task, headline, " ".join(sentences)))
    return Verdict(lines, [*_cautions(standings[0].results), *cautions], " ".join(_small_print(standings)))


def _sentences(standing: Standing, reads_target: Collection[str], labels_target: Collection[str]) -> Iterator[str]:
    """The first one is the headline."""
    if not standing.challengers:
        yield from _nothing_to_compare(standing)
        if set(standing.scored) & set(labels_target):
            yield "It trains on labels of the target itself."
    elif standing.claim is Claim.AT_FLOOR:
        yield "No winner."
        yield f"Even the best strategy, {standing.lead.strategy}, averages no more than guessing or a constant answer."
    elif standing.claim is Claim.NOT_TOLD_APART:
        yield from _not_told_apart(standing)
    else:
        yield from _ahead_in_part(standing) if standing.claim is Claim.AHEAD_IN_PART else _ahead(standing)
        if standing.lead.strategy in labels_target:
            yield "It trains on labels of the target itself."
        elif standing.lead.strategy in reads_target:
            yield "It uses the target's unlabelled text."
        yield from _losses(standing)
        yield from _runners_up(standing)
        yield from _handicap(standing.lead)


def _nothing_to_compare(standing: Standing) -> tuple[str, str]:
    if not standing.scored:
        return "There is no result to report.", "No cell has a score."
    if len(standing.results.strategies) == 1:
        return _learning_curve(standing.results, standing.task)
    return "There is nothing to compare.", f"There is no scored pair of {standing.reference} and another strategy."


def _learning_curve(results: Results, task: str) -> tuple[str, str]:
    """With one strategy, the finding is how far its labels get. It is told for the best model."""
    [label], budgets, unit = results.strategies, results.budgets[task], results.unit(task)
    low, high = budgets[0], budgets[-1]
    panels = [panel for panel in results.panels if panel.task == task]
    panel = max(panels, key=lambda panel: results.average(panel, high, label).mean or 0)
    first, last = (results.average(panel, budget, label).mean for budget in (low, high))
    if first is None or last is None:
        return "There is no mean to report.", "A target has no score."
    model = f" with {_names(panel.model)}" if len(panels) > 1 else ""
    headline = f"{label} reaches a mean F1 of {last:.3f} from {high:,} {unit}{model}."
    if low == high:
        return headline, "Add budgets to see what more labels gain, or strategies to compare it with."
    gain = test_by_target(pair_up(results.arm(panel, low, label), results.arm(panel, high, label)))
    text = f"With {low:,} {unit} it scores {first:.3f}, so the rest add {points(last - first)} F1 points"
    if gain.ci_low is not None and gain.n >= FEWEST_TARGETS:
        text += f" (95% interval by target: {points(gain.ci_low)} to {points(gain.ci_high)})"
    return headline, f"{text}."


def _not_told_apart(standing: Standing) -> Iterator[str]:
    lead, results = standing.lead, standing.results
    yield "No clear winner."
    if lead.delta < TIE:
        yield f"{lead.strategy} and {_names(lead.rival)} have the same mean."
    else:
        yield f"So far, {lead.strategy} leads {_margin(lead)}."
    if all(comparison.obstacle for comparison in lead.comparisons):
        yield f"No test can be computed: {series(distinct(lead.comparisons, 'obstacle'))}."
    elif lead.by_pair.n < FEWEST_PAIRS:
        yield "Two pairs of scores are too few to tell strategies apart."
    else:
        yield "The difference is not firm, so these runs cannot tell the two apart."
    others = [lead_of(results, lead.task, standing.reference, its.strategy) for its in reversed(standing.challengers)]
    if beaten := [its for its in others if its.wins]:
        everywhere = all(len(its.wins) == len(its.comparisons) for its in beaten)
        where = "on these targets" if everywhere else "on these targets in at least one setting"
        yield f"{_names(standing.reference)} firmly beats {_names(*distinct(beaten, 'rival'), most=4)} {where}."


def _ahead(standing: Standing) -> Iterator[str]:
    lead = standing.lead
    firm = "The lead is firm"
    if len(lead.wins) < len(lead.comparisons):
        firm += f" in {len(lead.wins)} of {len(lead.comparisons)} settings"
    if standing.claim is Claim.WINS:
        headline = f"Use {lead.strategy}."
        reach = f"{firm}, and likely to hold for similar languages."
    elif standing.claim is Claim.WINS_ITS_TARGETS:
        headline = f"Use {lead.strategy} for {_names(*lead.targets)}."
        reach = f"{firm}, but fewer than three targets say nothing about other languages."
    else:
        headline = f"{lead.strategy} is ahead on these targets."
        reach = f"{firm} here, but it is not shown to hold for other languages."
    yield from (headline, f"It leads {_margin(lead)}.", reach)
    if behind := [target for target, mean in target_means(lead.pairs).items() if mean <= 0]:
        yield f"It does not lead on {_names(*behind)}."
    elif standing.claim is Claim.AHEAD:
        yield "It leads on every target tried."
    if unscored := [target for target in standing.results.targets[lead.task] if target not in lead.targets]:
        yield f"Missing scores leave out {_names(*unscored)}."


def _ahead_in_part(standing: Standing) -> Iterator[str]:
    lead, lost = standing.lead, _lost(standing.defeats(standing.task))
    won = [win for win in lead.wins if win.condition not in distinct(lost, "condition")]
    if won:
        yield f"{lead.strategy} is ahead{_where(standing.results, won)}."
        yield f"There it leads {_margin(lead.within(won))}, which is firm on these targets."
        if not lost:
            yield "It has no other firm win on this task."
    else:
        yield "No strategy is best everywhere."
        yield f"{lead.strategy} leads {_margin(lead.within(lead.wins))}{_where(standing.results, lead.wins)}."


def _losses(standing: Standing) -> Iterator[str]:
    for task in standing.results.tasks:
        if defeats := standing.defeats(task):
            lost, rivals = _lost(defeats), distinct(defeats, "rival")
            rivals.sort(key=lambda rival: rival != standing.results.baseline)
            gap = points(max(-comparison.delta for comparison in lost))
            by = f"by {gap} points" if len(lost) == 1 else f"by up to {gap} points"
            yield f"But on {_names(task)}{_where(standing.results, lost)} it firmly loses to {_names(*rivals)}, {by}."


def _lost(defeats: Sequence[Lead]) -> list[Comparison]:
    return [comparison for defeat in defeats for comparison in defeat.losses]


def _runners_up(standing: Standing) -> Iterator[str]:
    lead, best = standing.lead, standing.challengers[0]
    others = [its.strategy for its in standing.challengers if its.wins and its.strategy != lead.strategy]
    duels = [lead_of(standing.results, lead.task, lead.strategy, other) for other in others]
    if level := [duel.rival for duel in duels if not duel.wins and not duel.losses]:
        yield f"It is not told apart from {_names(*level)}, which also beat the baseline."
    if beaten := [duel.rival for duel in duels if duel.wins and not duel.losses]:
        yield f"{_names(*beaten)} also beat the baseline, by less."
    if best.strategy != lead.strategy and best.delta > max(0, lead.delta):
        yield f"{_names(best.strategy)} has a higher mean, but no firm win over the baseline."


def _margin(lead: Lead) -> str:
    test, kind = (lead.by_target, "by target") if lead.can_generalise else (lead.by_pair, "by pair")
    margin = f"{_names(lead.rival)} by {points(test.delta)} F1 points"
    if test.ci_low is None or test.n < FEWEST_PAIRS:
        return margin
    return f"{margin} (95% interval {kind}: {points(test.ci_low)} to {points(test.ci_high)})"


def _handicap(lead: Lead) -> Iterator[str]:
    pairs = lead.within(lead.wins).pairs
    more = mean_of((pair.rival for pair in pairs), "spent")
    fewer = mean_of((pair.reference for pair in pairs), "spent")
    if more and fewer and fewer < EVEN_SHARE * more:
        yield f"{_names(lead.rival)} had only {percent(fewer / more)} as many examples, which may be the cause."


def _where(results: Results, comparisons: Sequence[Comparison]) -> str:
    """The models and budgets of one task's comparisons, after a space. It is empty if they cover the task."""
    conditions = distinct(comparisons, "condition")
    models = list(dict.fromkeys(panel.model for panel, _ in conditions))
    budgets = sorted(distinct(comparisons, "budget"))
    if len(conditions) < len(models) * len(budgets):
        return " " + series((f"with {_names(panel.model)} at {budget:,}" for panel, budget in conditions), 3)
    where = ""
    if len(models) < len(results.models):
        where += f" with {_names(*models)}"
    if len(budgets) < len(results.budgets[comparisons[0].panel.task]):
        where += f" at {series((f'{budget:,}' for budget in budgets), 4)} {results.unit(comparisons[0].panel.task)}"
    return where


def _names(*names: str, most: int = 3) -> str:
    return series((short(name, LONGEST_NAME) for name in names), most)


def _cautions(results: Results) -> Iterator[str]:
    if results.missing:
        yield f"Scores are missing for {len(results.missing):,} of {count(results.size, 'cell')}."
    if at_floor := sum(cell.is_at_floor for cell in results.cells):
        yield f"{at_floor:,} of {count(results.size, 'cell')} scored no more than guessing or a constant answer would."
    if collapsed := sum(cell.collapsed for cell in results.cells):
        yield f"In {count(collapsed, 'cell')} the model collapsed, giving nearly everything one label."
    if all(len(seeds) == 1 for seeds in results.seeds.values()):
        yield "With one seed, the spread over seeds cannot be computed."
    if all(len(targets) == 1 for targets in results.targets.values()):
        yield "With one target, the test by target cannot be computed."


def _small_print(standings: Sequence[Standing]) -> Iterator[str]:
    claims = [standing.claim for standing in standings if standing.challengers]
    if not claims:
        return
    yield (
        "One F1 point is 0.01. A setting is one model at one budget, and a lead is the mean over a task's settings. "
        "An interval by target counts each target's mean difference once, so it describes languages like these. "
        "An interval by pair counts each target and seed, so it describes only these targets. "
        "Intervals are not corrected. A difference is firm if it is significant after correcting for every "
        "planned comparison."
    )
    if Claim.NOT_TOLD_APART in claims:
        yield "Strategies that are not told apart may still differ: more seeds and targets could separate them."
