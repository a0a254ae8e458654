"""Compares our test F1 with that of `transformers.Trainer` over many seeds, with dropout on.

Both arms get a copy of the model whose vocabulary is cut to the subwords in use. Otherwise the Trainer would spend most
of its time updating rows that no sentence reads.
"""

import argparse
import json
import tempfile
from pathlib import Path
from statistics import fmean, stdev

import arms
import workload
from scipy.stats import ttest_ind
from tokenizers import Tokenizer
from transformers import PreTrainedTokenizerFast
from workload import Recipe, Workload

from budgetxfer.modeling.loading import load_model, save_model
from budgetxfer.modeling.tokenizing import load_tokenizer
from budgetxfer.tasks import METRICS, label_counts

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SPECIAL_TOKENS = 4


def save_small_copy(texts: list[str], layers: int, folder: Path) -> None:
    source = workload.real_model(MODEL)
    model, tokenizer = load_model(source, layers), load_tokenizer(source)
    used = sorted({*range(SPECIAL_TOKENS), *(token for ids in tokenizer(texts)["input_ids"] for token in ids)})
    rows = model.state_dict()["embeddings.word_embeddings.weight"][used]
    model.resize_token_embeddings(len(used)).weight.detach().copy_(rows)
    save_model(model, folder)
    description = json.loads(tokenizer.backend_tokenizer.to_str())
    description["model"]["vocab"] = [description["model"]["vocab"][token] for token in used]
    description["added_tokens"] = description["added_tokens"][:SPECIAL_TOKENS]
    PreTrainedTokenizerFast(tokenizer_object=Tokenizer.from_str(json.dumps(description))).save_pretrained(folder)
    small = load_tokenizer(folder)
    assert all(small.tokenize(text) == tokenizer.tokenize(text) for text in texts)


def f1(arm: str, work: Workload, seed: int) -> float:
    labels = list(label_counts(work.kind, [*work.training, *work.validation]))
    model = load_model(work.folder, None, work.kind, labels, seed)
    predicted, _ = getattr(arms, arm)(work, model, load_tokenizer(work.folder), seed)
    return work.scorer([example.label for example in work.test], predicted)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--layers", type=int, default=2)
    options = parser.parse_args()
    examples, test = workload.real_examples("ner", 640, 300)
    scores: dict[str, list[float]] = {"ours": [], "peer": []}
    with tempfile.TemporaryDirectory() as folder:
        save_small_copy([example.text for example in (*examples, *test)], options.layers, Path(folder))
        work = Workload(
            Path(folder),
            None,
            "ner",
            examples[64:],
            examples[:64],
            test,
            Recipe(4e-4, 3, "fp32"),
            "cpu",
            METRICS["ner"].score,
        )
        for seed in range(options.seeds):
            for arm, found in scores.items():
                found.append(f1(arm, work, seed))
                print(f"{arm}, seed {seed}: {found[-1]:.4f}", flush=True)
    for arm, found in scores.items():
        print(f"{arm}: mean {fmean(found):.4f}, standard deviation {stdev(found):.4f}")
    low, high = ttest_ind(scores["ours"], scores["peer"], equal_var=False).confidence_interval()
    difference = fmean(scores["ours"]) - fmean(scores["peer"])
    print(f"Ours less the peer: {difference:+.4f}, with a 95% interval of {low:+.4f} to {high:+.4f}")


if __name__ == "__main__":
    main()
