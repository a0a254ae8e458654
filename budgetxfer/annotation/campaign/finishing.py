"""The end of a round: writes the model, the batch, the merged labels and the status. The status goes last."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from budgetxfer.analysis.wording import count
from budgetxfer.annotation.campaign import assessment, batches, display, handouts
from budgetxfer.annotation.campaign.flow import ROUND, last_status, state_of
from budgetxfer.annotation.campaign.folder import CONFIGURATION, MERGED, MODEL, PAGE, STATUS, Folder
from budgetxfer.annotation.campaign.records import Batch, Point
from budgetxfer.annotation.campaign.rounds import Labelled, Round
from budgetxfer.annotation.campaign.status import Query, Status
from budgetxfer.artifacts import keys, layout
from budgetxfer.artifacts.records import Cell
from budgetxfer.artifacts.runs import Run, load_examples, load_prediction
from budgetxfer.artifacts.store import Missing
from budgetxfer.corpora import conll, label_studio
from budgetxfer.corpora.work_order import write_labelled
from budgetxfer.errors import WorkFailed
from budgetxfer.modeling.outcome import NGRAMS_FILE, TrainedModel
from budgetxfer.pipeline.cards import render_card
from budgetxfer.pipeline.export import trained_model
from budgetxfer.settings import Settings
from budgetxfer.tasks import Kind

_MODEL_FILES = (NGRAMS_FILE, "config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json", "README.md")


def finish(run: Run, settings: Settings) -> Status:
    folder, this = Folder(run.manifest.campaign or ""), run.store.load(run.key(ROUND), Round)
    campaign, previous, cell = this.campaign, last_status(folder), next(iter(run.plan.cells), None)
    point = _point(run, cell, this) if cell else None
    model = trained_model(run, cell, settings) if cell else None

    folder.prepare()
    folder.store.write(CONFIGURATION, label_studio.configuration(campaign.task, campaign.labels), replace=True)
    if this.new_batch:
        folder.add_batch(this.new_batch)
    done, sent = folder.handed_out(), folder.batches()
    due = [batch for batch in sent if batch.number not in done]
    for batch in due:
        handouts.hand_out(folder, campaign, batch, model)
    for name, labelled in {"train": this.train, "test": this.test}.items():
        _write_labels(folder, name, campaign.task, labelled)
    if cell and point:
        folder.add_point(cell.prediction, point)

    status = _status(run, folder, this, sent, point, model)
    is_saved = bool(previous and previous.model == status.model and folder.store.existing([f"{MODEL}README.md"]))
    if not is_saved:
        _write_model(folder, model)
    if cell and model:
        card = render_card(
            "campaign_card.md", run, cell, model, campaign=campaign, status=status, score=display.score(status)
        )
        folder.store.write(f"{MODEL}README.md", card.encode(), replace=True)
    folder.store.write(PAGE, display.page(status), replace=True)
    folder.store.save(STATUS, status.model_dump(mode="json"), replace=True)
    if previous and previous.model and previous.model != status.model:
        run.store.delete(layout.weights(previous.model))  # each is hundreds of megabytes, and can be trained again
    # Claimed last, so that a run which is killed earlier leaves the batch for the next one to announce.
    files = (
        file for batch in due if folder.claim(batch) for pair in handouts.batch_files(batch).values() for file in pair
    )
    return status.model_copy(update={"batch": list(map(folder.store.location, files))})


def _status(
    run: Run, folder: Folder, this: Round, sent: Sequence[Batch], point: Point | None, model: TrainedModel | None
) -> Status:
    campaign = this.campaign
    ties, doubts = list(assessment.ties(this, sent)), assessment.doubts(this, model) if model else []
    review = handouts.write_review(folder, campaign, [*ties, *doubts])
    return Status(
        state=state_of(this.inputs, len(sent), [batch.number for batch in sent]),
        name=campaign.name,
        kind=campaign.task,
        unit=campaign.budget.unit,
        budget=float(campaign.budget.size),
        spent=float(batches.spent(sent, campaign.budget.unit, campaign.budget)),
        money_spent=float(batches.spent(sent, "money", campaign.budget)) if campaign.budget.has_price else None,
        trained_sentences=len(this.train),
        trained_words=point.words if point else 0,
        tested_sentences=len(this.test),
        has_own_test=bool(campaign.test),
        model=run.plan.cells[0].training if run.plan.cells else None,
        **assessment.scores(this, point, folder.points(), sent),
        shares=list(assessment.shares(this, sent)),
        agreement=this.agreement,
        ties=ties,
        doubts=doubts,
        review=review,
        next_step=assessment.next_step(this, sent),
        notes=[*this.notes, *_notes(run, this, ties, review)],
    )


def _point(run: Run, cell: Cell, this: Round) -> Point:
    try:
        predicted = load_prediction(run.store, cell.prediction)
    except Missing:
        cause = next(iter(run.failures().values()), "Its task was stopped.")
        raise WorkFailed(f"The campaign's model was not trained, so nothing was written. {cause}") from None
    texts = [text for text, _ in load_examples(run.store, run.plan.tests[cell.task][cell.target])]
    recipe, model = run.study.training.model_dump(exclude_defaults=True), run.manifest.models[cell.model].fingerprint
    own_test = sorted(texts) if this.campaign.test else None  # an earlier model may have trained on a new test file
    return Point(
        setup=keys.fingerprint([model, cell.base, recipe, cell.labels, own_test]),
        made=run.manifest.started,
        words=sum(each.sentence.words for each in this.train),
        predictions=dict(zip(map(assessment.text_key, texts), predicted, strict=True)),
    )


def _write_labels(folder: Folder, name: str, kind: Kind, labelled: Sequence[Labelled]) -> None:
    key = f"{MERGED}{name}.{'conll' if kind == 'ner' else 'csv'}"
    if not labelled:
        folder.store.delete(key)
    elif kind == "ner":
        folder.store.write(key, conll.write_text(each.example for each in labelled), replace=True)
    else:
        sentences = [(each.sentence, each.example.label) for each in labelled]
        rows = [(each.row_id or each.id, each.source, each.text, label) for each, label in sentences]
        folder.store.write(key, write_labelled(rows), replace=True)


def _write_model(folder: Folder, model: TrainedModel | None) -> None:
    """The card is removed first and written last, so a folder that has one holds the model that it describes."""
    folder.store.delete(f"{MODEL}README.md")
    with tempfile.TemporaryDirectory() as scratch:
        if model:
            model.save(Path(scratch))
        written = {path.name: path for path in Path(scratch).iterdir()}
        for name, path in written.items():
            folder.store.write(MODEL + name, path.read_bytes(), replace=True)
    for name in set(_MODEL_FILES) - written.keys() - {"README.md"}:
        folder.store.delete(MODEL + name)


def _notes(run: Run, this: Round, ties: Sequence[Query], review: str | None) -> Iterator[str]:
    if ties:
        yield f"The answers tie on {count(len(ties), 'sentence')}. A tie is not used until you settle it in {review}."
    if this.skipped:
        yield f"The annotators skipped {count(len(this.skipped), 'sentence')}. A skipped sentence is not sent again."
    for dataset in run.manifest.datasets.values():
        origin, language = dataset.provenance, run.study.targets[0]
        if origin.bars_commercial_use:
            yield f"The model learnt from {origin.title}, which bars commercial use. 'free_labels: none' avoids that."
        if not this.campaign.labelled and any(file.language == language for file in dataset.files):
            yield f"{origin.title} has labels in '{language}'. To train on them too, list its file under 'labelled'."
