"""Trains only the embedding rows that the text uses.

The other rows get no gradient, so AdamW does nothing to them but decay them, and that can be applied once at the end.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import nn

from budgetxfer.modeling.encoding import Piece


class TrimmedVocabulary:
    """Swaps a small table into the model. The full one stays where it was loaded, so it takes no GPU memory."""

    def __init__(self, model: Any, pieces: Iterable[Piece]) -> None:
        self.model = model
        self.full = model.get_input_embeddings()
        # Ids up to the padding id keep their number, which the model's own code relies on.
        reserved = range(max(self.full.padding_idx or 0, model.config.pad_token_id or 0) + 1)
        self.rows = sorted({*reserved, *(token for piece in pieces for token in piece.ids)})
        self.small_ids = {token: row for row, token in enumerate(self.rows)}
        rows = self.full.weight.detach()[self.rows]
        model.set_input_embeddings(nn.Embedding.from_pretrained(rows, freeze=False, padding_idx=self.full.padding_idx))

    def renumber(self, pieces: Sequence[Piece]) -> list[Piece]:
        return [piece._replace(ids=[self.small_ids[token] for token in piece.ids]) for piece in pieces]

    @torch.no_grad()
    def restore(self, decay: float) -> None:
        """Put the full table back, as training it whole would have left it."""
        trained = self.model.get_input_embeddings().weight
        self.full.to(trained.device).weight.mul_(decay)[self.rows] = trained
        self.model.set_input_embeddings(self.full)
