"""Times sentence embedding beside `sentence-transformers`, on the same model and SIB-200 sentences."""

import argparse
import random
import statistics
import time

import numpy as np
from sentence_transformers import SentenceTransformer
from workload import real_model

from budgetxfer.corpora.sources import read_split
from budgetxfer.modeling.devices import choose_device, describe
from budgetxfer.modeling.similarity import Embedder
from budgetxfer.settings import load_settings
from budgetxfer.study.schema import Dataset


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True, help="a hub id or a folder")
    parser.add_argument("--sentences", type=int, default=1012, help="by default as many as one FLORES-200 language")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    corpora = read_split(Dataset(name="sib200", languages=("hau", "yor", "swa")), "parallel", "train", load_settings())
    texts = random.Random(0).sample([text for corpus in corpora.values() for text, _ in corpus], options.sentences)
    folder, device = real_model(options.model), choose_device()
    ours, peer = Embedder(folder, None, device), SentenceTransformer(str(folder), device=device.type)
    peer.max_seq_length = ours.max_length

    arms = {"ours": ours.embed, "sentence-transformers": lambda texts: peer.encode(texts, show_progress_bar=False)}
    seconds: dict[str, list[float]] = {name: [] for name in arms}
    vectors = {}
    for _ in range(options.rounds):
        for name, embed in arms.items():
            started = time.perf_counter()
            vectors[name] = embed(texts)
            seconds[name].append(time.perf_counter() - started)
    mine, theirs = map(statistics.median, seconds.values())
    print(f"{describe(device)}: ours {mine:.1f} s, sentence-transformers {theirs:.1f} s, speed-up {theirs / mine:.2f}")
    print(f"Largest difference in any coordinate: {np.abs(np.subtract(*vectors.values())).max():.1e}")


if __name__ == "__main__":
    main()
