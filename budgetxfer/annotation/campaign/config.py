"""`campaign.yaml`: what to label, who labels it, and how much may be spent."""

import json
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from jinja2 import Template
from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator

from budgetxfer.corpora.catalogue import USUAL_DATASET
from budgetxfer.corpora.corpus import label_name
from budgetxfer.selection.prices import LARGEST_AMOUNT, Unit
from budgetxfer.study.file import anchor_paths
from budgetxfer.study.schema import NGRAMS, Columns, Dataset, FreeLabelCount, Model, Study
from budgetxfer.study.sections import Count, KeyProblem, Name, Names, Section
from budgetxfer.study.training import FREE_LABELS, Training
from budgetxfer.study.yaml_file import explain, read_document
from budgetxfer.tasks import Kind

FILE = "campaign.yaml"
REVIEWER = "review"  # the name on a review sheet
SMALL_MODEL = Model(id="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", layers=4)
USUAL_LABELS: dict[Kind, Sequence[str]] = {
    "ner": ("PER", "ORG", "LOC", "DATE"),
    "classification": ("negative", "neutral", "positive"),
}
USUAL_BATCHES = 5


def _unambiguous(amount: Any) -> Any:
    if isinstance(amount, str) and re.fullmatch(r"[1-9]\d{0,2}([., ]\d{3})+", amount):
        raise ValueError(f"write '{amount}' with no mark between the thousands.")
    return amount


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value or []


def _as_kind(task: Any) -> Any:
    name = str(task).strip().lower()
    return "classification" if name == "sentiment" else name


def _file_names(names: Sequence[str]) -> Sequence[str]:
    for name in names:
        if re.search(r'^[.~]|[/\\:*?"<>|]|\.$', name) or name.casefold().split()[0] == REVIEWER:
            raise ValueError(
                f"'{name}' cannot name an annotator's files. Use letters and digits, but not '{REVIEWER}'."
            )
    if len({name.casefold() for name in names}) < len(names):
        raise ValueError("two names differ only in their case. Change one.")
    return names


Whole = Annotated[Count, BeforeValidator(_unambiguous)]
Money = Annotated[Decimal, Field(gt=0, le=LARGEST_AMOUNT)]
Paths = Annotated[tuple[Annotated[str, Field(min_length=1)], ...], BeforeValidator(_listed)]


class Amount(Section):
    words: Whole | None = None
    sentences: Whole | None = None
    money: Annotated[Money, BeforeValidator(_unambiguous)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _has_a_unit(cls, fields: Any) -> Any:
        if not isinstance(fields, Mapping | Amount):
            raise ValueError("give the amount with its unit, as in {words: 3000}.")
        if isinstance(fields, Mapping) and any(str(key).isdigit() for key in fields):
            raise ValueError("write numbers with no comma, as in {words: 15000} or {price_per_word: 0.04}.")
        return fields

    @model_validator(mode="after")
    def _has_one_unit(self) -> Self:
        if [self.words, self.sentences, self.money].count(None) != 2:
            raise ValueError("give exactly one of 'words', 'sentences' and 'money'.")
        return self

    @property
    def unit(self) -> Unit:
        return "words" if self.words else "sentences" if self.sentences else "money"

    @property
    def size(self) -> Decimal:
        return Decimal(self.words or self.sentences or self.money or 0)


class Budget(Amount):
    price_per_word: Money | None = None
    price_per_sentence: Money | None = None

    @model_validator(mode="after")
    def _has_one_price(self) -> Self:
        if (self.price_per_word and self.price_per_sentence) or (self.money and not self.has_price):
            raise ValueError("give exactly one of 'price_per_word' and 'price_per_sentence'.")
        return self

    @property
    def has_price(self) -> bool:
        return bool(self.price_per_word or self.price_per_sentence)


class Campaign(Section):
    name: Name
    language: Name
    task: Annotated[Literal["ner", "classification"], BeforeValidator(_as_kind)]
    labels: Names
    text: Annotated[Paths, Field(min_length=1)]
    """Files, folders or patterns of unlabelled text."""
    budget: Budget
    batch: Amount | None = None
    """By default a fifth of the budget."""
    annotators: Annotated[Names, AfterValidator(_file_names)]
    overlap: float = Field(default=0.1, ge=0, le=0.5)
    """The share of each batch that pays for a second and a third opinion."""
    labelled: Paths = ()
    """Labels that exist already. They cost nothing."""
    test: str | None = None
    """A labelled file to score on, in place of a random sample."""
    columns: Columns = Columns()
    model: Model | None = None
    free_labels: FreeLabelCount = None
    """By default `FREE_LABELS` for NER, and none for classification."""
    dataset: Dataset | None = None
    """Where the free labels come from."""
    training: Training = Training()
    licence: str | None = None
    """Of the campaign's own text and labels, for the model card."""
    seed: int = Field(default=42, ge=0, lt=2**32)

    @model_validator(mode="after")
    def _can_work(self) -> Self:
        names = [label_name(self.task, label) for label in self.labels]
        if len(set(names)) < len(names):
            raise KeyProblem("labels", "two labels differ only in their case or spacing. Remove one.")
        if any("$" in label for label in self.labels):
            raise KeyProblem("labels", "Label Studio cannot show a label that holds $. Rename it.")
        if self.task == "ner" and (odd := [name for name in names if not re.fullmatch(r"(?!O$|[BI]-)\w.*", name)]):
            raise KeyProblem("labels", f"'{odd[0]}' cannot be a label. List only the entity types, such as PER.")
        if self.task != "ner" and len(names) < 2:
            raise KeyProblem("labels", "classification needs at least two labels.")
        if self.batch and self.batch.money and not self.budget.has_price:
            raise KeyProblem("batch", "a batch in money needs a price. Add price_per_word to the budget.")
        if self.model and self.model.id == NGRAMS and (self.task == "ner" or self.model != Model(id=NGRAMS)):
            raise KeyProblem("model", f"{NGRAMS} can only classify whole texts, and has no layers and no revision.")
        if self.dataset and self.dataset.path and "{split}" not in self.dataset.path:
            raise KeyProblem("dataset", "the path needs {split} where 'train' goes.")
        return self

    @property
    def types(self) -> dict[str, str]:
        """The model's name for each label, and the user's. A tag cannot hold a space."""
        return {"_".join(label.split()) if self.task == "ner" else label: label for label in self.labels}

    @property
    def head(self) -> list[str]:
        if self.task != "ner":
            return list(self.types)
        return ["O", *(f"{prefix}-{name}" for name in self.types for prefix in "BI")]

    @property
    def batch_size(self) -> tuple[Decimal, Unit]:
        return (
            (self.batch.size, self.batch.unit) if self.batch else (self.budget.size / USUAL_BATCHES, self.budget.unit)
        )

    def study(self) -> Study:
        """The study of one cell that trains this campaign's model."""
        is_usual = self.task == "ner" and "free_labels" not in self.model_fields_set
        task = {
            "kind": self.task,
            "dataset": self.dataset or Dataset(name=USUAL_DATASET[self.task]),
            "budgets": [1],
            "free_labels": FREE_LABELS if is_usual else self.free_labels,
        }
        return Study.model_validate(
            {
                "name": self.name,
                "targets": [self.language.lower()],
                "tasks": {self.task: task},
                "models": {"model": self.model or (SMALL_MODEL if self.task == "ner" else Model(id=NGRAMS))},
                "strategies": ["target-picked"],
                "seeds": [self.seed],
                "training": {"precision": "auto", **self.training.model_dump(exclude_unset=True)},
                "keep_weights": True,
            }
        )


def read_campaign(data: bytes, name: str) -> Campaign:
    document = read_document(data, name, "campaign", "`budgetxfer campaign init` writes one to edit.")
    fields = document.fields
    if "://" not in name:
        as_in_a_study = {"tasks": [fields], "models": {"model": fields.get("model")}}
        anchor_paths(as_in_a_study, Path(name).parent)
        fields |= as_in_a_study["models"]  # type: ignore[arg-type]
    try:
        return Campaign.model_validate(fields)
    except ValidationError as error:
        raise explain(error, [document]) from None


def starter(name: str, kind: Kind, **given: object) -> bytes:
    """A commented file to edit. JSON is valid YAML, and keeps any name or path from being read as syntax."""
    usual = {
        "name": name[:80] or "campaign",
        "language": "und",
        "labels": USUAL_LABELS[kind],
        "text": "raw/*.txt",
        "budget": {"words": 15000} if kind == "ner" else {"sentences": 1000},
        "labelled": None,
        "columns": None,
    }
    values = {key: value and _as_yaml(value) for key, value in (usual | given).items()}
    template = Template(Path(__file__).with_name("starter.yaml").read_text("utf-8"), trim_blocks=True)
    return (template.render(kind=kind, free_labels=FREE_LABELS, **values) + "\n").encode()


def _as_yaml(value: object) -> str:
    return re.sub(r'(?<!\\)"((?!null"|Null"|NULL")\w[\w./*-]*)"', r"\1", json.dumps(value, ensure_ascii=False))
