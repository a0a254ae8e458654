"""The paired comparisons: the paper's Table 4, corrected."""

from collections.abc import Sequence

from budgetxfer.analysis.comparisons import Comparison, Support
from budgetxfer.analysis.results import Results
from budgetxfer.analysis.standings import Standing
from budgetxfer.analysis.table import Column, Entry, Table, Values
from budgetxfer.analysis.wording import count, interval, p_value, signed, stars
from budgetxfer.files.safe_csv import write_csv

COLUMNS = (
    *("model", "task", "budget", "baseline", "strategy"),
    *("n", "delta", "ci_low", "ci_high", "p", "p_bonferroni", "d", "p_by_target"),
    *("targets", "ci_low_by_target", "ci_high_by_target"),
)


def comparisons_csv(comparisons: Sequence[Comparison]) -> bytes:
    """Every comparison in one file with fixed columns, even if there are none."""
    return write_csv(COLUMNS, ([values[name] for name in COLUMNS] for values in map(_values, comparisons)))


def lead_table(standings: Sequence[Standing]) -> Table:
    values = [
        {
            **{"task": standing.task, "strategy": lead.strategy, "rival": lead.rival},
            **{"settings": len(lead.comparisons), "firm_wins": len(lead.wins), "targets": len(lead.targets)},
            **{"delta": lead.delta, "ci_low": lead.by_target.ci_low, "ci_high": lead.by_target.ci_high},
            **{"corrected_p_by_target": standing.corrected_p_by_target, "winner": standing.winner},
        }
        for standing in standings
        if standing.challengers and (lead := standing.lead)
    ]
    columns: dict[str, Column] = {
        **{"Task": "task", "Leader": "strategy", "Against": "rival"},
        "Firm wins": lambda row: f"{row['firm_wins']:,} of {row['settings']:,}",
        "Targets": "targets",
        "Δ F1": lambda row: signed(row["delta"]),
        "95% interval by target": lambda row: interval(row["ci_low"], row["ci_high"]),
        "Corrected p by target": lambda row: p_value(row["corrected_p_by_target"]),
    }
    note = (
        "Each target's difference is averaged over the task's models, budgets and seeds, and counts once. "
        "The p is one-sided, and is multiplied by the number of strategies and the number of tasks."
    )
    return Table.of("leads", "The leads behind the verdict", note, values, columns)


def comparison_tables(results: Results, comparisons: Sequence[Comparison]) -> list[Table]:
    columns: dict[str, Column] = {
        "Budget": "budget",
        "Strategy": lambda row: Entry(
            row["strategy"],
            "" if row["baseline"] == results.baseline else f"against {row['baseline']}",
            strategy=row["strategy"],
        ),
        "Pairs": "n",
        "Trainings": "trainings",
        "Δ F1": lambda row: signed(row["delta"]),
        "95% interval by pair": lambda row: interval(row["ci_low"], row["ci_high"]),
        "d": lambda row: signed(row["d"], 2),
        "p": lambda row: p_value(row["p"]),
        "Corrected p": lambda row: p_value(row["p_bonferroni"]) + stars(row["p_bonferroni"]),
        "p by target": lambda row: p_value(row["p_by_target"]),
        "Corrected by target": lambda row: p_value(row["p_by_target_bonferroni"]),
        "Reading": _reading_entry,
    }
    if not any(comparison.trainings for comparison in comparisons):
        del columns["Trainings"]
    return [
        Table.of(
            f"comparisons-{panel.slug}",
            f"Paired t-tests against {results.baseline} on {panel.title}",
            _note(its),
            [_values(comparison) for comparison in its],
            columns,
            grouped_by=1,
        )
        for panel in results.panels
        if (its := [comparison for comparison in comparisons if comparison.panel == panel])
    ]


def _reading_entry(row: Values) -> Entry:
    if not row["reading"].endswith(Support.BEYOND.value):
        return Entry(row["reading"])
    return Entry(row["reading"], f"{interval(row['ci_low_by_target'], row['ci_high_by_target'])} by target")


def _note(comparisons: Sequence[Comparison]) -> str:
    sentences = [
        "A positive Δ favours the strategy named in the row.",
        f"The Bonferroni correction multiplies p by this model's {count(comparisons[0].family, 'planned comparison')}.",
    ]
    if any(stars(comparison.p_bonferroni) for comparison in comparisons):
        sentences.append("Stars follow the corrected p: * below 0.05, ** below 0.01, *** below 0.001.")
    if identical := sum(comparison.identical_pairs for comparison in comparisons):
        sentences.append(f"In {count(identical, 'pair')} both strategies chose the same examples, so Δ there is zero.")
    if any(comparison.by_target.p is None for comparison in comparisons):
        sentences.append("A dash marks what cannot be computed: a test needs two or more differences that vary.")
    return " ".join(sentences)


def _values(comparison: Comparison) -> Values:
    return {
        "model": comparison.panel.model,
        "task": comparison.panel.task,
        "budget": comparison.budget,
        "baseline": comparison.baseline,
        "strategy": comparison.strategy,
        **comparison.test._asdict(),
        "p_bonferroni": comparison.p_bonferroni,
        "p_by_target": comparison.by_target.p,
        "p_by_target_bonferroni": comparison.corrected(comparison.by_target.p),
        "p_by_training": comparison.p_by_training,
        "family": comparison.family,
        "trainings": comparison.trainings,
        "identical_pairs": comparison.identical_pairs if comparison.trainings else None,
        "reading": _reading(comparison),
        "targets": comparison.by_target.n,
        "ci_low_by_target": comparison.by_target.ci_low,
        "ci_high_by_target": comparison.by_target.ci_high,
    }


def _reading(comparison: Comparison) -> str:
    if comparison.is_decided and comparison.is_at_floor:
        return "neither is above the floor"
    if comparison.is_decided:
        return f"{'better' if comparison.delta > 0 else 'worse'} {comparison.support.value}"
    return f"no test: {comparison.obstacle}" if comparison.obstacle else comparison.support.value
