"""One round of a campaign: `begin`, a study's `base` and `train` stages, and `finish`. Each is safe to repeat."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from budgetxfer.annotation.campaign.folder import CONFIGURATION, MODEL, OWN_STORE, PAGE, STATUS, Folder
from budgetxfer.annotation.campaign.inputs import Inputs, read_inputs
from budgetxfer.annotation.campaign.status import Status
from budgetxfer.artifacts import keys
from budgetxfer.artifacts.runs import Run
from budgetxfer.artifacts.store import Missing, open_store
from budgetxfer.progress import show_log
from budgetxfer.settings import Settings, load_settings

if TYPE_CHECKING:
    from budgetxfer.annotation.campaign.rounds import Round

log = logging.getLogger(__name__)

ROUND = "round.json.gz"


def run_campaign(folder: str | Path, *, next_batch: bool = False) -> dict[str, Any]:
    """Read what came back, train, score and write the batch that is due. Returns what `--json` prints.

    `next_batch` asks for a new batch even if the last one is not all back.
    """
    show_log()
    return advance(Folder(str(folder)), load_settings(), force_batch=next_batch).summary()


def advance(folder: Folder, settings: Settings, *, force_batch: bool = False) -> Status:
    inputs = read_inputs(folder)
    if not force_batch and (status := unchanged_status(folder, inputs)):
        return status
    # Imported only now, so that a round with nothing new is quick.
    from budgetxfer.annotation.campaign.finishing import finish
    from budgetxfer.pipeline.stages import base, train

    if folder.is_local and "store" not in settings.model_fields_set:  # so that the working folder does not matter
        settings = settings.model_copy(update={"store": folder.store.location(OWN_STORE)})
    run = begin(folder, inputs, settings, force_batch=force_batch)
    base.train(run, [key for job in base.pending(run) for key in job.keys], settings)
    train.train(run, run.plan.pending, settings)
    return finish(run, settings)


def state_of(inputs: str, batches: int, handed_out: Sequence[int]) -> str:
    return keys.fingerprint([inputs, batches, sorted(handed_out)])


def last_status(folder: Folder) -> Status | None:
    with suppress(Missing):  # it is made again from the other files
        return folder.store.load(STATUS, Status)
    return None


def unchanged_status(folder: Folder, inputs: Inputs) -> Status | None:
    status = last_status(folder)
    if status is None or status.state != state_of(inputs.fingerprint, len(inputs.batches), inputs.handed_out):
        return None
    outputs = [PAGE, CONFIGURATION, *([f"{MODEL}README.md"] if status.model else [])]
    return status if all(folder.store.existing([key]) for key in outputs) else None


def begin(folder: Folder, inputs: Inputs, settings: Settings, *, force_batch: bool = False) -> Run:
    """Checks every file and plans the training. The campaign's own files stay as they are."""
    from budgetxfer.annotation.campaign.batches import likely_tests
    from budgetxfer.annotation.campaign.rounds import work_out
    from budgetxfer.pipeline.one_model import plan_one_model

    campaign, (this, text) = inputs.campaign, work_out(inputs, force_batch=force_batch)
    log.info("The campaign has %s labelled sentences to train on, and %s to test on", len(this.train), len(this.test))
    # Predicting tomorrow's test sentences today lets every model of the curve be scored on one test set.
    ahead = [] if campaign.test else [each.for_model(campaign.task) for each in likely_tests(text, campaign)]
    run = plan_one_model(
        open_store(settings.store),
        campaign.study(),
        settings,
        folder.address,
        examples=[each.example for each in this.train],
        labels=campaign.head,
        unlabelled=[each.text for each in text],
        to_predict=list(dict.fromkeys([*ahead, *(each.example.text for each in this.test)])),
    )
    run.save(ROUND, _without_addresses(this))
    return run


def _without_addresses(this: Round) -> Round:
    """An address may carry a token, and the end of the round needs none of them."""
    changes = {
        "text": ("-",),
        "labelled": ("-",) * len(this.campaign.labelled),
        "dataset": None,
        "test": this.campaign.test and "-",
    }
    return this.model_copy(update={"campaign": this.campaign.model_copy(update=changes)})
