"""Model cards. A template says where the model came from and what it scores, and `card.md` adds the rest."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined

from budgetxfer.artifacts.records import Cell
from budgetxfer.artifacts.runs import Run
from budgetxfer.modeling.outcome import TrainedModel


def render_card(template: str, run: Run, cell: Cell, predictor: TrainedModel, **facts: object) -> str:
    loader = PackageLoader("budgetxfer.pipeline")
    templates = Environment(loader=loader, undefined=StrictUndefined, trim_blocks=True, finalize=_as_markdown_text)
    dataset = run.manifest.datasets.get(cell.task)
    return templates.get_template(template).render(
        run=run,
        cell=cell,
        base=run.manifest.models[cell.model],
        data=dataset and dataset.provenance,
        predictor=predictor,
        task=run.study.tasks[cell.task],
        free=next((its for its in run.plan.bases if its.training == cell.base), None),
        **facts,
    )


def _as_markdown_text(value: object) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~#]", r"\\\g<0>", " ".join(str(value).split()))
