"""The verdict: a few plain sentences, each read off the comparisons."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from budgetxfer.analysis.comparisons import Comparison, Support
from budgetxfer.analysis.results import Results, distinct, group, mean_of
from budgetxfer.analysis.wording import count, p_value, percent, series

MOST_FINDINGS = 3
# Less than this share of the winner's examples is a handicap that the reader must hear of.
EVEN_SHARE = 0.95


@dataclass(frozen=True)
class Verdict:
    title: str
    sentences: list[str]
    cautions: list[str]


def verdict(results: Results, comparisons: Sequence[Comparison], reads_target: Collection[str] = ()) -> Verdict:
    """`reads_target` holds the strategies that use the target's unlabelled text."""
    decided = [comparison for comparison in comparisons if comparison.is_decided]
    tested = [comparison for comparison in comparisons if comparison.support is not Support.UNTESTED]
    cautions = list(_cautions(results))
    if len(results.missing) == results.size:
        return Verdict("There is no result to report", ["No cell has a score, so nothing can be computed."], cautions)
    if not comparisons:
        return Verdict("There is nothing to compare", ["With one strategy, no comparison can be computed."], cautions)
    if decided:
        title, sentences = _title(decided), [*_findings(results, decided, reads_target), _reach(results, decided)]
    else:
        title, sentences = "These runs cannot tell the strategies apart", []
    return Verdict(title, [*sentences, *_the_rest(comparisons, tested, decided)], cautions)


def _title(decided: Sequence[Comparison]) -> str:
    winners = distinct(decided, "ahead")
    reach = "" if all(comparison.support is Support.BEYOND for comparison in decided) else " on these targets"
    if len(winners) > 1:
        return f"The choice of strategy matters{reach}"
    return f"{winners[0]} beat {series(distinct(decided, 'behind'), 3)}{reach}"


def _findings(results: Results, decided: Sequence[Comparison], reads_target: Collection[str]) -> Iterator[str]:
    """Wins over the baseline come first, as they are the ones that change a plan."""
    by_margin = sorted(decided, key=lambda comparison: (comparison.behind != results.baseline, -abs(comparison.delta)))
    findings = list(group(by_margin, "ahead", "behind").items())
    for (winner, loser), wins in findings[:MOST_FINDINGS]:
        advantage = ", which uses the target's unlabelled text," if winner in reads_target else ""
        yield f"{winner}{advantage} beat {loser} {_margin(results, wins)}.{_handicap(wins)}"
    if others := sum(len(wins) for _, wins in findings[MOST_FINDINGS:]):
        yield f"The comparison tables show {count(others, 'more firm difference')}."


def _margin(results: Results, wins: Sequence[Comparison]) -> str:
    widest = wins[0]
    low, high = sorted(abs(limit or 0) * 100 for limit in (widest.test.ci_low, widest.test.ci_high))
    evidence = f"95% interval {low:.1f} to {high:.1f}, corrected p {_equals(widest.p_bonferroni)}"
    margin = f"{abs(widest.delta) * 100:.1f} F1 points"
    if len(wins) == 1:
        return f"by {margin} on {_condition(widest)} ({evidence})"
    where = f"in {len(wins)} of {len(list(results.conditions()))} conditions"
    return f"{where}, by {abs(wins[-1].delta) * 100:.1f} to {margin}, most on {_condition(widest)} ({evidence})"


def _handicap(wins: Sequence[Comparison]) -> str:
    cells = group((cell for win in wins for pair in win.pairs for cell in (pair.reference, pair.rival)), "strategy")
    winner, loser = wins[0].ahead, wins[0].behind
    more, fewer = mean_of(cells[winner,], "examples"), mean_of(cells[loser,], "examples")
    if not more or fewer is None or fewer >= EVEN_SHARE * more:
        return ""
    return f" But {loser} had only {percent(fewer / more)} as many examples, which may be the cause."


def _reach(results: Results, decided: Sequence[Comparison]) -> str:
    general = [comparison for comparison in decided if comparison.support is Support.BEYOND]
    tried = series(pair.target for comparison in decided for pair in comparison.pairs)
    if not general:
        return f"This holds for the targets tried ({tried}). The test by target does not extend it to other languages."
    if len(general) == len(decided):
        return f"The test by target agrees, so this should carry over to other languages like {tried}."
    which = series((f"{win.ahead} over {win.behind} on {_condition(win)}" for win in general), 3)
    return f"The test by target extends only {which} to similar languages. The rest holds for the targets tried."


def _the_rest(
    planned: Sequence[Comparison], tested: Sequence[Comparison], decided: Sequence[Comparison]
) -> Iterator[str]:
    undecided = [comparison for comparison in tested if not comparison.is_decided]
    if undecided:
        gap = max(abs(comparison.delta) for comparison in undecided) * 100
        which = f"{'the other' if decided else 'the'} {count(len(undecided), 'comparison')} tested"
        yield (
            f"No difference is firm in {which}, where the means lie up to {gap:.1f} F1 points apart. "
            "That does not show the strategies to be equal: more seeds and targets could separate them."
        )
    if fragile := sum(comparison.support is Support.FRAGILE for comparison in tested):
        yield (
            f"A star in the tables marks {fragile:,} of them, but does not survive correcting over all models "
            "and counting each shared training once."
        )
    if untested := [comparison.obstacle for comparison in planned if comparison.obstacle]:
        share = f"{len(untested):,} of {count(len(planned), 'planned comparison')}"
        yield f"The test cannot be computed for {share}: {series(untested)}."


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


def _condition(comparison: Comparison) -> str:
    return f"{comparison.panel.title} at {comparison.budget:,} sentences"


def _equals(p: float | None) -> str:
    text = p_value(p)
    return f"< {text[1:]}" if text.startswith("<") else f"= {text}"
