"""Times a default NER campaign on 20,000 real sentences and on ten times that, and `predict` against a pipeline.

The annotators are stood in for by the model's own suggestions. Set BUDGETXFER_MIRROR, or the corpus is downloaded.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from processes import in_new_process, peak_gb

from budgetxfer.corpora.sources import read_split
from budgetxfer.settings import load_settings
from budgetxfer.study.schema import Dataset

SENTENCES, PREDICTED = 20_000, 1500
CAMPAIGN = """
name: timed
language: sna
task: ner
labels: [PER, ORG, LOC, DATE]
text: raw.txt
budget: {words: 15000}
annotators: [first, second]
"""


def sentences() -> list[str]:
    dataset = Dataset(name="masakhaner2", languages=("sna", "nya", "luo", "ewe"))
    return [text for rows in read_split(dataset, "ner", "train", load_settings()).values() for text, _ in rows][
        :SENTENCES
    ]


def timed_round(folder: Path) -> tuple[float, float]:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "budgetxfer", "campaign", "run", folder], check=True, capture_output=True)
    return time.perf_counter() - started, peak_gb()


def rounds(
    folder: Path, texts: list[str], copies: int, *, only_first: bool = False
) -> Iterator[tuple[str, tuple[float, float]]]:
    folder.mkdir()
    (folder / "campaign.yaml").write_text(CAMPAIGN)
    marked = [f"{copy} {text}" if copy else text for copy in range(copies) for text in texts]
    (folder / "raw.txt").write_text("\n".join(marked), "utf-8")
    yield "first batch", in_new_process(timed_round, folder)
    if only_first:
        return
    for path in folder.glob("batches/001/*.json"):
        tasks = [
            task | {"annotations": task.get("predictions", [{"result": []}])} for task in json.loads(path.read_bytes())
        ]
        (folder / "returned" / path.name).write_text(json.dumps(tasks))
    yield "later round", in_new_process(timed_round, folder)
    yield "nothing new", in_new_process(timed_round, folder)


def timed_tagging(model: Path, texts: list[str], batch_size: int | None) -> float:
    """With a `batch_size`, the peer. Imports and loading are off the clock for both."""
    from transformers import pipeline

    from budgetxfer import predict

    if batch_size:
        tag = pipeline("token-classification", model=str(model), aggregation_strategy="first", device="cpu")
        started = time.perf_counter()
        tag(texts, batch_size=batch_size)
    else:
        predictions = predict(model, texts)
        started = time.perf_counter()
        list(predictions)
    return time.perf_counter() - started


def main() -> None:
    texts = sentences()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["BUDGETXFER_STORE"] = f"{scratch}/store"
        for name, copies in {"with the base": 1, "base stored": 1, "10 x the text": 10}.items():
            for step, (seconds, memory) in rounds(
                Path(scratch, name), texts, copies, only_first=name == "with the base"
            ):
                print(f"{name:14} {step:12} {seconds:7.1f} s {memory:5.2f} GB", flush=True)
        sample = texts[:: len(texts) // PREDICTED][:PREDICTED]
        for batch_size in (None, 8, 32):
            seconds = in_new_process(timed_tagging, Path(scratch, "base stored", "model"), sample, batch_size)
            print(
                f"{f'pipeline, batches of {batch_size}' if batch_size else 'predict':27} {seconds:7.1f} s", flush=True
            )


if __name__ == "__main__":
    main()
