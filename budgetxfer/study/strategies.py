"""A strategy as a study names it, checked against the table of strategies."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, ConfigDict, Field, ValidationError, ValidationInfo, model_validator

from budgetxfer.errors import InputError, unknown
from budgetxfer.selection.measures import COSINE_GAP, TEXT_OVERLAP
from budgetxfer.selection.registry import STRATEGIES, Need, Strategy, find_strategy
from budgetxfer.study.sections import KeyProblem, Name, Section, describe_error

DEFAULT_BASELINE = "top-k-proportional"
STORED = "stored"  # the context in which a run's frozen study is read
# Manifests and reports' study.yaml files may spell these out for every strategy.
_SHARED_DEFAULTS = {"k": "5", "alpha": "0.5", "similarity": "None"}


def _measure(name: str) -> str:
    if name not in (COSINE_GAP, TEXT_OVERLAP) and not is_matrix_file(name):
        raise ValueError(unknown("similarity", name, (COSINE_GAP, TEXT_OVERLAP, "FILE.csv")))
    return name


def is_matrix_file(measure: str) -> bool:
    return measure.lower().endswith((".csv", ".tsv", ".xlsx"))


Measure = Annotated[str, AfterValidator(_measure)]


class StrategyConfig(Section):
    """Any other key is one of the strategy's own options."""

    model_config = ConfigDict(extra="allow")

    name: str
    label: Name = Field(default_factory=lambda fields: fields.get("name", ""))
    """Its name in the report; needed to list one strategy twice."""
    similarity: Measure | None = None
    """Replaces the study's measure for this strategy."""

    @model_validator(mode="before")
    @classmethod
    def _expand_and_check_keys(cls, value: Any, info: ValidationInfo) -> Any:
        fields = {"name": value} if isinstance(value, str) else value
        if not isinstance(fields, Mapping) or not isinstance(name := fields.get("name"), str):
            return fields
        if info.context != STORED:
            _check_keys(fields)
        elif name not in STRATEGIES or not STRATEGIES[name].is_built_in:
            return fields  # a stored run opens without its plugin
        try:
            options = STRATEGIES[name].options.model_validate(fields).model_dump(mode="json")
        except ValidationError as error:
            option = error.errors()[0]["loc"][0]
            raise KeyProblem(option, f"{option}: {describe_error(error)}") from None
        return {key: fields[key] for key in cls.model_fields if key in fields} | options

    @property
    def strategy(self) -> Strategy:
        return find_strategy(self.name)

    @property
    def options(self) -> dict[str, object]:
        return self.model_extra or {}

    @property
    def has_default_options(self) -> bool:
        return self.options == self.strategy.options().model_dump(mode="json")


def _check_keys(fields: Mapping[str, Any]) -> None:
    try:
        strategy = find_strategy(fields["name"])
    except InputError as error:
        raise KeyProblem("name", str(error)) from None
    keys = ["name", "label", *strategy.options.model_fields]
    if "similarity" in strategy.needs:
        keys.append("similarity")
    for key, value in fields.items():
        if key in keys or str(value) == _SHARED_DEFAULTS.get(key):
            continue
        if key in _SHARED_DEFAULTS:
            raise KeyProblem(key, f"{strategy.name} does not use the option '{key}'. Remove it.")
        raise KeyProblem(key, unknown("key", key, keys))


def default_baseline(strategies: Sequence[StrategyConfig]) -> str:
    usual = [config for config in strategies if config.name == DEFAULT_BASELINE]
    return next((config.label for config in (*usual, *strategies)), "")


def names_that_need(need: Need) -> list[str]:
    return [name for name, strategy in STRATEGIES.items() if need in strategy.needs]


def controls() -> dict[str, str]:
    """Each control's name, and the strategy that it is a control for."""
    return {name: strategy.control_for for name, strategy in STRATEGIES.items() if strategy.control_for}


def rivals() -> dict[str, str]:
    """Each picker's name, and the strategy that takes the same candidates at random."""
    return {name: strategy.rival for name, strategy in STRATEGIES.items() if strategy.rival}
