"""Joins a batch's sequences into one row, so that no work is spent on padding."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import torch

from budgetxfer.modeling.encoding import Piece

IGNORED = -100  # the label that cross-entropy skips


@dataclass(frozen=True)
class Batch:
    ids: torch.Tensor
    positions: torch.Tensor  # from 0 in each sequence
    sequences: torch.Tensor  # which sequence each token is in; -1 for filler
    reads: torch.Tensor  # the tokens that feed the head
    labels: torch.Tensor  # one a read
    lengths: list[int]
    read_counts: list[int]


def pack(pieces: Sequence[Piece], device: torch.device, labels: Sequence[int] = (), multiple: int = 1) -> Batch:
    """`multiple` rounds the row's length up with filler, so that a compiled model meets only a few shapes."""
    lengths = [len(piece.ids) for piece in pieces]
    read_counts = [len(piece.reads) for piece in pieces]
    starts = np.cumsum([0, *lengths[:-1]])
    ids = np.fromiter(chain.from_iterable(piece.ids for piece in pieces), np.int64)
    reads = np.fromiter(chain.from_iterable(piece.reads for piece in pieces), np.int64) + starts.repeat(read_counts)
    tokens = len(ids) + -len(ids) % multiple
    # Where words are read, their number varies too. Tying it to the row's length keeps the shapes few.
    read_room = tokens if multiple > 1 and len(reads) > len(pieces) else len(reads)

    def tensor(values: Sequence[int] | np.ndarray, size: int, filler: int = 0) -> torch.Tensor:
        row = torch.full((size,), filler, pin_memory=device.type == "cuda")
        row.numpy()[: len(values)] = values
        return row.to(device, non_blocking=True)

    return Batch(
        ids=tensor(ids, tokens),
        positions=tensor(np.arange(len(ids)) - starts.repeat(lengths), tokens),
        sequences=tensor(np.arange(len(pieces)).repeat(lengths), tokens, -1),
        reads=tensor(reads, read_room),
        labels=tensor(labels, read_room, IGNORED),
        lengths=lengths,
        read_counts=read_counts,
    )


def inference_batches(pieces: Sequence[Piece], tokens: int = 2048) -> Iterator[list[Piece]]:
    """Batches of about `tokens` subwords, shortest sequences first, so that those of one length stand together."""
    batch: list[Piece] = []
    for piece in sorted(pieces, key=lambda piece: len(piece.ids)):
        if batch and (len(batch) + 1) * len(piece.ids) > tokens:
            yield batch
            batch = []
        batch.append(piece)
    if batch:
        yield batch
