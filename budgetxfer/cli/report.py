"""`budgetxfer report`: a report from a results table alone."""

from pathlib import Path
from typing import Annotated

import typer


def report(
    results: Annotated[
        Path,
        typer.Option(
            metavar="FILE",
            exists=True,
            dir_okay=False,
            help="A CSV, TSV or xlsx table with the columns task, model, target, budget, strategy, seed, f1, examples.",
        ),
    ],
    to: Annotated[Path, typer.Option(metavar="DIR", file_okay=False, help="The folder to write the report in.")],
    baseline: Annotated[
        str | None, typer.Option(help="The strategy to compare the others with. By default top-k-proportional.")
    ] = None,
) -> None:
    """Build a report from a results table alone."""
    from budgetxfer.pipeline.stages.report import report_from_file

    typer.echo(report_from_file(results, to, baseline))
