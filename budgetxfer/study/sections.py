"""The strict building blocks of a study's sections."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from budgetxfer.errors import unknown


def one_of(what: str, valid: Iterable[str]) -> AfterValidator:
    def check(name: str) -> str:
        if name not in valid:
            raise ValueError(unknown(what, name, valid))
        return name

    return AfterValidator(check)


def distinct(values: Sequence[Any]) -> Sequence[Any]:
    if repeated := [value for value, times in Counter(values).items() if times > 1]:
        raise ValueError(f"'{repeated[0]}' is listed twice. Remove one.")
    return values


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80, pattern=r"^[^\x00-\x1f]*$")]
Names = Annotated[tuple[Name, ...], Field(min_length=1), AfterValidator(distinct)]
Count = Annotated[int, Field(gt=0, le=10**9)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _expand_and_check_keys(cls, value: Any, info: ValidationInfo) -> Any:
        fields = cls.from_shorthand(value) if isinstance(value, str) else value
        for name in fields if isinstance(fields, Mapping) else ():
            if name not in cls.model_fields:
                raise KeyProblem(name, unknown("key", name, cls.model_fields))
        return fields

    @classmethod
    def from_shorthand(cls, text: str) -> Any:
        """The fields that a plain string stands for."""
        return text


class KeyProblem(ValueError):
    """A fault in a section that one of its keys is to blame for, so the message can give that key's line."""

    def __init__(self, key: object, message: str) -> None:
        super().__init__(message)
        self.key = key


def describe_error(error: ValidationError) -> str:
    """The first fault, in our own words."""
    first = error.errors()[0]
    if cause := first.get("ctx", {}).get("error"):
        return str(cause)
    if first["type"] == "missing":
        return "this key is required. Add it."
    if first["type"] == "tuple_type":
        return "this takes a list. Put the values in square brackets, with commas between them."
    message = first["msg"].replace("Input should", "this should").replace("Tuple", "the list")
    return f"{message}, not '{first['input']}'." if isinstance(first["input"], str) else f"{message}."
