"""Writes a cell's model as an ordinary `transformers` folder."""

import logging
import re
import tempfile
from contextlib import suppress
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from budgetxfer.analysis.scoring import Gold
from budgetxfer.artifacts import layout
from budgetxfer.artifacts.records import Cell
from budgetxfer.artifacts.runs import Run, load_examples, load_prediction, load_training
from budgetxfer.artifacts.store import Missing
from budgetxfer.errors import InputError
from budgetxfer.modeling.devices import choose_device, choose_precision
from budgetxfer.modeling.hub import model_folder
from budgetxfer.modeling.loading import load_model, load_weights, save_model
from budgetxfer.modeling.prediction import Predictor
from budgetxfer.modeling.tokenizing import load_tokenizer
from budgetxfer.pipeline.stages.train import fit
from budgetxfer.settings import Settings
from budgetxfer.tasks import METRICS

log = logging.getLogger(__name__)


def export(run: Run, cell: Cell, folder: Path, settings: Settings) -> None:
    """Uses the kept weights, or else trains the cell again."""
    folder = folder.resolve()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} already holds something. Give --to a new or empty folder.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".export-") as scratch:
        try:
            predictor = _kept(run, cell, settings)
        except Missing:
            log.info("The store has no weights for %s, so it is trained again", cell.label)
            predictor = fit(run, cell, settings).predictor
        draft = Path(scratch, "model")
        save_model(predictor.model, draft)
        predictor.tokenizer.save_pretrained(draft)
        (draft / "README.md").write_text(_card(run, cell, predictor), encoding="utf-8")
        folder.mkdir(exist_ok=True)
        # The configuration goes last, since without it a half-filled folder cannot pass for a model.
        for path in sorted(draft.iterdir(), key=lambda path: path.name == "config.json"):
            path.replace(folder / path.name)


def _kept(run: Run, cell: Cell, settings: Settings) -> Predictor:
    weights = run.store.load_bytes(layout.weights(cell.training))
    frozen, kind, recipe = run.manifest.models[cell.model], run.study.tasks[cell.task].kind, run.study.training
    source = model_folder(frozen)
    model = load_model(source, frozen.layers, kind, load_training(run.store, cell.training).labels)
    load_weights(model, weights)
    device = choose_device(settings.device)
    model.to(device)
    tokenizer = load_tokenizer(source, split_words=kind == "ner")
    return Predictor.of(model, tokenizer, kind, recipe.max_length, choose_precision(recipe.precision, device))


def _card(run: Run, cell: Cell, predictor: Predictor) -> str:
    """Scores these very weights, since training again on other hardware gives slightly different ones."""
    test, metric = load_examples(run.store, run.plan.tests[cell.task][cell.target]), METRICS[predictor.kind]
    gold, predicted = [example.label for example in test], predictor.predict([example.text for example in test])
    reported = None
    with suppress(Missing):
        if (stored := load_prediction(run.store, cell.prediction)) != predicted:
            reported = metric.score(gold, stored)
    templates = Environment(
        loader=PackageLoader("budgetxfer.pipeline"),
        undefined=StrictUndefined,
        trim_blocks=True,
        finalize=_as_markdown_text,
    )
    return templates.get_template("model_card.md").render(
        run=run,
        cell=cell,
        base=run.manifest.models[cell.model],
        data=run.manifest.datasets[cell.task].provenance,
        predictor=predictor,
        metric=metric.name,
        f1=metric.score(gold, predicted),
        tallies=metric.tally(gold, predicted),
        floors=Gold(predictor.kind, gold),
        tested=len(test),
        reported=reported,
        reads_target_text=cell.strategy in run.manifest.strategies_that_need("target_text"),
        uses_target_labels=cell.target in cell.allocation,
    )


def _as_markdown_text(value: object) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~#]", r"\\\g<0>", " ".join(str(value).split()))
