"""What training gives, whichever kind of model was trained. Imports no torch."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol


class TrainedModel(Protocol):
    @property
    def labels(self) -> list[str]: ...

    @property
    def hardware(self) -> str: ...

    @property
    def precision(self) -> str: ...

    def predict(self, texts: Sequence[str]) -> list[str]:
        """One label a text, in the shape of `Example.label`."""

    def dump(self) -> bytes:
        """The weights, as safetensors."""

    def save(self, folder: Path) -> None: ...


class EpochResult(NamedTuple):
    epoch: int
    loss: float
    validation_f1: float | None


class Outcome(NamedTuple):
    predictor: TrainedModel
    history: Sequence[EpochResult] = ()
    best_epoch: int = 0
    truncated: int = 0  # how many texts were cut at the maximum length
