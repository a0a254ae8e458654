"""What training gives, whichever kind of model was trained. Imports no torch."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from budgetxfer.modeling.decoding import Decoding
from budgetxfer.tasks import Kind

NGRAMS_FILE = "ngrams.safetensors"


class TrainedModel(Protocol):
    @property
    def labels(self) -> list[str]: ...

    @property
    def hardware(self) -> str: ...

    @property
    def precision(self) -> str: ...

    @property
    def kind(self) -> Kind: ...

    @property
    def decoding(self) -> Decoding: ...

    def scores(self, texts: Sequence[str]) -> list[np.ndarray]:
        """For each text, the log-probability of each label, with a row for each unit."""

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
