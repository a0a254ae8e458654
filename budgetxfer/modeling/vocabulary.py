"""Trains only the embedding rows that the text uses.

The other rows get no gradient, so AdamW does nothing to them but decay them. That is applied when they are read.
"""

from collections.abc import Iterable
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding
from transformers import PreTrainedModel

from budgetxfer.modeling.encoding import Piece


class TrimmedEmbedding(nn.Module):
    """Stands in for the full table, which stays on the CPU and is never written to, so it need not even be read in."""

    slots: Tensor  # each token's row in `weight`, or -1

    def __init__(self, full: nn.Embedding, tokens: list[int]) -> None:
        super().__init__()
        self.table, self.tokens, self.padding_idx = full.weight.detach(), tokens, full.padding_idx
        self.padding_slot = tokens.index(full.padding_idx) if full.padding_idx in tokens else None
        self.weight = nn.Parameter(self.table[tokens])
        self.decay = 1.0  # what weight decay has multiplied the other rows by
        self.register_buffer("slots", torch.full((len(self.table),), -1), persistent=False)
        self.slots[tokens] = torch.arange(len(tokens))

    def forward(self, ids: Tensor) -> Tensor:
        slots = self.slots[ids]
        if self.training:
            return embedding(slots, self.weight, self.padding_slot)
        untrained = self.table[ids.cpu()].to(ids.device) * self.decay
        return torch.where(slots[..., None] >= 0, self.weight[slots], untrained)


def trim_vocabulary(model: PreTrainedModel, pieces: Iterable[Piece]) -> TrimmedEmbedding:
    tokens = {model.config.pad_token_id or 0, *(token for piece in pieces for token in piece.ids)}
    trimmed = TrimmedEmbedding(cast(nn.Embedding, model.get_input_embeddings()), sorted(tokens))
    model.set_input_embeddings(trimmed)
    return trimmed


def restore_vocabulary(model: PreTrainedModel) -> None:
    """Put the full table back, as training it whole would have left it. Only saving the model needs this."""
    trimmed = model.get_input_embeddings()
    if isinstance(trimmed, TrimmedEmbedding):
        table = trimmed.table.to(trimmed.weight.device) * trimmed.decay
        table[trimmed.tokens] = trimmed.weight.detach()
        model.set_input_embeddings(nn.Embedding.from_pretrained(table, freeze=False, padding_idx=trimmed.padding_idx))
