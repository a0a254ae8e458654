"""A model with its tokenizer and labels, and its predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Self

import torch
from torch import nn
from transformers import PreTrainedModel, PreTrainedTokenizerFast

from budgetxfer.modeling.devices import autocast, describe
from budgetxfer.modeling.encoding import Piece, decode, encode
from budgetxfer.modeling.loading import dump_weights, labels_of, save_model
from budgetxfer.modeling.memory import reusing_memory
from budgetxfer.modeling.network import build_network, longest_sequence
from budgetxfer.modeling.packing import inference_batches, pack
from budgetxfer.tasks import Kind


@dataclass(frozen=True)
class Predictor:
    model: PreTrainedModel
    network: nn.Module
    tokenizer: PreTrainedTokenizerFast
    kind: Kind
    max_length: int
    precision: str

    @classmethod
    def of(
        cls, model: PreTrainedModel, tokenizer: PreTrainedTokenizerFast, kind: Kind, max_length: int, precision: str
    ) -> Self:
        limit = min(max_length, longest_sequence(model, tokenizer.model_max_length))
        if model.config.model_type == "deberta":  # its attention mask overflows in 16 bits
            precision = "fp32"
        return cls(model, build_network(model, kind), tokenizer, kind, limit, precision)

    @property
    def labels(self) -> list[str]:
        return labels_of(self.model)

    @property
    def hardware(self) -> str:
        return describe(self.model.device)

    def dump(self) -> bytes:
        return dump_weights(self.model)

    def save(self, folder: Path) -> None:
        save_model(self.model, folder)
        self.tokenizer.save_pretrained(folder)

    @reusing_memory()
    def predict(self, texts: Sequence[str]) -> list[str]:
        """One label a text, in the shape of `Example.label`."""
        return self.predict_pieces(texts, encode(self.tokenizer, self.kind, texts, self.max_length))

    @torch.inference_mode()
    def predict_pieces(self, texts: Sequence[str], pieces: Sequence[Piece]) -> list[str]:
        self.network.eval()
        device, names = self.model.device, self.labels
        batches = list(inference_batches(pieces))
        with autocast(device, self.precision):
            choices = [self.network(pack(batch, device)).argmax(-1) for batch in batches]
        labels = (names[choice] for chosen in choices for choice in chosen.tolist())
        return decode(self.kind, texts, chain(*batches), labels)
