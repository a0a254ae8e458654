"""The campaigns that a scheduler looks after, and which of them have something new."""

from contextlib import suppress

from budgetxfer.annotation.campaign.config import FILE
from budgetxfer.annotation.campaign.flow import begin, unchanged_status
from budgetxfer.annotation.campaign.folder import Folder
from budgetxfer.annotation.campaign.inputs import read_inputs
from budgetxfer.artifacts import layout
from budgetxfer.artifacts.records import Record
from budgetxfer.artifacts.runs import Run
from budgetxfer.artifacts.store import Missing, Store, connect, open_store
from budgetxfer.errors import InputError
from budgetxfer.settings import Settings


class Refusal(Record):
    inputs: str | None  # their fingerprint, if they could be read at all
    message: str


def campaigns(settings: Settings) -> dict[str, str]:
    """Each campaign's address, by its folder's name. The setting may also name a single campaign."""
    if not settings.campaigns:
        return {}
    root = connect(settings.campaigns)
    if root.existing([FILE]):
        return {root.location("").rstrip("/").rpartition("/")[2]: root.location("")}
    return {name: root.location(name) for name in root.folders("") if root.existing([f"{name}/{FILE}"])}


def refusal(store: Store, address: str) -> Refusal | None:
    with suppress(Missing):
        return store.load(layout.refusal(address), Refusal)
    return None


def has_news(address: str, settings: Settings, *, retry: bool) -> bool:
    """Input that was refused is no news, unless someone asks to `retry` it. Otherwise every look would fail."""
    store = open_store(settings.store)
    refused = None if retry else refusal(store, address)
    try:
        inputs = read_inputs(folder := Folder(address))
    except InputError as error:
        return refused is None or refused.message != str(error)
    if unchanged_status(folder, inputs):
        store.delete(layout.refusal(address))  # the bad file was taken away again
        return False
    return refused is None or refused.inputs != inputs.fingerprint


def begin_watched(address: str, settings: Settings, *, force_batch: bool) -> Run:
    store, fingerprint = open_store(settings.store), None
    try:
        inputs = read_inputs(folder := Folder(address))
        fingerprint = inputs.fingerprint
        run = begin(folder, inputs, settings, force_batch=force_batch)
    except InputError as error:
        store.save(layout.refusal(address), Refusal(inputs=fingerprint, message=str(error)).model_dump(), replace=True)
        raise
    store.delete(layout.refusal(address))
    return run
