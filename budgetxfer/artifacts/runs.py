"""A run is a store and an id. This is typed access to what its stages have written."""

import logging
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from os.path import commonprefix
from typing import Literal

from pydantic import Field

from budgetxfer.artifacts import keys, layout
from budgetxfer.artifacts.records import Finding, Manifest, Plan, Record, Sample, StoredCorpus, TrainingRecord
from budgetxfer.artifacts.store import Damaged, Missing, Store
from budgetxfer.errors import InputError, unknown
from budgetxfer.study.schema import PARALLEL, Study
from budgetxfer.tasks import Example

log = logging.getLogger(__name__)

RUN_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{8}")
Pointer = Literal["latest", "started"]


class _PointerFile(Record):
    run: str = Field(pattern=f"^{RUN_ID.pattern}$")


class _Failure(Record):
    training: str
    error: str


def new_run_id(now: datetime) -> str:
    """Ids sort by starting time, to the millisecond."""
    return f"{now:%Y%m%d-%H%M%S}-{now.microsecond // 1000:03x}{secrets.token_hex(3)[:5]}"


@dataclass(frozen=True)
class Run:
    store: Store
    id: str

    def __post_init__(self) -> None:
        if not RUN_ID.fullmatch(self.id):
            raise InputError(
                f"'{self.id}' is not a run id. They look like 20270102-151918-1f3a9c0e. For a study, use --study."
            )

    def key(self, name: str) -> str:
        return layout.in_run(self.id, name)

    def save(self, name: str, record: Record) -> None:
        self.store.save(self.key(name), record.model_dump(mode="json"))

    @cached_property
    def manifest(self) -> Manifest:
        return self.store.load(self.key("manifest.json"), Manifest)

    @cached_property
    def plan(self) -> Plan:
        return self.store.load(self.key("plan.json.gz"), Plan)

    @property
    def study(self) -> Study:
        return self.manifest.study

    def corpora(self, dataset: str) -> list[StoredCorpus]:
        return self.store.load(self.dataset_key("corpora", dataset), list[StoredCorpus])

    def findings(self, dataset: str) -> list[Finding]:
        return self.store.load(self.dataset_key("findings", dataset), list[Finding])

    def dataset_key(self, what: Literal["corpora", "findings"], dataset: str) -> str:
        folder = self.key(f"{what}/")
        unshortened = folder + layout.segment(dataset, ".json", shorten=False)
        return _key_in_use(self.store, folder + layout.segment(dataset, ".json"), unshortened)

    def parallel_corpora(self) -> list[StoredCorpus]:
        """Each language's splits, in their aligned order."""
        return sorted(self.corpora(PARALLEL), key=lambda corpus: (corpus.language, corpus.split))

    def similarity_key(self, model: str) -> str:
        """Names this model's cosine gaps, which are stored as target -> source -> gap."""
        corpora = {f"{corpus.language}/{corpus.split}": corpus.fingerprint for corpus in self.parallel_corpora()}
        frozen = self.manifest.models[model]
        return keys.key("similarity", model=frozen.fingerprint, corpora=corpora, limit=self.study.parallel_limit)

    def failures(self) -> dict[str, str]:
        """Why each training that raised an error did so. One that was killed leaves no entry."""
        errors = {}
        for key in self.store.keys(self.key("failures/")):
            with suppress(Damaged):  # the report still lists the training, without its reason
                failure = self.store.load(key, _Failure)
                errors[failure.training] = failure.error
        return errors

    def record_failure(self, training: str, error: str) -> None:
        self.store.save(self.key(f"failures/{training}.json"), {"training": training, "error": error}, replace=True)

    def report_key(self, name: str = "") -> str:
        return self.key(f"report/{name}")

    def point(self, pointer: Pointer) -> None:
        """Move the study's pointer here, unless a run that started later already has it."""
        current = pointed_run(self.store, self.study.name, pointer)
        if current is None or current.id < self.id:
            self.store.save(_pointer_key(self.store, self.study.name, pointer), {"run": self.id}, replace=True)


def pointed_run(store: Store, study: str, pointer: Pointer) -> Run | None:
    """A damaged pointer counts as none, so that the study can run again and replace it."""
    try:
        return _follow(store, _pointer_key(store, study, pointer))
    except Damaged as error:
        log.warning("%s", error)
        return None
    except Missing:
        return None


def _follow(store: Store, key: str) -> Run:
    try:
        return Run(store, store.load(key, _PointerFile).run)
    except Damaged as error:
        raise Damaged(f"{error} Name a run by its id, or run the study again to replace this file.") from None


def _pointer_key(store: Store, study: str, pointer: Pointer) -> str:
    return _key_in_use(store, layout.pointer(study, pointer), layout.pointer(study, pointer, shorten=False))


def _key_in_use(store: Store, key: str, unshortened: str) -> str:
    """Some S3 servers accept a long name whole. A store that already holds such a key goes on using it."""
    if key != unshortened and unshortened in store.keys(commonprefix([key, unshortened])):  # noqa: RUF071
        return unshortened
    return key


def find_run(store: Store, run_id: str | None = None, study: str | None = None) -> Run:
    """The run with this id or else the newest `latest`, of this study or of any."""
    if run_id:
        run = Run(store, run_id)
        if not store.keys(run.key("manifest.json")):
            raise InputError(f"{store.location('')} has no run {run_id}.")
        return run
    pointers = [key for key in store.keys(layout.STUDIES) if key.endswith("/latest.json")]
    if study:
        pointers = list({_pointer_key(store, study, "latest")}.intersection(pointers))
        folders = store.folders(layout.STUDIES)
        if folders and not pointers and layout.segment(study) not in folders:
            raise InputError(f"In {store.location('')}: {unknown('study', study, map(layout.name_in, folders))}")
    runs = [_follow(store, key) for key in pointers]
    if not runs:
        raise InputError(
            f"{store.location('')} has no complete run{f' of {study}' if study else ''}. Run a study, check "
            "BUDGETXFER_STORE, or name a partial or narrowed run by its id."
        )
    return max(runs, key=lambda run: run.id)


def save_examples(store: Store, examples: list[Example]) -> str:
    fingerprint = keys.fingerprint(examples)
    if not store.existing([layout.corpus(fingerprint)]):
        store.save(layout.corpus(fingerprint), examples)
    return fingerprint


def load_examples(store: Store, fingerprint: str) -> list[Example]:
    return list(map(Example._make, store.load(layout.corpus(fingerprint), list[tuple[str, str]])))


def load_sample(store: Store, training: str) -> list[Example]:
    sample = store.load(layout.sample(training), Sample)
    corpora = {language: load_examples(store, fingerprint) for language, fingerprint in sample.corpora.items()}
    return [corpora[language][row] for language in sorted(sample.rows) for row in sample.rows[language]]


def load_prediction(store: Store, key: str) -> list[str]:
    """One label for each test example, in the shape of `Example.label`."""
    return store.load(layout.prediction(key), list[str])


def load_training(store: Store, key: str) -> TrainingRecord:
    return store.load(layout.training(key), TrainingRecord)
