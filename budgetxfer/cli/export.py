"""`export`: one cell's model."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from budgetxfer.cli.download import reported_run
from budgetxfer.cli.options import OfStudy, RunId
from budgetxfer.errors import InputError, unknown

if TYPE_CHECKING:
    from budgetxfer.artifacts.records import Cell


def export(
    to: Annotated[Path, Option(help="A new or empty folder for the model.")],
    run_id: RunId = None,
    study: OfStudy = None,
    task: str | None = None,
    model: str | None = None,
    target: str | None = None,
    budget: int | None = None,
    strategy: str | None = None,
    seed: int | None = None,
) -> None:
    """Write a cell's model as an ordinary transformers folder.

    Name the cell by its task, model, target, budget, strategy and seed. Leave out any that the study has only one of.
    """
    from budgetxfer.settings import load_settings

    run = reported_run(run_id, study)
    wanted = {"task": task, "model": model, "target": target, "budget": budget, "strategy": strategy, "seed": seed}
    cell = _only_match(run.plan.cells, wanted)

    from budgetxfer.pipeline.export import export

    export(run, cell, to, load_settings())
    print(to)


def _only_match(cells: Sequence[Cell], wanted: Mapping[str, object]) -> Cell:
    def values(field: str) -> list[object]:
        return list(dict.fromkeys(getattr(cell, field) for cell in cells))

    for field, value in wanted.items():
        if value is not None and value not in values(field):
            raise InputError(f"No cell has this {unknown(field, value, values(field))}")
        cells = [cell for cell in cells if value in (None, getattr(cell, field))]
    if len(cells) > 1:
        choices = (f"--{field} ({', '.join(map(str, values(field)))})" for field in wanted if len(values(field)) > 1)
        raise InputError(f"{len(cells)} cells match. Choose one with {' and '.join(choices)}.")
    return cells[0]
