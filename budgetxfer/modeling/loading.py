"""Loads tokenizers and models from a folder."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
import transformers
from transformers import AutoConfig, AutoTokenizer, PreTrainedModel

from budgetxfer.errors import InputError
from budgetxfer.tasks import Kind

_CLASSES = {
    None: transformers.AutoModel,
    "ner": transformers.AutoModelForTokenClassification,
    "classification": transformers.AutoModelForSequenceClassification,
}


def load_tokenizer(folder: Path, *, split_words: bool = False) -> Any:
    """With `split_words`, each word is encoded as if a space came before it, which byte-level vocabularies need."""
    versions = tuple(sorted(path.stat().st_ctime_ns for path in folder.iterdir()))
    return _cached_tokenizer(folder, split_words and _is_byte_level(folder), versions)


def _is_byte_level(folder: Path) -> bool:
    return _config(folder).model_type == "roberta"


@lru_cache(maxsize=2)
def _cached_tokenizer(folder: Path, add_prefix_space: bool, versions: tuple[int, ...]) -> Any:
    advice = "Choose a model that has a tokenizer.json, or save one into its folder."
    try:
        with _quietly():
            tokenizer = AutoTokenizer.from_pretrained(
                folder, **({"add_prefix_space": True} if add_prefix_space else {})
            )
    except Exception as error:  # the tokenizers library raises plain Exception
        raise InputError(f"Cannot load a fast tokenizer from {folder}: {error} {advice}") from None
    # With no vocabulary file, transformers makes a tokenizer that knows only its special tokens.
    if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise InputError(f"The model in {folder} has no fast tokenizer. {advice}")
    return tokenizer


def load_model(
    folder: Path, layers: int | None = None, kind: Kind | None = None, labels: Sequence[str] = (), seed: int = 0
) -> PreTrainedModel:
    """The float32 encoder, with a new head for `kind` that `seed` initialises."""
    torch.manual_seed(seed)
    config = _config(folder)
    config.num_hidden_layers = layers or config.num_hidden_layers
    if kind:
        config.id2label = dict(enumerate(labels))
        config.label2id = {label: index for index, label in enumerate(labels)}
        config.problem_type = None
    try:
        with _quietly():
            model, found = _CLASSES[kind].from_pretrained(
                folder, config=config, dtype=torch.float32, ignore_mismatched_sizes=True, output_loading_info=True
            )
    except MemoryError:
        raise
    except Exception as error:  # each weights format raises errors of its own
        raise InputError(f"Cannot load the model in {folder}: {error}") from None
    # The loading report is silenced because a new head is expected. A new encoder is not.
    absent = {*found["missing_keys"], *(name for name, *_ in found["mismatched_keys"])}
    if lost := sorted(name for name in absent if "layer." in name or "word_embeddings" in name):
        raise InputError(f"The weights in {folder} do not fit its config.json: {lost[0]} is absent or misshapen.")
    return model


def dump_weights(model: PreTrainedModel) -> bytes:
    return safetensors.torch.save(model.state_dict())


def load_weights(model: PreTrainedModel, weights: bytes) -> None:
    model.load_state_dict(safetensors.torch.load(weights))


def _config(folder: Path) -> Any:
    try:
        return AutoConfig.from_pretrained(folder, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot load the model in {folder}: {error}") from None


@contextmanager
def _quietly() -> Iterator[None]:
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
