"""What the stages store for one another. A new field needs a default, so that older stores still open."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import ClassVar

from pydantic import BaseModel, ConfigDict, field_validator

from budgetxfer.artifacts import keys
from budgetxfer.study.schema import NGRAMS, Study
from budgetxfer.study.strategies import STORED


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Provenance(Record):
    """Where a dataset came from and what may be done with it."""

    title: str
    revision: str | None = None
    licence: str | None = None
    credit: str | None = None
    bars_commercial_use: bool = False


class RawFile(Record):
    """One file as it was fetched, before any parsing."""

    language: str
    split: str
    location: str
    file_type: str  # the suffix that picks its reader, such as ".tsv"
    sha256: str


class FrozenDataset(Record):
    provenance: Provenance
    files: list[RawFile]


class FrozenModel(Record):
    id: str
    commit: str  # for a folder, the fingerprint of its files
    layers: int | None
    is_folder: bool = False

    @property
    def is_built_in(self) -> bool:
        return self.id == NGRAMS and not self.is_folder

    @property
    def fingerprint(self) -> str:
        return keys.fingerprint({"commit": self.commit, "layers": self.layers})


class Manifest(Record):
    """Everything that a run reads, frozen when it starts."""

    study: Study
    narrowed: bool
    started: datetime
    release: str
    datasets: dict[str, FrozenDataset]  # by task name, and "parallel"
    models: dict[str, FrozenModel]
    matrices: dict[str, str]  # a similarity file's location -> its hash
    previous: str | None  # the study's latest complete run when this one started
    needs: Mapping[str, Sequence[str]] | None = None  # what each strategy read, so that no plugin is needed to tell
    campaign: str | None = None  # the address of the campaign that the run trains for
    only_planning: bool = False
    dag_run: str | None = None  # Airflow's id for the run

    @field_validator("study", mode="before")
    @classmethod
    def _as_stored(cls, study: object) -> Study:
        return Study.model_validate(study, context=STORED)

    def strategies_that_need(self, need: str) -> list[str]:
        return [label for label, needs in (self.needs or self.study.needs()).items() if need in needs]


class Reading(Record):
    """What a reader found in one file, beside its examples."""

    fingerprint: str
    lines: list[int]
    notes: dict[str, list[int]]
    ids: list[str]


class StoredCorpus(Record):
    """One file's examples, as read."""

    language: str
    split: str
    location: str
    reading: str  # the key of what the reader returned, line numbers included
    fingerprint: str
    examples: int


class Finding(Record):
    """A data check that did not pass."""

    dataset: str
    language: str
    split: str
    check: str  # a plain phrase, such as "duplicate examples"
    fatal: bool
    count: int
    examples: list[str]  # a few, each with its file and line


class Similarity(Record):
    """One measure's matrix for one task and model."""

    task: str
    model: str
    measure: str
    values: dict[str, dict[str, float]]  # target -> source -> similarity


class LeftOut(Record):
    task: str
    language: str
    reason: str


class Cell(Record):
    task: str
    model: str
    target: str
    budget: int
    strategy: str  # its label
    seed: int
    allocation: dict[str, int]  # in selection order
    words: int
    training: str
    prediction: str
    entities: int | None = None  # in NER
    base: str | None = None  # the key of the training that this one starts from
    unlabelled: str | None = None  # the fingerprint of the target's text, if the model reads it
    labels: list[str] | None = None  # of the head; by default the base's and the examples'

    @property
    def examples(self) -> int:
        return sum(self.allocation.values())

    @property
    def label(self) -> str:
        return f"{self.task} {self.model} {self.target} {self.budget} {self.strategy} seed {self.seed}"


class Base(Record):
    """The training on free labels that a task's cells start from. There is one for all targets and seeds."""

    task: str
    model: str
    allocation: dict[str, int]
    words: int
    training: str
    seed: ClassVar[int] = 0
    base: ClassVar[None] = None
    unlabelled: ClassVar[None] = None
    labels: ClassVar[None] = None

    @property
    def examples(self) -> int:
        return sum(self.allocation.values())

    @property
    def label(self) -> str:
        return f"{self.task} {self.model} base"


class Sample(Record):
    """A training's examples: these rows, in this order, of each language's corpus, the languages sorted by code."""

    corpora: dict[str, str]  # language -> fingerprint
    rows: dict[str, list[int]]


class Plan(Record):
    cells: list[Cell]
    pending: list[str]  # the trainings that lacked a prediction when the plan was made
    tests: dict[str, dict[str, str]]  # task -> target -> the fingerprint of the test examples
    similarities: list[Similarity]
    left_out: list[LeftOut]
    bases: list[Base] = []

    def trainings(self) -> dict[str, list[Cell]]:
        """The cells that share each training."""
        shared: dict[str, list[Cell]] = {}
        for cell in self.cells:
            shared.setdefault(cell.training, []).append(cell)
        return shared


class Epoch(Record):
    epoch: int
    loss: float
    validation_f1: float | None  # None when there is no validation split


class TrainingRecord(Record):
    model: str  # the frozen model's fingerprint
    labels: list[str]
    history: list[Epoch]
    best_epoch: int
    examples: int
    words: int
    seconds: float
    hardware: str
    versions: dict[str, str]
    truncated: int = 0  # the sample's classification texts that were cut at `max_length`
    precision: str | None = None  # the one that was used, which the study may leave to the device


class Job(Record):
    """What one mapped task or pod does. Keys are plain hex, so they are safe in a template and a command."""

    label: str
    keys: list[str]
