"""Ends a run: it is complete only if the store says so."""

from budgetxfer.artifacts import layout
from budgetxfer.artifacts.runs import Run
from budgetxfer.errors import WorkFailed


def finish(run: Run) -> None:
    """Move the study's `latest` pointer to a complete run of its whole grid."""
    cells, page = run.plan.cells, run.report_key("report.html")
    stored = run.store.existing({layout.prediction(cell.prediction) for cell in cells})
    missing = [cell for cell in cells if layout.prediction(cell.prediction) not in stored]
    if not run.store.existing([page]):
        raise WorkFailed(f"Run {run.id} has no report. Run the study again; finished trainings are kept.")
    if missing:
        raise WorkFailed(
            f"{len(missing)} of {len(cells)} cells have no result, among them {missing[0].label}. The partial report "
            f"is {run.store.location(page)}. Run the study again to train only what is missing."
        )
    if not run.manifest.narrowed:
        run.point("latest")
