"""A tiny real model and a tiny study, for tests that need whole runs in a second."""

import random
from pathlib import Path

import yaml

LANGUAGES = {"aaa": 24, "bbb": 30, "ccc": 36, "ddd": 42}
PAPER_STRATEGIES = (
    "all-from-best",
    "top-k-proportional",
    "top-k-uniform",
    "random-k",
    "diversity-aware",
    "greedy-marginal",
)
NAMES = ["Ada", "Bola", "Kofi", "Zuri"]
PLACES = ["Kano", "Lagos", "Accra", "Dar Salaam"]
MOODS = {"positive": "yay", "negative": "boo", "neutral": "meh"}
PLUGIN = """
import budgetxfer

@budgetxfer.strategy("shortest-first")
def shortest_first(candidates, budget, seed):
    return candidates.fill(sorted(range(len(candidates)), key=lambda row: candidates.words[row]), budget)
"""


def tiny_model(folder, model_type="xlm-roberta", **config):
    """Saves a two-layer model with seeded random weights and a small WordPiece tokenizer, and returns its folder."""
    import torch
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
    from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

    letters = [chr(code) for code in range(33, 127)]
    words = [*NAMES, *" ".join(PLACES).split(), *MOODS.values(), *(a + b for a in "bdkmnst" for b in "aeiou")]
    tokens = ["<s>", "<pad>", "</s>", "<unk>", *letters, *words, *(f"##{piece}" for piece in [*letters, *words])]
    backend = Tokenizer(models.WordPiece({token: index for index, token in enumerate(tokens)}, unk_token="<unk>"))
    backend.normalizer = normalizers.BertNormalizer(lowercase=False)
    backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    backend.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)])
    special = {"cls_token": "<s>", "sep_token": "</s>", "pad_token": "<pad>", "unk_token": "<unk>"}
    PreTrainedTokenizerFast(tokenizer_object=backend, model_max_length=128, **special).save_pretrained(folder)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}
    if model_type == "electra":
        sizes["embedding_size"] = 16
    torch.manual_seed(0)
    settings = {"vocab_size": len(tokens), "pad_token_id": 1, "max_position_embeddings": 130, **sizes, **config}
    AutoModel.from_config(AutoConfig.for_model(model_type, **settings)).save_pretrained(folder)
    return Path(folder)


def filler(rng, count):
    return [
        "".join(rng.choice("bdkmnst") + rng.choice("aeiou") for _ in range(rng.randint(1, 3))) for _ in range(count)
    ]


def ner_examples(count, seed):
    """(words, tags) pairs."""
    rng, examples = random.Random(seed), []
    for _ in range(count):
        place = rng.choice(PLACES).split()
        chunks = [([rng.choice(NAMES)], ["B-PER"]), (place, ["B-LOC", "I-LOC"][: len(place)])]
        chunks += [([word], ["O"]) for word in filler(rng, rng.randint(3, 8))]
        rng.shuffle(chunks)
        examples.append(tuple([item for chunk in chunks for item in chunk[side]] for side in (0, 1)))
    return examples


def sentiment_examples(count, seed):
    """(text, label) pairs."""
    rng = random.Random(seed)
    labels = [list(MOODS)[row % 3] for row in range(count)]
    return [(" ".join([*filler(rng, rng.randint(3, 6)), MOODS[label]]), label) for label in labels]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def tiny_data(folder):
    for language, size in LANGUAGES.items():
        for split, count in {"train": size, "test": 12}.items():
            sentences = [zip(*example, strict=True) for example in ner_examples(count, f"ner {language} {split}")]
            conll = "\n".join("".join(f"{word} {tag}\n" for word, tag in sentence) for sentence in sentences)
            write(folder / f"ner/{language}/{split}.txt", conll)
            rows = [("text", "label"), *sentiment_examples(count, f"sentiment {language} {split}")]
            write(folder / f"sentiment/{language}/{split}.tsv", "".join(f"{text}\t{label}\n" for text, label in rows))
        shared, own = random.Random(0), random.Random(language)
        lines = [" ".join(filler(shared, 4) + filler(own, size // 6 - 3)) for _ in range(8)]
        write(folder / f"parallel/{language}.txt", "\n".join(lines) + "\n")


def tiny_study(folder, **overrides):
    """Writes a study of four cells, with its data in `folder/data` and its model in `folder/model`.

    Existing data and an existing model are kept, so a test can edit them and call this again.
    """
    folder = Path(folder)
    if not (folder / "data").exists():
        tiny_data(folder / "data")
    if not (folder / "model").exists():
        tiny_model(folder / "model")
    study = {
        "name": "tiny",
        "targets": ["aaa"],
        "tasks": {
            "ner": {"dataset": "data/ner/{language}/{split}.txt", "budgets": [40]},
            "sentiment": {"dataset": "data/sentiment/{language}/{split}.tsv", "budgets": [40]},
        },
        "models": {"tiny": {"id": "./model"}},
        "parallel": "data/parallel/{language}.txt",
        "strategies": ["all-from-best", {"name": "top-k-proportional", "k": 2}],
        "seeds": [1],
        "training": {"learning_rate": 1e-2, "max_epochs": 4, "batch_size": 8},
    }
    write(folder / "study.yaml", yaml.safe_dump(study | overrides, sort_keys=False))
    return folder / "study.yaml"
