"""The report's outline, and the files that it becomes."""

from markupsafe import escape

from budgetxfer.analysis.comparisons import compare
from budgetxfer.analysis.details import Details, reads_target
from budgetxfer.analysis.formats import as_csv, as_text
from budgetxfer.analysis.results import Results
from budgetxfer.analysis.results_file import write_results
from budgetxfer.analysis.tables.comparisons import comparisons_csv
from budgetxfer.analysis.tables.scores import f1_tables
from budgetxfer.analysis.verdict import verdict

PAGE, SUMMARY, RESULTS = "report.html", "summary.txt", "results.csv"


def build_report(results: Results, details: Details | None = None) -> dict[str, bytes]:
    comparisons = compare(results)
    found = verdict(results, comparisons, reads_target(results, details))
    tables = f1_tables(results, details)
    caveat = details.study.caveat if details else None
    summary = "\n\n".join(filter(None, [caveat, found.title, *found.sentences, *found.cautions, *map(as_text, tables)]))
    return {
        RESULTS: write_results(results),
        "tables/comparisons.csv": comparisons_csv(comparisons),
        **{f"tables/{table.name}.csv": as_csv(table) for table in tables},
        SUMMARY: summary.encode(),
        PAGE: f'<!doctype html><meta charset="utf-8"><pre>{escape(summary)}</pre>'.encode(),
    }
