"""A study says what to find out. Everything that can change a result is a field here."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from budgetxfer.errors import InputError, unknown
from budgetxfer.selection.measures import COSINE_GAP, TEXT_OVERLAP
from budgetxfer.selection.registry import Need
from budgetxfer.study.sections import Count, KeyProblem, Name, Names, Section, distinct, one_of
from budgetxfer.study.strategies import STORED, Measure, StrategyConfig, default_baseline
from budgetxfer.study.training import Training
from budgetxfer.tasks import Kind

MAX_CELLS = 100_000
CATALOGUE_KINDS = {"masakhaner2": "ner", "afrisenti": "classification", "sib200": "parallel", "flores200": "parallel"}
FORMATS = ("text", "conll", "csv", "tsv", "xlsx", "json", "jsonl", "parquet")
NGRAMS = "ngrams"  # the built-in model's id
PARALLEL = "parallel"  # the parallel corpus's name among a run's datasets, which are otherwise named by task


def _without_thousands_marks(budgets: Any) -> Any:
    """YAML reads [2,500] as two budgets."""
    for left, right in pairwise(budgets) if isinstance(budgets, list) else ():
        if isinstance(left, str) and isinstance(right, str) and re.fullmatch(r"\d,\d{3}|\d+,0\d\d", f"{left},{right}"):
            raise ValueError(f"'{left},{right}' reads as two budgets. Write thousands with no comma: {left}{right}.")
    return budgets


def _free_labels(value: Any) -> Any:
    if isinstance(value, str) and not re.fullmatch(r"\d+|all|none", value):
        raise ValueError(f"this should be a number of sentences, 'all' or 'none', not '{value}'.")
    return None if value == "none" else value


Budgets = Annotated[
    tuple[Count, ...], Field(min_length=1), BeforeValidator(_without_thousands_marks), AfterValidator(distinct)
]
FreeLabelCount = Annotated[Count | Literal["all"] | None, BeforeValidator(_free_labels)]


class Columns(Section):
    """Columns that do not go by their usual names."""

    text: str | None = None
    label: str | None = None


class Dataset(Section):
    """Where a corpus comes from: one of `name`, `path` and `hub`."""

    name: Annotated[str, one_of("dataset", CATALOGUE_KINDS)] | None = None
    """A catalogued dataset."""
    path: str | None = None
    """A local, `s3://` or `https://` pattern with `{language}` and, for a task, `{split}`."""
    hub: str | None = None
    """A dataset on the Hugging Face hub, with one configuration a language."""
    revision: str | None = None
    """A branch or commit. For a catalogued dataset it replaces the pinned commit and its checksums."""
    languages: Names | None = None
    """The languages to read; by default all that can be found."""
    splits: dict[Literal["train", "dev", "test"], str] = Field(default_factory=dict)
    """What the source calls each split, if not these."""
    format: Annotated[str, one_of("format", FORMATS)] | None = None
    """How to read the files at `path`; by default their extension decides."""
    columns: Columns = Columns()
    labels: Names | None = None
    """The only classes or entity types allowed."""
    licence: str | None = None
    """Shown in the report and in model cards."""

    @classmethod
    def from_shorthand(cls, text: str) -> Any:
        return {"path" if any(mark in text for mark in "{/.") else "name": text}

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if sum(source is not None for source in (self.name, self.path, self.hub)) != 1:
            raise ValueError("give exactly one of 'name', 'path' and 'hub'.")
        if self.path is not None and "{language}" not in self.path:
            raise ValueError(f"the path '{self.path}' needs {{language}} where each language's name goes.")
        if self.format is not None and self.path is None:
            raise ValueError("'format' applies only to the files at a 'path'. Remove it.")
        return self


class Task(Section):
    dataset: Dataset
    budgets: Budgets
    """Labels to buy, in the task's `unit`, the validation split included."""
    unit: Literal["sentences", "words"] = "sentences"
    free_labels: FreeLabelCount = None
    """How many labelled sentences of other languages train the base model that every cell starts from."""
    kind: Kind = "classification"
    """`ner` by default for a task named `ner` and for a catalogued NER dataset."""
    targets: Names | None = None
    """Replaces the study's targets for this task."""
    sources: Names | None = None
    """The only languages that strategies may pick."""
    test_limit: Count | None = None
    """Score on a fixed random sample of this many test examples."""

    @model_validator(mode="after")
    def _can_tell_splits_apart(self) -> Self:
        if self.dataset.path is not None and "{split}" not in self.dataset.path:
            raise ValueError(f"the path '{self.dataset.path}' needs {{split}} where 'train' or 'test' goes.")
        return self


class Model(Section):
    id: str
    """A hub id, a folder or `ngrams`."""
    revision: str | None = None
    layers: Count | None = None
    """Keep only the first layers, for similarity as well as training."""

    @classmethod
    def from_shorthand(cls, text: str) -> Any:
        return {"id": text}


class Study(Section):
    name: Name
    caveat: str | None = None
    """A warning for the top of the report."""
    targets: Names
    tasks: Annotated[dict[Name, Task], Field(min_length=1)]
    models: Annotated[dict[Name, Model], Field(min_length=1)]
    strategies: Annotated[tuple[StrategyConfig, ...], Field(min_length=1)]
    seeds: Annotated[tuple[Annotated[int, Field(ge=0, lt=2**32)], ...], Field(min_length=1), AfterValidator(distinct)]
    baseline: Name = Field(default_factory=lambda fields: default_baseline(fields.get("strategies", ())))
    """The label of the strategy that the others are compared with."""
    similarity: Measure = COSINE_GAP
    """`cosine-gap`, `text-overlap` or a matrix file."""
    parallel: Dataset = Dataset(name="flores200")
    """The aligned sentences for cosine gap."""
    parallel_limit: Annotated[int, Field(ge=2)] | None = None
    """Use only this many of them."""
    held_out: Names | None = None
    """Languages that the base model never trains on, beside the targets."""
    training: Training = Field(default=Training(), validate_default=True)
    keep_weights: bool = False
    """Store each training's weights, so that `export` need not train again."""

    @model_validator(mode="before")
    @classmethod
    def _infer_task_kinds(cls, fields: Any) -> Any:
        if isinstance(fields, Mapping) and isinstance(fields.get("tasks"), Mapping):
            return {**fields, "tasks": {name: _with_kind(name, task) for name, task in fields["tasks"].items()}}
        return fields

    @field_validator("training")
    @classmethod
    def _choose_defaults(cls, training: Training, info: ValidationInfo) -> Training:
        if info.context == STORED:
            return training
        has_base = any(task.free_labels for task in info.data.get("tasks", {}).values())
        labels_target = any("target_labels" in config.strategy.needs for config in info.data.get("strategies", ()))
        return training.for_few_labels() if has_base or labels_target else training

    @model_validator(mode="after")
    def _can_be_trained(self, info: ValidationInfo) -> Self:
        if info.context == STORED:
            return self
        for name, task in self.tasks.items():
            for config in self.strategies:
                if "free_labels" in config.strategy.needs and not task.free_labels:
                    raise KeyProblem("tasks", f"{config.name} needs a base model. Give the task '{name}' free_labels.")
                if config.strategy.control_for and task.unit != "sentences":
                    raise KeyProblem("tasks", f"{config.name} matches sentences, so it needs budgets in sentences.")
        for model in (model for model in self.models.values() if model.id == NGRAMS):
            if model.layers or model.revision:
                raise KeyProblem("models", f"{NGRAMS} has no layers and no revision. Remove those keys.")
            if any(task.kind == "ner" for task in self.tasks.values()):
                raise KeyProblem("models", f"{NGRAMS} can only classify whole texts. Give NER a study of its own.")
            if COSINE_GAP in self.measures:
                raise KeyProblem("models", f"{NGRAMS} cannot measure cosine gap. Set 'similarity: {TEXT_OVERLAP}'.")
        return self

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        labels = [strategy.label for strategy in self.strategies]
        if len(set(labels)) < len(labels):
            raise KeyProblem("strategies", "a strategy is listed twice. Give each entry a 'label' of its own.")
        if self.baseline not in labels:
            raise KeyProblem("baseline", unknown("baseline", self.baseline, labels))
        if PARALLEL in self.tasks:
            raise KeyProblem("tasks", f"a task cannot be named '{PARALLEL}'. Choose another name.")
        if self.size > MAX_CELLS:
            raise ValueError(f"the grid has {self.size:,} cells and the limit is {MAX_CELLS:,}. Split the study.")
        return self

    @property
    def size(self) -> int:
        conditions = sum(len(self.targets_of(name)) * len(task.budgets) for name, task in self.tasks.items())
        return conditions * len(self.models) * len(self.strategies) * len(self.seeds)

    @property
    def measures(self) -> list[str]:
        """The similarity measures that some strategy reads."""
        return list(dict.fromkeys(filter(None, map(self.measure_of, self.strategies))))

    @property
    def datasets(self) -> dict[str, tuple[str, Dataset]]:
        """Each dataset that a run reads, by name, with its kind."""
        parallel = {PARALLEL: (PARALLEL, self.parallel)} if COSINE_GAP in self.measures else {}
        return {**{name: (task.kind, task.dataset) for name, task in self.tasks.items()}, **parallel}

    def targets_of(self, task: str) -> tuple[str, ...]:
        return self.tasks[task].targets or self.targets

    @property
    def all_targets(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(target for task in self.tasks for target in self.targets_of(task)))

    @property
    def kept_from_base(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.all_targets, *(self.held_out or ())]))

    def measure_of(self, config: StrategyConfig) -> str | None:
        return config.similarity or self.similarity if "similarity" in config.strategy.needs else None

    def needs(self) -> dict[str, list[Need]]:
        """What each strategy reads, by its label. Text overlap is measured on the target's text."""
        needs = {}
        for config in self.strategies:
            own = set(config.strategy.needs)
            if self.measure_of(config) == TEXT_OVERLAP:
                own.add("target_text")
            needs[config.label] = sorted(own)
        return needs

    def narrowed(
        self,
        targets: Sequence[str] | None = None,
        models: Sequence[str] | None = None,
        strategies: Sequence[str] | None = None,
        seeds: Sequence[int | str] | None = None,
    ) -> "Study":
        """The part of the grid that has these values. An empty choice keeps them all."""
        kept_targets = _keep("target", targets, self.all_targets)
        # The part must start from the same base as the whole, so the targets that it drops stay out of that base.
        drops_target = kept_targets != self.all_targets and any(task.free_labels for task in self.tasks.values())
        kept_strategies = _keep("strategy", strategies, self.strategies, lambda strategy: strategy.label)
        tasks = {
            name: task.model_copy(update={"targets": kept}) if task.targets else task
            for name, task in self.tasks.items()
            if (kept := tuple(target for target in self.targets_of(name) if target in kept_targets))
        }
        keeps_baseline = any(strategy.label == self.baseline for strategy in kept_strategies)
        return self.model_copy(
            update={
                "targets": tuple(target for target in self.targets if target in kept_targets) or self.targets,
                "tasks": tasks,
                "held_out": self.kept_from_base if drops_target else self.held_out,
                "models": {name: self.models[name] for name in _keep("model", models, self.models)},
                "strategies": kept_strategies,
                "seeds": _keep("seed", seeds, self.seeds),
                "baseline": self.baseline if keeps_baseline else default_baseline(kept_strategies),
            }
        )


def _keep(what: str, wanted: Sequence[Any] | None, items: Iterable[Any], name: Callable[[Any], str] = str) -> tuple:
    by_name = {name(item): item for item in items}
    lines = (str(value).strip() for value in wanted or by_name)
    chosen = [part.strip() for line in lines for part in ([line] if line in by_name else line.strip(",").split(","))]
    for value in chosen:
        if value not in by_name:
            raise InputError(f"Cannot narrow the study: {unknown(what, value, by_name)}")
    return tuple(item for label, item in by_name.items() if label in chosen)


def _with_kind(name: object, task: Any) -> Any:
    if not isinstance(task, Mapping):
        return task
    dataset = task.get("dataset")
    source = dataset.get("name") if isinstance(dataset, Mapping) else dataset
    is_ner = str(name).lower() == "ner" or (isinstance(source, str) and CATALOGUE_KINDS.get(source) == "ner")
    return {"kind": "ner", **task} if is_ner else task
