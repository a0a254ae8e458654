"""Freezes a run's inputs, and reads its files into examples."""

import logging
from collections.abc import Callable
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from budgetxfer.artifacts import keys, layout
from budgetxfer.artifacts.raw_files import RawFiles
from budgetxfer.artifacts.records import FrozenDataset, Manifest, RawFile, Reading, StoredCorpus
from budgetxfer.artifacts.runs import Run, new_run_id, pointed_run, save_examples
from budgetxfer.artifacts.store import FORMAT, Store
from budgetxfer.corpora.readers import read_corpus
from budgetxfer.corpora.sources import Cache, freeze_datasets, freeze_matrices, task_languages, unpacked
from budgetxfer.errors import InputError, WorkFailed
from budgetxfer.files.addresses import public, without_secrets
from budgetxfer.modeling.hub import freeze_model
from budgetxfer.settings import Settings
from budgetxfer.study.schema import PARALLEL, TEXT_OVERLAP, Dataset, Study

log = logging.getLogger(__name__)

_LOCATION_KEYS = ("path", "hub", "similarity", "id")


def start(
    store: Store,
    study: Study,
    settings: Settings,
    *,
    narrowed: bool = False,
    only_planning: bool = False,
    campaign: str | None = None,
    dag_run: str | None = None,
    freeze: Callable[[Study, Settings, Cache], dict[str, FrozenDataset]] = freeze_datasets,
) -> Run:
    """Record each model's commit and each file's bytes, so that nothing upstream can change the run from here on."""
    started = datetime.now(UTC)
    models = {name: freeze_model(model) for name, model in study.models.items()}
    try:
        store.save(layout.FORMAT_FILE, {"format": FORMAT})
    except (OSError, WorkFailed) as error:
        fix = "Set BUDGETXFER_STORE to a folder or bucket that you can write to."
        raise InputError(f"Cannot write to the store {store.location('')}: {error}. {fix}") from None
    cache = RawFiles(store)
    previous = pointed_run(store, study.name, "latest")
    manifest = Manifest(
        study=Study.model_validate(_without_secrets(study.model_dump(mode="json"))),
        narrowed=narrowed or only_planning,
        started=started,
        release=version("budgetxfer"),
        matrices=freeze_matrices(study, cache),
        datasets=freeze(study, settings, cache),
        models=models,
        previous=previous.id if previous else None,
        needs=study.needs(),
        only_planning=only_planning,
        campaign=campaign,
        dag_run=dag_run,
    )
    run = Run(store, new_run_id(started))
    run.save("manifest.json", manifest)
    # A run that will train nothing must not tell the watcher that this data has been dealt with.
    if not manifest.narrowed:
        run.point("started")
        store.delete(layout.pointer(study.name, "refused"))
    return run


def ingest(run: Run, dataset: str) -> None:
    kind, source = run.study.datasets[dataset]
    cache = RawFiles(run.store)
    languages = [name for name in task_languages(run.manifest.datasets) if name in (source.languages or [name])]
    files = unpacked(run.manifest.datasets[dataset].files, languages, cache.load, cache)
    if not files and dataset == PARALLEL:
        fix = f"Name other text under 'parallel', or set 'similarity: {TEXT_OVERLAP}', which needs none."
        raise InputError(f"The parallel text has none of the study's languages. {fix}")
    corpora = [_read(run.store, file, kind, source) for file in files]
    run.store.save(run.dataset_key("corpora", dataset), [corpus.model_dump() for corpus in corpora])
    log.info("Read %s: %s examples in %d files", dataset, f"{sum(c.examples for c in corpora):,}", len(corpora))


def _read(store: Store, file: RawFile, kind: str, source: Dataset) -> StoredCorpus:
    key = keys.reading_key(file.sha256, file.file_type, kind, source)
    reading = store.load(layout.reading(key), Reading) if store.existing([layout.reading(key)]) else None
    if reading is None or not store.existing([layout.corpus(reading.fingerprint)]):
        data = RawFiles(store).load(file.sha256)
        corpus = read_corpus(data, file.location, kind, source.columns, file.file_type, source.format, source.labels)
        fingerprint = save_examples(store, corpus.examples)
        reading = Reading(fingerprint=fingerprint, lines=corpus.lines, notes=corpus.notes, ids=corpus.ids)
        store.save(layout.reading(key), reading.model_dump())
    where = file.model_dump(include={"language", "split", "location"})
    return StoredCorpus(**where, reading=key, fingerprint=reading.fingerprint, examples=len(reading.lines))


def _without_secrets(value: Any, key: str = "") -> Any:
    """The study is stored and shown, and an address in it may carry a token."""
    if isinstance(value, dict):
        return {name: _without_secrets(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_without_secrets(item, key) for item in value]
    if not isinstance(value, str):
        return value
    return public(value) if key in _LOCATION_KEYS else without_secrets(value)
