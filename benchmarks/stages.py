"""Times every stage but training, on the real corpora, at the paper's size and at ten times its cells or its text.

Each measurement is a new process, so its time includes its imports. The trainings are stood in for by made-up
predictions in a scratch store. Set BUDGETXFER_MIRROR, or the corpora are downloaded.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from processes import in_new_process, peak_gb

from budgetxfer.artifacts import layout
from budgetxfer.artifacts.records import Epoch, TrainingRecord
from budgetxfer.artifacts.runs import Run, load_examples
from budgetxfer.artifacts.store import open_store
from budgetxfer.files.safe_csv import write_csv
from budgetxfer.pipeline import flow
from budgetxfer.pipeline.stages import ingest, plan, similarity, validate
from budgetxfer.settings import load_settings
from budgetxfer.study.file import load_study

ROOT = Path(__file__).parents[1]
MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SIZES = {"paper": (1, 1), "cells-x10": (10, 1), "text-x10": (1, 10)}  # times the seeds, times the training text


def write_study(folder: Path, seeds: int, copies: int) -> None:
    from budgetxfer.corpora.sources import read_split

    study: dict[str, Any] = {
        "extends": "paper",
        "models": {f"minilm-{layers}": {"id": MINILM, "layers": layers} for layers in (1, 2)},
        "parallel": "sib200",
        "parallel_limit": 100,
        "seeds": list(range(42, 42 + 3 * seeds)),
    }
    tasks = load_study("paper").tasks
    for name, task in tasks.items() if copies > 1 else ():
        for split in ("train", "dev", "test"):
            for language, examples in read_split(task.dataset, task.kind, split, load_settings()).items():
                # Each copy ends in a word of its own, so that it is a new sentence.
                extra = " O" if task.kind == "ner" else ""
                marks = ["x" * (copy + 1) for copy in range(copies if split == "train" else 1)]
                rows = [(f"{text} {mark}", label + extra) for mark in marks for text, label in examples]
                path = folder / name / language / f"{split}.{'txt' if extra else 'csv'}"
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(_conll(rows) if extra else write_csv(("text", "label"), rows))
        pattern = f"{name}/{{language}}/{{split}}{path.suffix}"
        study.setdefault("tasks", {})[name] = {"dataset": pattern, "budgets": list(task.budgets)}
    (folder / "study.yaml").write_text(yaml.safe_dump(study))


def _conll(rows: list[tuple[str, str]]) -> bytes:
    sentences = (zip(text.split(" "), tags.split(" "), strict=True) for text, tags in rows)
    return "\n".join("".join(f"{word} {tag}\n" for word, tag in sentence) for sentence in sentences).encode()


def the_run() -> Run:
    store = open_store(load_settings().store)
    return Run(store, store.folders("runs/")[0])


def ingesting(study: str) -> None:
    run = ingest.start(open_store(load_settings().store), load_study(study), load_settings())
    for dataset in run.manifest.datasets:
        ingest.ingest(run, dataset)


def validating() -> None:
    for dataset in (run := the_run()).manifest.datasets:
        validate.validate(run, dataset, load_settings())


def measuring() -> None:
    for job in similarity.pending(run := the_run()):
        similarity.measure(run, job.keys, load_settings())


def planning() -> None:
    plan.plan(the_run())


def reporting() -> None:
    from budgetxfer.pipeline.stages.report import report

    report(the_run())


def make_up_results() -> None:
    """Right answers, with one in every few swapped for the same number of tags of another sentence."""
    run, rng = the_run(), random.Random(0)
    gold = cache(lambda test: [label for _, label in load_examples(run.store, test)])
    history = [Epoch(epoch=epoch, loss=1 / epoch, validation_f1=1 - 1 / epoch) for epoch in range(1, 11)]
    for cell in run.plan.cells:
        labels = gold(run.plan.tests[cell.task][cell.target])
        pairs = ((label.split(" "), rng.choice(labels).split(" ")) for label in labels)
        wrong = [" ".join((other + own)[: len(own)] if rng.random() < 0.4 else own) for own, other in pairs]
        run.store.save(layout.prediction(cell.prediction), wrong)
        facts = {"model": "", "labels": [], "best_epoch": 10, "seconds": 1, "hardware": "none", "versions": {}}
        record = TrainingRecord.model_validate(cell.model_dump() | facts | {"history": history, "examples": 1})
        run.store.save(layout.training(cell.training), record.model_dump())


def command(*arguments: str) -> None:
    result = subprocess.run(arguments, capture_output=True, text=True)
    if result.returncode:
        raise SystemExit(result.stdout + result.stderr)


def timed(function: Callable[..., object], *arguments: str) -> tuple[float, float]:
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started, peak_gb()


def measurements(folder: Path, size: str) -> Iterator[tuple[str, tuple[float, float]]]:
    study, program = str(folder / "study.yaml"), str(Path(sys.executable).with_name("budgetxfer"))
    in_new_process(write_study, folder, *SIZES[size])
    yield "ingest", in_new_process(timed, ingesting, study)
    yield "validation", in_new_process(timed, validating)
    yield "similarity", in_new_process(timed, measuring)
    yield "planning", in_new_process(timed, planning)
    in_new_process(make_up_results)
    yield "scoring and report", in_new_process(timed, reporting)
    yield "cached plan, command line", in_new_process(timed, command, program, "plan", study)
    yield "cached run, command line", in_new_process(timed, command, program, "run", study)
    yield "cached run, Python", in_new_process(timed, flow.run_study, study)
    yield "cached run, DAG", in_new_process(timed, command, "make", "-C", str(ROOT), "run", f"STUDY={study}")
    run = the_run()
    hausa = next(corpus for corpus in run.corpora("ner") if (corpus.language, corpus.split) == ("hau", "dev"))
    # The words are reversed, since the dataset's own sentences have labels and would not be picked.
    unlabelled = (" ".join(reversed(text.split())) for text, _ in load_examples(run.store, hausa.fingerprint))
    (folder / "hau.txt").write_text("\n".join(unlabelled))
    source = run.study.tasks["ner"].dataset.path or "masakhaner2"
    request = f"{folder}/hau.txt", "--task", "ner", "--words", "15000", "--source", source
    yield "recommend", in_new_process(timed, command, program, "recommend", *request)
    yield "--help", in_new_process(timed, command, program, "--help")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    rows = []
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["BUDGETXFER_STORE"] = f"{folder}/store"
            for stage, (seconds, memory) in measurements(Path(folder), size):
                rows.append({"size": size, "stage": stage, "seconds": seconds, "peak_memory_gb": memory})
                print(
                    f"{size:10} {stage:26} {seconds:7.1f} s {memory:5.2f} GB", file=sys.stderr if options.json else None
                )
    if options.json:
        print(json.dumps(rows, indent=1))


if __name__ == "__main__":
    main()
