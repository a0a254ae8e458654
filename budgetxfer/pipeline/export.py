"""Writes a cell's model as a folder, with a model card."""

import logging
import tempfile
from contextlib import suppress
from pathlib import Path

from budgetxfer.analysis.scoring import Gold
from budgetxfer.artifacts.records import Cell
from budgetxfer.artifacts.runs import Run, load_examples, load_prediction, load_sample
from budgetxfer.artifacts.store import Missing
from budgetxfer.errors import InputError
from budgetxfer.modeling.outcome import TrainedModel
from budgetxfer.pipeline.cards import render_card
from budgetxfer.pipeline.fitting import fit, restore
from budgetxfer.pipeline.stages import base
from budgetxfer.settings import Settings
from budgetxfer.tasks import METRICS

log = logging.getLogger(__name__)


def export(run: Run, cell: Cell, folder: Path, settings: Settings) -> None:
    folder = folder.resolve()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} already holds something. Give --to a new or empty folder.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".export-") as scratch:
        predictor = trained_model(run, cell, settings)
        draft = Path(scratch, "model")
        predictor.save(draft)
        (draft / "README.md").write_text(_card(run, cell, predictor), encoding="utf-8")
        folder.mkdir(exist_ok=True)
        # The configuration goes last, since without it a half-filled folder cannot pass for a model.
        for path in sorted(draft.iterdir(), key=lambda path: path.name == "config.json"):
            path.replace(folder / path.name)


def trained_model(run: Run, cell: Cell, settings: Settings) -> TrainedModel:
    """Uses the kept weights, or else trains the cell again."""
    try:
        return restore(run, cell, settings)
    except Missing:
        log.info("The store has no weights for %s, so it is trained again", cell.label)
    if cell.base and not run.manifest.models[cell.model].is_built_in:
        base.train(run, [cell.base], settings)
    return fit(run, cell, load_sample(run.store, cell.training), settings).predictor


def _card(run: Run, cell: Cell, predictor: TrainedModel) -> str:
    """Scores these very weights, since training again on other hardware gives slightly different ones."""
    kind = run.study.tasks[cell.task].kind
    test, metric = load_examples(run.store, run.plan.tests[cell.task][cell.target]), METRICS[kind]
    gold, predicted = [example.label for example in test], predictor.predict([example.text for example in test])
    reported = None
    with suppress(Missing):
        if (stored := load_prediction(run.store, cell.prediction)) != predicted:
            reported = metric.score(gold, stored)
    return render_card(
        "study_card.md",
        run,
        cell,
        predictor,
        metric=metric.name,
        f1=metric.score(gold, predicted),
        tallies=metric.tally(gold, predicted),
        floors=Gold(kind, gold),
        tested=len(test),
        reported=reported,
        reads_target_text=cell.strategy in run.manifest.strategies_that_need("target_text"),
        uses_target_labels=cell.target in cell.allocation,
    )
