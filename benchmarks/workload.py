"""What a benchmark trains on: real examples and a real model, or made-up ones for a machine with no network."""

import json
import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from statistics import fmean
from typing import Any

from budgetxfer.tasks import Example, Kind, Scorer

DATASETS: dict[str, tuple[str, Kind]] = {"ner": ("masakhaner2", "ner"), "sentiment": ("afrisenti", "classification")}
TARGET = "swa"
# Layers, width and heads, by the end of a model's id.
SHAPES = {"xlm-roberta-base": (12, 768, 12), "xlm-roberta-large": (24, 1024, 16), "MiniLM-L12-v2": (12, 384, 12)}
# The mean and spread of the logarithm of a sentence's XLM-R subwords, fitted to each dataset's training files.
LOG_LENGTHS = {"ner": (3.78, 0.65), "sentiment": (3.28, 0.67)}
VOCABULARY = 250_002


@dataclass(frozen=True)
class Recipe:
    """The fields of a study's `training`, without the study's dependencies."""

    learning_rate: float
    max_epochs: int
    precision: str
    weight_decay: float = 0.01
    batch_size: int = 16
    max_length: int = 128
    patience: int = 3
    min_steps: int = 0
    warmup_fraction: float = 0
    decoding: str = "argmax"


@dataclass(frozen=True)
class Workload:
    folder: Path
    layers: int | None
    kind: Kind
    training: list[Example]
    validation: list[Example]
    test: list[Example]
    recipe: Recipe
    device: str
    scorer: Scorer


def accuracy(gold: Sequence[str], predicted: Sequence[str]) -> float:
    """The share of right labels. It scores made-up text, on which a model finds no entity."""
    pairs = zip(" ".join(gold).split(), " ".join(predicted).split(), strict=True)
    return fmean(truth == guess for truth, guess in pairs)


def real_model(model: str) -> Path:
    from budgetxfer.modeling.hub import freeze_model, model_folder
    from budgetxfer.study.schema import Model

    return model_folder(freeze_model(Model(id=model)))


def real_examples(task: str, count: int, test_count: int) -> tuple[list[Example], list[Example]]:
    """A random sample of every source language's training rows, and one of the target's test rows."""
    from budgetxfer.corpora.sources import read_split
    from budgetxfer.settings import load_settings
    from budgetxfer.study.schema import Dataset

    (name, kind), settings, rng = DATASETS[task], load_settings(), random.Random(0)
    sources = read_split(Dataset(name=name), kind, "train", settings)
    pool = [example for language in sorted(sources) if language != TARGET for example in sources[language]]
    test = read_split(Dataset(name=name, languages=(TARGET,)), kind, "test", settings)[TARGET]
    return rng.sample(pool, count), rng.sample(test, min(test_count, len(test)))


def random_model(model: str, folder: Path) -> Path:
    """Saves random weights in the shape of a known id or of a `config.json`, with a tokenizer for `random_examples`."""
    from tokenizers import Tokenizer, models, pre_tokenizers, processors
    from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

    fields: dict[str, Any]
    if shape := next((shape for name, shape in SHAPES.items() if model.endswith(name)), None):
        layers, width, heads = shape
        sizes = {"num_hidden_layers": layers, "hidden_size": width, "num_attention_heads": heads}
        fields = {"model_type": "xlm-roberta", "intermediate_size": 4 * width, "max_position_embeddings": 514, **sizes}
    else:
        fields = json.loads((Path(model) / "config.json").read_text())
    AutoModel.from_config(
        AutoConfig.for_model(fields.pop("model_type"), **fields | {"vocab_size": VOCABULARY})
    ).save_pretrained(folder)
    pieces = [_piece(number, mark) for number in range(VOCABULARY // 2 - 2) for mark in ("", "##")]
    tokens = {token: index for index, token in enumerate(["<s>", "<pad>", "</s>", "<unk>", *pieces])}
    backend = Tokenizer(models.WordPiece(tokens, unk_token="<unk>"))
    backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    backend.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)])
    PreTrainedTokenizerFast(tokenizer_object=backend, pad_token="<pad>", unk_token="<unk>").save_pretrained(folder)
    return folder


def random_examples(task: str, count: int, test_count: int) -> tuple[list[Example], list[Example]]:
    """Words of two Zipf-distributed subwords, in sentences of realistic lengths, with meaningless labels."""
    rng, ranks = random.Random(0), range(10_000)
    weights = list(accumulate(1 / (rank + 1) for rank in ranks))
    examples = []
    for _ in range(count + test_count):
        length = max(1, round(rng.lognormvariate(*LOG_LENGTHS[task]) / 2))
        words = ["".join(map(_piece, rng.choices(ranks, cum_weights=weights, k=2))) for _ in range(length)]
        tags = " ".join(rng.choices(["O", "B-PER", "B-LOC"], [8, 1, 1], k=length))
        examples.append(Example(" ".join(words), tags if task == "ner" else rng.choice(["good", "bad", "neutral"])))
    return examples[:count], examples[count:]


def _piece(number: int, mark: str = "") -> str:
    return f"{mark}{number:06}"
