"""Loads a tokenizer that splits text as the model's own files say."""

import json
import random
from functools import lru_cache
from pathlib import Path

from tokenizers import Tokenizer
from transformers import AutoTokenizer, PreTrainedTokenizerFast

from budgetxfer.errors import InputError
from budgetxfer.modeling.loading import load_config, quietly

_ADVICE = "Choose a model that has a tokenizer.json, or save one into its folder."
_PROBES = 300


def load_tokenizer(folder: Path, *, split_words: bool = False) -> PreTrainedTokenizerFast:
    """With `split_words`, each word is encoded as if a space came before it, which byte-level vocabularies need."""
    versions = tuple(sorted(path.stat().st_ctime_ns for path in folder.iterdir()))
    tokenizer = _load(folder, versions)
    if split_words and _is_byte_level(tokenizer):
        return _load(folder, versions, prefix_space=True)
    return tokenizer


@lru_cache(maxsize=3)
def _load(folder: Path, versions: tuple[int, ...], prefix_space: bool = False) -> PreTrainedTokenizerFast:
    # AutoTokenizer takes only the vocabulary from a tokenizer.json, and builds the rest as is usual for the model type.
    has_own_file = (folder / "tokenizer.json").is_file()
    try:
        with quietly():
            tokenizer = (PreTrainedTokenizerFast if has_own_file else AutoTokenizer).from_pretrained(folder)
    except Exception as error:  # the tokenizers library raises plain Exception
        raise InputError(f"Cannot load a fast tokenizer from {folder}: {error} {_ADVICE}") from None
    # With no vocabulary file, transformers makes a tokenizer that knows only its special tokens.
    if not isinstance(tokenizer, PreTrainedTokenizerFast) or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise InputError(f"The model in {folder} has no fast tokenizer. {_ADVICE}")
    if not has_own_file:
        for path in folder.glob("*.model"):
            _check_conversion(tokenizer, path)
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.convert_ids_to_tokens(load_config(folder).pad_token_id or 0)
    return _with_prefix_space(tokenizer) if prefix_space else tokenizer


def _is_byte_level(tokenizer: PreTrainedTokenizerFast) -> bool:
    splitter = tokenizer.backend_tokenizer.pre_tokenizer
    return splitter is not None and any("Ġ" in word for word, _ in splitter.pre_tokenize_str("a b"))


def _with_prefix_space(tokenizer: PreTrainedTokenizerFast) -> PreTrainedTokenizerFast:
    description = json.loads(tokenizer.backend_tokenizer.to_str())
    splitter, finisher = description["pre_tokenizer"], description["post_processor"]
    if splitter["type"] == "ByteLevel":
        splitter["add_prefix_space"] = True
    else:
        # In a chain of splitters, that option would put a space before every piece of a word.
        steps = [*filter(None, [description["normalizer"]]), {"type": "Prepend", "prepend": " "}]
        description["normalizer"] = {"type": "Sequence", "normalizers": steps}
    if finisher and "add_prefix_space" in finisher:
        finisher["add_prefix_space"] = True
    return PreTrainedTokenizerFast(
        tokenizer_object=Tokenizer.from_str(json.dumps(description)),
        model_max_length=tokenizer.model_max_length,
        **tokenizer.special_tokens_map,
    )


def _check_conversion(tokenizer: PreTrainedTokenizerFast, path: Path) -> None:
    """transformers converts any sentencepiece file to the model type's usual algorithm, whichever it was made for."""
    from sentencepiece import SentencePieceProcessor

    try:
        original = SentencePieceProcessor(model_file=str(path))
    except (OSError, RuntimeError):
        raise InputError(f"{path} is not a sentencepiece file. {_ADVICE}") from None
    pieces = (piece.lstrip("▁") for piece in original.id_to_piece(list(range(len(original)))))
    syllables = [piece for piece in pieces if piece.isalpha()] or ["a"]
    normalizer, rng = tokenizer.backend_tokenizer.normalizer, random.Random(0)
    for _ in range(_PROBES):
        word = "".join(rng.choices(syllables, k=3))
        # Some models lower-case their text first. Sorted, because two orders of the same pieces can tie.
        expected = original.encode(normalizer.normalize_str(word) if normalizer else word, out_type=str)
        if sorted(found := tokenizer.tokenize(word)) != sorted(expected):
            raise InputError(
                f"transformers cannot convert {path} correctly. That file splits '{word}' as '{' '.join(expected)}', "
                f"and the conversion splits it as '{' '.join(found)}'. {_ADVICE}"
            )
