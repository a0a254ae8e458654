"""Fills the template. Everything is escaped, and figures are embedded as images, which cannot run scripts."""

from base64 import b64encode
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from budgetxfer.analysis.details import Details
from budgetxfer.analysis.outline import Section
from budgetxfer.analysis.page.chart import means_chart
from budgetxfer.analysis.palette import looks
from budgetxfer.analysis.results import Results, count_trainings, distinct
from budgetxfer.analysis.verdict import Verdict
from budgetxfer.analysis.wording import count, number, short

MOST_ROWS = 300  # of one table; its files hold them all


def render_page(
    results: Results,
    details: Details | None,
    warnings: Sequence[str],
    verdict: Verdict,
    sections: Sequence[Section],
    study: str,
) -> str:
    loader = PackageLoader("budgetxfer.analysis", "page")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters["base64"] = lambda data: b64encode(data).decode()
    environment.filters.update(number=number, short=short)
    return environment.get_template("report.html").render(
        title=details.study.name if details else "Results",
        details=details,
        facts=_facts(results),
        warnings=warnings,
        verdict=verdict,
        chart=means_chart(results),
        sections=sections,
        study=study,
        looks=looks(results.strategies),
        most_rows=MOST_ROWS,
    )


def _facts(results: Results) -> list[str]:
    trainings = count_trainings(results.cells)
    return [
        count(len(results.tasks), "task"),
        count(len(results.models), "model"),
        count(len(distinct(results.cells, "target")), "target"),
        count(len(results.strategies), "strategy", "strategies"),
        count(len(distinct(results.cells, "seed")), "seed"),
        count(results.size, "cell"),
        *([count(trainings, "distinct training")] if trainings else []),
    ]
