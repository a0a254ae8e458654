"""Runs a `transformers` model on a packed batch, through the model's own modules and weights."""

import logging
from typing import TYPE_CHECKING, cast

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedModel

from budgetxfer.modeling.attention import Attend, all_at_once, by_sequence
from budgetxfer.modeling.linear import use_fastest_linear
from budgetxfer.modeling.packing import Batch
from budgetxfer.tasks import Kind

if TYPE_CHECKING:
    from transformers.models.bert.modeling_bert import BertForTokenClassification, BertLayer, BertModel

log = logging.getLogger(__name__)

_ROBERTA_TYPES = {"roberta", "xlm-roberta", "camembert"}
_PACKABLE_TYPES = {"bert", "electra", *_ROBERTA_TYPES}


def can_pack(model: PreTrainedModel) -> bool:
    config = model.config
    absolute = getattr(config, "position_embedding_type", None) in (None, "absolute")
    return config.model_type in _PACKABLE_TYPES and absolute and not config.is_decoder


def longest_sequence(model: PreTrainedModel, tokenizer_limit: int) -> int:
    positions = getattr(model.config, "max_position_embeddings", tokenizer_limit)
    return min(tokenizer_limit, positions - _first_position(model))


def _first_position(model: PreTrainedModel) -> int:
    return model.config.pad_token_id + 1 if model.config.model_type in _ROBERTA_TYPES else 0


def build_network(model: PreTrainedModel, kind: Kind | None) -> nn.Module:
    """Maps a batch to one row for each read: its logits or, with no `kind`, its last hidden state."""
    use_fastest_linear(model)
    if can_pack(model):
        return Packed(model, kind)
    log.info("%s models cannot be packed, so this one runs padded, which is slower", model.config.model_type)
    return Padded(model, kind)


class Packed(nn.Module):
    def __init__(self, model: PreTrainedModel, kind: Kind | None, *, fused: bool = False) -> None:
        """`fused` asks for the GPU's kind of attention on a CPU too."""
        super().__init__()
        # Every packable type is laid out as BERT is.
        self.model = cast("BertForTokenClassification", model)
        self.kind, self.fused = kind, fused

    @property
    def base(self) -> "BertModel":
        return cast("BertModel", self.model.base_model)

    def forward(self, batch: Batch) -> Tensor:
        base = self.base
        positions = batch.positions + _first_position(self.model)
        hidden = base.embeddings(input_ids=batch.ids[None], position_ids=positions[None])[0]
        if project := getattr(base, "embeddings_project", None):
            hidden = project(hidden)

        attention = all_at_once if self.fused or not hidden.is_cpu else by_sequence
        *layers, last = cast("list[BertLayer]", base.encoder.layer)
        attend = attention(batch, reads_only=False)
        for layer in layers:
            hidden = self._layer(layer, hidden, hidden, attend)
        # Nothing looks at the last layer's other outputs, so only the reads are computed.
        hidden = self._layer(last, hidden.index_select(0, batch.reads), hidden, attention(batch, reads_only=True))
        return (self._head(hidden) if self.kind else hidden)[: batch.real_reads]

    @staticmethod
    def _layer(layer: "BertLayer", queries: Tensor, context: Tensor, attend: Attend) -> Tensor:
        own = layer.attention.self
        heads = (own.num_attention_heads, own.attention_head_size)
        projected = own.query(queries), own.key(context), own.value(context)
        query, key, value = (tensor.unflatten(1, heads) for tensor in projected)
        attended = attend(query, key, value, own.dropout).flatten(1)
        return layer.feed_forward_chunk(layer.attention.output(attended, queries))

    def _head(self, hidden: Tensor) -> Tensor:
        if self.kind == "classification":
            sequences = hidden[:, None]  # sentence heads take the first token of each sequence
            if self.model.config.model_type != "bert":
                return self.model.classifier(sequences)
            hidden = cast(nn.Module, self.base.pooler)(sequences)
        return self.model.classifier(self.model.dropout(hidden))


class Padded(nn.Module):
    def __init__(self, model: PreTrainedModel, kind: Kind | None) -> None:
        super().__init__()
        self.model, self.kind = model, kind

    def forward(self, batch: Batch) -> Tensor:
        def padded(row: Tensor, filler: int) -> Tensor:
            return pad_sequence(list(row.split(batch.lengths)[:-1]), batch_first=True, padding_value=filler)

        mask = padded(torch.ones_like(batch.ids), 0)
        output = self.model(input_ids=padded(batch.ids, self.model.config.pad_token_id or 0), attention_mask=mask)[0]
        if self.kind == "classification":
            return output
        reads = batch.reads[: batch.real_reads]
        return output[batch.sequences[reads], batch.positions[reads]]
