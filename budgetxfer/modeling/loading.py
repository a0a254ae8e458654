"""Loads a model from a folder, and its weights from bytes."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import cast

import safetensors.torch
import torch
import transformers
from torch import nn
from transformers import AutoConfig, PreTrainedConfig, PreTrainedModel

from budgetxfer.errors import InputError
from budgetxfer.modeling.vocabulary import restore_vocabulary
from budgetxfer.tasks import Kind

_CLASSES = {
    None: transformers.AutoModel,
    "ner": transformers.AutoModelForTokenClassification,
    "classification": transformers.AutoModelForSequenceClassification,
}
_LISTS_BY_LAYER = ("layer_types", "mlp_layer_types", "attention_window")


def load_model(
    folder: Path, layers: int | None = None, kind: Kind | None = None, labels: Sequence[str] = (), seed: int = 0
) -> PreTrainedModel:
    """The float32 encoder, with a new head for `kind` that `seed` initialises."""
    torch.manual_seed(seed)
    config = load_config(folder)
    if layers:
        _keep_layers(config, layers)
    if kind:
        config.id2label = dict(enumerate(labels))
        config.label2id = {label: index for index, label in enumerate(labels)}
        config.problem_type = None
    model, absent = _from_pretrained(folder, config, kind)
    # The loading report is silenced because a new head is expected. A new encoder is not.
    encoder = f"{model.base_model_prefix}." if kind else ""
    if lost := sorted(name for name in absent if name.startswith(encoder) and "pooler" not in name):
        raise InputError(f"The weights in {folder} do not fit its config.json: {lost[0]} is absent or misshapen.")
    if kind:
        _reset_head(model, seed)
    return model


def load_trained(folder: Path) -> tuple[PreTrainedModel, Kind]:
    """A fine-tuned model with its own head."""
    config = load_config(folder)
    architecture = "".join(config.architectures or ())
    kind: Kind = "ner" if "TokenClassification" in architecture else "classification"
    model, absent = _from_pretrained(folder, config, kind)
    if absent:
        raise InputError(f"The model in {folder} is not trained for entities or classes: it lacks {min(absent)}.")
    if kind == "ner" and (odd := [tag for tag in labels_of(model) if tag != "O" and tag[:2] not in ("B-", "I-")]):
        raise InputError(f"The model in {folder} has the tag '{odd[0]}'. Only O, B- and I- tags can be read.")
    return model, kind


def _from_pretrained(folder: Path, config: PreTrainedConfig, kind: Kind | None) -> tuple[PreTrainedModel, set[str]]:
    """The model, and the names of the weights that the folder did not give."""
    try:
        with quietly():
            model, found = _CLASSES[kind].from_pretrained(
                folder,
                config=config,
                dtype=torch.float32,
                use_kernels=False,  # transformers would otherwise download code from the hub for a GPU, and run it
                ignore_mismatched_sizes=True,
                output_loading_info=True,
            )
    except MemoryError:
        raise
    except Exception as error:  # each weights format raises errors of its own
        raise InputError(f"Cannot load the model in {folder}: {error}") from None
    return model, {*found["missing_keys"], *(name for name, *_ in found["mismatched_keys"])}


def _keep_layers(config: PreTrainedConfig, layers: int) -> None:
    config.num_hidden_layers = layers
    for name in _LISTS_BY_LAYER:
        if isinstance(values := getattr(config, name, None), list):
            setattr(config, name, values[:layers])


def _reset_head(model: PreTrainedModel, seed: int) -> None:
    """transformers keeps a fine-tuned head that has the right shape, though its rows stand for other labels."""
    generator = torch.Generator().manual_seed(seed)
    for name, part in model.named_children():
        if part is model.base_model or name == "head":  # ModernBERT's `head` is pretrained, and comes before the labels
            continue
        for layer in part.modules():
            if isinstance(layer, nn.Linear):
                nn.init.normal_(layer.weight, std=getattr(model.config, "initializer_range", 0.02), generator=generator)
                if layer.bias is not None:
                    nn.init.zeros_(layer.bias)


def labels_of(model: PreTrainedModel) -> list[str]:
    """The head's labels, in the order of its outputs."""
    return [label for _, label in sorted((model.config.id2label or {}).items())]


def dump_weights(model: PreTrainedModel) -> bytes:
    restore_vocabulary(model)
    return safetensors.torch.save(model.state_dict())


def save_model(model: PreTrainedModel, folder: Path) -> None:
    restore_vocabulary(model)
    with quietly():
        model.save_pretrained(folder)


def read_weights(data: bytes) -> dict[str, torch.Tensor]:
    return safetensors.torch.load(data)


def start_from(model: PreTrainedModel, weights: Mapping[str, torch.Tensor], labels: Sequence[str]) -> None:
    """`labels` are those of `weights`. The head keeps its new rows for the model's other labels."""
    table, state = cast(nn.Embedding, model.get_input_embeddings()).weight, model.state_dict()
    linear = [name for name, part in model.named_modules() if isinstance(part, nn.Linear)]
    head = [name for name in linear if not name.startswith(f"{model.base_model_prefix}.")][-1]
    rows = {label.casefold(): row for row, label in enumerate(labels)}
    shared = [(row, rows[name]) for row, name in enumerate(map(str.casefold, labels_of(model))) if name in rows]
    for name, weight in weights.items():
        if state[name].data_ptr() == table.data_ptr():
            table.data = weight  # shared, since it is most of the model and training never writes to it
        elif name.rpartition(".")[0] == head:
            for ours, theirs in shared:
                state[name][ours] = weight[theirs]
        else:
            state[name].copy_(weight)


def load_config(folder: Path) -> PreTrainedConfig:
    try:
        return AutoConfig.from_pretrained(folder, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot load the model in {folder}: {error}") from None


@contextmanager
def quietly() -> Iterator[None]:
    logging = transformers.logging
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
