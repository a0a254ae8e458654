"""A model with its tokenizer and labels, and its predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
import torch
from torch import nn
from transformers import PreTrainedModel, PreTrainedTokenizerFast

from budgetxfer.modeling.decoding import Decoding, best_labels
from budgetxfer.modeling.devices import autocast, choose_precision, describe
from budgetxfer.modeling.encoding import Piece, encode, scores_by_text
from budgetxfer.modeling.loading import dump_weights, labels_of, load_trained, save_model
from budgetxfer.modeling.memory import reusing_memory
from budgetxfer.modeling.network import build_network, longest_sequence
from budgetxfer.modeling.packing import inference_batches, pack
from budgetxfer.modeling.tokenizing import load_tokenizer
from budgetxfer.tasks import Kind

if TYPE_CHECKING:
    from budgetxfer.study.training import Training


class Recipe(NamedTuple):
    """The training settings that prediction reads."""

    max_length: int = 128
    precision: str = "auto"
    decoding: Decoding = "argmax"


@dataclass(frozen=True)
class Predictor:
    model: PreTrainedModel
    network: nn.Module
    tokenizer: PreTrainedTokenizerFast
    kind: Kind
    max_length: int
    precision: str
    decoding: Decoding

    @classmethod
    def of(
        cls,
        model: PreTrainedModel,
        tokenizer: PreTrainedTokenizerFast,
        kind: Kind,
        recipe: "Recipe | Training",
        device: torch.device,
    ) -> Self:
        limit = min(recipe.max_length, longest_sequence(model, tokenizer.model_max_length))
        precision = choose_precision(recipe.precision, device, model.config.model_type)
        decoding = recipe.decoding if kind == "ner" else "argmax"
        return cls(model, build_network(model, kind), tokenizer, kind, limit, precision, decoding)

    @classmethod
    def load(cls, folder: Path, device: torch.device) -> Self:
        """What `save` wrote."""
        model, kind = load_trained(folder)
        recipe = Recipe(**getattr(model.config, "budgetxfer", {}))
        model.to(device)
        return cls.of(model, load_tokenizer(folder, split_words=kind == "ner"), kind, recipe, device)

    @property
    def labels(self) -> list[str]:
        return labels_of(self.model)

    @property
    def hardware(self) -> str:
        return describe(self.model.device)

    def dump(self) -> bytes:
        return dump_weights(self.model)

    def save(self, folder: Path) -> None:
        self.model.config.budgetxfer = {"max_length": self.max_length, "decoding": self.decoding}
        save_model(self.model, folder)
        self.tokenizer.save_pretrained(folder)

    def predict(self, texts: Sequence[str]) -> list[str]:
        return best_labels(self.scores(texts), self.labels, self.decoding)

    def predict_pieces(self, texts: Sequence[str], pieces: Sequence[Piece]) -> list[str]:
        return best_labels(self._scores(texts, pieces), self.labels, self.decoding)

    @reusing_memory()
    def scores(self, texts: Sequence[str]) -> list[np.ndarray]:
        return self._scores(texts, encode(self.tokenizer, self.kind, texts, self.max_length))

    @torch.inference_mode()
    def _scores(self, texts: Sequence[str], pieces: Sequence[Piece]) -> list[np.ndarray]:
        self.network.eval()
        device, batches = self.model.device, list(inference_batches(pieces))
        with autocast(device, self.precision):
            logits = [self.network(pack(batch, device)).float() for batch in batches]
        reads = torch.cat([torch.empty(0, len(self.labels), device=device), *logits]).log_softmax(-1)
        return scores_by_text(self.kind, texts, chain(*batches), reads.cpu().numpy(), self.labels)
