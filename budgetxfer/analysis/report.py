"""A report's files, by their paths in its folder."""

from textwrap import fill

from budgetxfer.analysis.comparisons import compare
from budgetxfer.analysis.details import Details, strategies_that_need
from budgetxfer.analysis.formats import TEXT_WIDTH, as_csv, as_markdown, as_text
from budgetxfer.analysis.latex import as_latex
from budgetxfer.analysis.outline import outline
from budgetxfer.analysis.page.render import render_page
from budgetxfer.analysis.results import Results
from budgetxfer.analysis.results_file import write_results
from budgetxfer.analysis.standings import Standing
from budgetxfer.analysis.tables.comparisons import comparisons_csv
from budgetxfer.analysis.tables.provenance import truncation_cautions
from budgetxfer.analysis.tables.scores import f1_tables
from budgetxfer.analysis.verdict import verdict
from budgetxfer.files.addresses import without_secrets
from budgetxfer.study.file import dump_study

PAGE, SUMMARY, RESULTS, STUDY = "report.html", "summary.txt", "results.csv", "study.yaml"
NARROWED = "This run was narrowed to part of the study. Its tests are corrected for that part only."


def build_report(results: Results, details: Details | None = None) -> dict[str, bytes]:
    comparisons = compare(results)
    standings = [Standing(results, task) for task in results.tasks]
    found = verdict(
        standings,
        strategies_that_need("target_text", results, details),
        list(truncation_cautions(details)) if details else [],
        strategies_that_need("target_labels", results, details),
    )
    sections = outline(results, comparisons, standings, details)
    warnings = _warnings(details) if details else []
    study = _repeatable_study(details) if details else ""

    paragraphs = [*warnings, *map(str, found.lines), " ".join(found.cautions), found.small_print]
    summary = [*(fill(text, TEXT_WIDTH, break_on_hyphens=False, break_long_words=False) for text in paragraphs if text)]
    summary += map(as_text, f1_tables(results, details))
    files = {
        PAGE: render_page(results, details, warnings, found, sections, study).encode(),
        SUMMARY: ("\n\n".join(summary) + "\n").encode(),
        RESULTS: write_results(results),
        "tables/comparisons.csv": comparisons_csv(comparisons),
        **({STUDY: study.encode()} if study else {}),
    }
    for section in sections:
        for table in section.tables:
            files[f"tables/{table.name}.csv"] = as_csv(table)
            files[f"tables/{table.name}.md"] = as_markdown(table).encode()
            files[f"tables/{table.name}.tex"] = as_latex(table).encode()
        for figure in section.figures:
            files[f"figures/{figure.name}.svg"] = figure.svg
            files[f"figures/{figure.name}.pdf"] = figure.pdf
    return files


def _warnings(details: Details) -> list[str]:
    warnings = [details.study.caveat] if details.study.caveat else []
    if details.manifest.narrowed:
        warnings.append(NARROWED)
    return warnings


def _repeatable_study(details: Details) -> str:
    """The study, with each hub model pinned to the commit that the run used."""
    frozen = details.manifest.models
    models = {
        name: model if frozen[name].is_folder else model.model_copy(update={"revision": frozen[name].commit})
        for name, model in details.study.models.items()
    }
    return without_secrets(dump_study(details.study.model_copy(update={"models": models})))
