"""The report's sections, in order. A new table or figure is placed here."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from budgetxfer.analysis.changes import changes
from budgetxfer.analysis.comparisons import Comparison, controlled_pairs
from budgetxfer.analysis.details import Details
from budgetxfer.analysis.figures.canvas import Figure, drawing
from budgetxfer.analysis.figures.scores import f1_by_budget, forest, learning_curves
from budgetxfer.analysis.figures.sources import allocations, heat_map
from budgetxfer.analysis.results import Panel, Results, slugs
from budgetxfer.analysis.standings import Standing
from budgetxfer.analysis.table import Table
from budgetxfer.analysis.tables import budgets, curves, provenance, rankings, scores, sources
from budgetxfer.analysis.tables.comparisons import comparison_tables, lead_table
from budgetxfer.analysis.wording import series
from budgetxfer.files.addresses import without_secrets
from budgetxfer.study.schema import PARALLEL

MOST_PANELS = 8  # of each kind of figure


@dataclass
class Section:
    title: str
    paragraphs: Sequence[str]
    tables: Sequence[Table] = ()
    figures: Sequence[Figure] = ()
    points: Sequence[str] = field(default=(), kw_only=True)

    def __post_init__(self) -> None:
        self.paragraphs = [without_secrets(paragraph) for paragraph in self.paragraphs if paragraph]
        self.points = [without_secrets(point) for point in self.points]
        self.tables = [table for table in self.tables if table.values]


def outline(
    results: Results, comparisons: Sequence[Comparison], standings: Sequence[Standing], details: Details | None
) -> list[Section]:
    with drawing():
        sections = list(_sections(results, comparisons, standings, details))
    return [section for section in sections if section.tables or section.figures or section.points]


def _sections(
    results: Results, comparisons: Sequence[Comparison], standings: Sequence[Standing], details: Details | None
) -> Iterator[Section]:
    def figures(draw: Callable[..., Iterable[Figure]], *more: object) -> list[Figure]:
        panels: list[Panel] = results.panels[:MOST_PANELS]
        return [figure for panel in panels for figure in draw(results, panel, *more)]

    many = f"The figures show the first {MOST_PANELS} combinations of task and model. The tables show them all."
    yield Section(
        "Scores",
        [many] if len(results.panels) > MOST_PANELS else [],
        [*scores.f1_tables(results, details), *(scores.label_tables(results, details) if details else ())],
        figures(f1_by_budget),
    )
    yield Section(
        "Comparisons",
        _how_to_read(results),
        [lead_table(standings), *comparison_tables(results, comparisons)],
        figures(forest, comparisons),
    )
    if len(results.strategies) > 1:
        yield Section("Rankings", [], [rankings.ranking_table(results), rankings.win_rate_table(results)])
    one_budget = all(len(its) == 1 for its in results.budgets.values())
    yield Section(
        "Budget",
        ["With one budget, the effect of spending more cannot be computed."] if one_budget else [],
        [
            curves.step_table(results),
            curves.worth_table(results),
            budgets.use_table(results),
            budgets.effect_table(results),
            budgets.saving_table(results),
        ],
    )
    yield Section(
        "Sources",
        [_parallel_corpus(details), *_free_labels(details)] if details else [],
        [*sources.source_tables(results), *([sources.similarity_table(details)] if details else ())],
        [*figures(allocations), *(_heat_maps(details) if details else ())],
    )
    yield Section(
        "Training",
        [],
        [
            provenance.missing_table(results),
            provenance.collapsed_table(results),
            *([provenance.truncated_table(details)] if details else ()),
        ],
        figures(learning_curves, details) if details else [],
    )
    if details:
        yield Section("Changes", [f"Since run {details.manifest.previous}:"], points=changes(details))
        barred = series(provenance.barred_from_commerce(details))
        yield Section(
            "Provenance", [barred and f"{barred} may not be used commercially."], list(provenance.run_tables(details))
        )


def _how_to_read(results: Results) -> list[str]:
    paragraphs = [
        "Each test compares two strategies on pairs of scores that have the same target and seed. The effect size d "
        "is the mean difference divided by the standard deviation of the differences. A small corrected p applies "
        "only to these targets. A claim about other languages also needs three or more targets and the test by "
        "target, which counts each target once.",
        "A difference is firm if it rests on three or more pairs and stays significant under two stricter checks. "
        "The first corrects for the comparisons of all the models together. The second counts pairs that share a "
        "training as one observation. The verdict names a winner only if it has a firm win.",
    ]
    for strategy, control in controlled_pairs(results):
        paragraphs.append(
            f"The control {control} draws on several sources but has only as many examples as {strategy} could "
            "use. The difference between those two is therefore due to the sources, not to the amount of data."
        )
    return paragraphs


def _free_labels(details: Details) -> Iterator[str]:
    for base in {base.task: base for base in details.plan.bases}.values():
        yield (
            f"Every {base.task} model also learnt from {base.examples:,} sentences that already had labels, in "
            f"{series(base.allocation, 30)}. No budget was charged for them."
        )


def _parallel_corpus(details: Details) -> str:
    if PARALLEL not in details.manifest.datasets:
        return ""
    limit = f", cut to {details.study.parallel_limit:,} sentences" if details.study.parallel_limit else ""
    papers = "" if details.study.parallel.name == "flores200" else " The paper used FLORES-200's devtest sentences."
    title = details.manifest.datasets[PARALLEL].provenance.title
    return f"Cosine gap was measured on the parallel corpus {title}{limit}.{papers}"


def _heat_maps(details: Details) -> Iterator[Figure]:
    matrices = details.similarities[:MOST_PANELS]
    names = slugs(f"{its.task}-{its.model}-{its.measure.rpartition('/')[2]}" for its in matrices)
    for similarity, slug in zip(matrices, names, strict=True):
        yield from heat_map(similarity, slug)
