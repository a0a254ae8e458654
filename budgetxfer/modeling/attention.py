"""Attention within each sequence of a packed row. Tensors are (tokens, heads, head size)."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

from budgetxfer.modeling.packing import Batch

Attend = Callable[[Tensor, Tensor, Tensor, nn.Dropout], Tensor]


def by_sequence(batch: Batch, *, reads_only: bool) -> Attend:
    """Does no wasted arithmetic, which is what counts on a CPU."""
    query_counts = batch.read_counts if reads_only else batch.lengths

    # In bf16, each sentence length would need oneDNN kernels of its own, which take longer to build than to run.
    @torch.autocast("cpu", enabled=False)
    def attend(query: Tensor, key: Tensor, value: Tensor, dropout: nn.Dropout) -> Tensor:
        query, key, value = query.float() * query.shape[-1] ** -0.5, key.float(), value.float()
        return _OneByOne.apply(query, key, value, query_counts, batch.lengths, dropout)

    return attend


class _OneByOne(torch.autograd.Function):
    """The backward pass is written out, because autograd's bookkeeping for so many small products outweighs them."""

    @staticmethod
    def forward(
        context: Any,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        counts: list[int],
        lengths: list[int],
        dropout: nn.Dropout,
    ) -> Tensor:
        context.counts, context.steps = counts, []
        attended = []
        for q, k, v in zip(_split(query, counts), _split(key, lengths), _split(value, lengths), strict=True):
            weights = torch.bmm(q, k.mT).softmax(-1)
            kept = dropout(weights)
            attended.append(torch.bmm(kept, v))
            context.steps.append((q, k, v, weights, kept))
        return _join(attended)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        to_query, to_key, to_value = [], [], []
        for (q, k, v, weights, kept), own in zip(context.steps, _split(gradient, context.counts), strict=True):
            scores = torch.bmm(own, v.mT).mul_(kept)
            scores.addcmul_(weights, scores.sum(-1, keepdim=True), value=-1)
            to_query.append(torch.bmm(scores, k))
            to_key.append(torch.bmm(scores.mT, q))
            to_value.append(torch.bmm(kept.mT, own))
        del context.steps
        return _join(to_query), _join(to_key), _join(to_value), None, None, None


def _split(row: Tensor, counts: list[int]) -> tuple[Tensor, ...]:
    """Each sequence as (heads, tokens, head size)."""
    return row.transpose(0, 1).split(counts, dim=1)


def _join(sequences: list[Tensor]) -> Tensor:
    return torch.cat([sequence.transpose(0, 1) for sequence in sequences])


def all_at_once(batch: Batch, *, reads_only: bool) -> Attend:
    """One fused kernel under a block-diagonal mask, since a GPU's cost is in the number of calls."""
    query_sequences = batch.sequences[batch.reads] if reads_only else batch.sequences
    mask = query_sequences[:, None] == batch.sequences

    def attend(query: Tensor, key: Tensor, value: Tensor, dropout: nn.Dropout) -> Tensor:
        q, k, v = (tensor.transpose(0, 1)[None] for tensor in (query, key, value))
        rate = dropout.p if dropout.training else 0.0
        # cuDNN's kernel is left out because it is built anew for each row length.
        with sdpa_kernel([SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]):
            return scaled_dot_product_attention(q, k, v, mask, rate)[0].transpose(0, 1)

    return attend
