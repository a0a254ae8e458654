"""Joins a batch's sequences into one row, so that no work is spent on padding."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import torch

from budgetxfer.modeling.encoding import Piece

# oneDNN builds and keeps a kernel for every shape that it meets, so rows come in few lengths.
ROW_MULTIPLE = 16


@dataclass(frozen=True)
class Batch:
    """The last sequence is filler, and so are its reads."""

    ids: torch.Tensor
    positions: torch.Tensor  # from 0 in each sequence
    sequences: torch.Tensor  # which sequence each token is in
    reads: torch.Tensor  # the tokens that feed the head
    labels: torch.Tensor  # one for each real read
    lengths: list[int]
    read_counts: list[int]

    @property
    def real_reads(self) -> int:
        return sum(self.read_counts[:-1])


def pack(pieces: Sequence[Piece], device: torch.device, labels: Sequence[int] = ()) -> Batch:
    pieces = [*pieces, _filler(pieces)]
    lengths = [len(piece.ids) for piece in pieces]
    read_counts = [len(piece.reads) for piece in pieces]
    starts = np.cumsum([0, *lengths[:-1]])
    ids = np.fromiter(chain.from_iterable(piece.ids for piece in pieces), np.int64)
    reads = np.fromiter(chain.from_iterable(piece.reads for piece in pieces), np.int64) + starts.repeat(read_counts)

    def tensor(values: Sequence[int] | np.ndarray) -> torch.Tensor:
        row = torch.as_tensor(values, dtype=torch.int64)
        return row.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else row

    return Batch(
        ids=tensor(ids),
        positions=tensor(np.arange(len(ids)) - starts.repeat(lengths)),
        sequences=tensor(np.arange(len(pieces)).repeat(lengths)),
        reads=tensor(reads),
        labels=tensor(labels),
        lengths=lengths,
        read_counts=read_counts,
    )


def _filler(pieces: Sequence[Piece]) -> Piece:
    tokens = ROW_MULTIPLE - sum(len(piece.ids) for piece in pieces) % ROW_MULTIPLE
    reads = -sum(len(piece.reads) for piece in pieces) % ROW_MULTIPLE
    return Piece(ids=pieces[0].ids[:1] * tokens, reads=[0] * reads, sentence=-1, units=[])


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
