"""Attention within each sequence of a packed row. Tensors are (tokens, heads, head size)."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

from budgetxfer.modeling.packing import Batch

Attend = Callable[[Tensor, Tensor, Tensor, nn.Dropout], Tensor]


def one_by_one(batch: Batch, *, reads_only: bool) -> Attend:
    """Does no wasted arithmetic, which is what counts on a CPU."""
    query_counts = batch.read_counts if reads_only else batch.lengths

    def attend(query: Tensor, key: Tensor, value: Tensor, dropout: nn.Dropout) -> Tensor:
        queries = (query * query.shape[-1] ** -0.5).split(query_counts)
        attended = []
        for q, k, v in zip(queries, key.split(batch.lengths), value.split(batch.lengths), strict=True):
            weights = torch.bmm(q.transpose(0, 1), k.permute(1, 2, 0)).softmax(-1)
            attended.append(torch.bmm(dropout(weights), v.transpose(0, 1)).transpose(0, 1))
        return torch.cat(attended)

    return attend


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
