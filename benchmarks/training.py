"""Times a whole training beside `transformers.Trainer`, on the same examples, recipe, threads and precision.

The clock covers tokenising, the steps, validation, keeping the best epoch and prediction. The arms take turns, each in
a new process, so that neither inherits the other's memory or warm caches.
"""

import argparse
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import arms
import torch
import workload
from processes import in_new_process, peak_gb
from transformers import PreTrainedModel, PreTrainedTokenizerFast
from workload import Recipe, Workload

from budgetxfer.modeling.devices import DTYPES, choose_device, choose_precision, describe
from budgetxfer.modeling.encoding import encode
from budgetxfer.modeling.linear import has_onednn, onednn_linear
from budgetxfer.modeling.loading import load_model
from budgetxfer.modeling.tokenizing import load_tokenizer
from budgetxfer.tasks import METRICS, label_counts

ARMS = {
    "ours": partial(arms.ours),
    "peer": partial(arms.peer),
    "peer-grouped": partial(arms.peer, train_sampling_strategy="group_by_length"),
    "peer-compiled": partial(arms.peer, torch_compile=True),
}


def measure(arm: str, work: Workload, seed: int) -> dict[str, float]:
    work.scorer(["O B-X"], ["O B-X"])  # keeps its imports off the clock
    started = time.perf_counter()
    labels = list(label_counts(work.kind, [*work.training, *work.validation]))
    model = load_model(work.folder, work.layers, work.kind, labels, seed)
    tokenizer = load_tokenizer(work.folder, split_words=work.kind == "ner")
    loaded = time.perf_counter()
    predicted, checkpoint_seconds = ARMS[arm](work, model, tokenizer, seed)
    seconds = time.perf_counter() - loaded - checkpoint_seconds
    return {
        "seconds": seconds,
        "load_seconds": loaded - started,
        "checkpoint_seconds": checkpoint_seconds,
        "f1": work.scorer([example.label for example in work.test], predicted),
        "peak_memory_gb": torch.cuda.max_memory_allocated() / 1e9 if work.device == "cuda" else peak_gb(),
        "flops": _nominal_operations(work, model, tokenizer) / seconds,
        "peak_flops": peak_flops(work.device, work.recipe.precision),  # last, since it takes memory of its own
    }


def _nominal_operations(work: Workload, model: PreTrainedModel, tokenizer: PreTrainedTokenizerFast) -> int:
    """The matrix products of every layer on every real token: two operations a weight forward, and four back."""
    weights = sum(weight.numel() for name, weight in model.named_parameters() if ".layer." in name)
    training, validation, test = (
        sum(
            len(piece.ids) for piece in encode(tokenizer, work.kind, [text for text, _ in part], work.recipe.max_length)
        )
        for part in (work.training, work.validation, work.test)
    )
    return 2 * weights * ((3 * training + validation) * work.recipe.max_epochs + test)


def peak_flops(device: str, precision: str) -> float:
    """The best that any library at hand reaches: torch's own choice, oneDNN or NumPy's BLAS."""
    size = 8192 if device == "cuda" else 2048
    matrix = torch.randn(size, size, device=device, dtype=DTYPES[precision])
    products: list[Callable[[], Any]] = [lambda: matrix @ matrix]
    if device == "cpu" and precision == "fp32":
        if has_onednn():
            products.append(lambda: onednn_linear(matrix, matrix))
        products.append(lambda: matrix.numpy() @ matrix.numpy())
    timings = []
    for product in products:
        for _ in range(6):
            started = time.perf_counter()
            product()[0, 0].item()
            timings.append(time.perf_counter() - started)
    return 2 * size**3 / min(timings)


def build_workload(options: argparse.Namespace, scratch: Path) -> Workload:
    device = choose_device(options.device)
    examples_of = workload.random_examples if options.random else workload.real_examples
    # A child starts with its parent's peak memory on its record, so the parent holds nothing large.
    examples, test = in_new_process(examples_of, options.task, options.examples, options.test)
    if options.random:
        folder = in_new_process(workload.random_model, options.model, scratch)
    else:
        folder = workload.real_model(options.model)
    recipe = Recipe(options.learning_rate, options.epochs, choose_precision(options.precision, device))
    held, kind = len(examples) // 10, workload.DATASETS[options.task][1]
    scorer = workload.accuracy if options.random else METRICS[kind].score
    return Workload(folder, options.layers, kind, examples[held:], examples[:held], test, recipe, device.type, scorer)


def compare(work: Workload, chosen: list[str], rounds: int) -> dict[str, Any]:
    runs: dict[str, list[dict[str, float]]] = {arm: [] for arm in chosen}
    for seed in range(rounds):
        for arm in chosen[:: -1 if seed % 2 else 1]:
            runs[arm].append(in_new_process(measure, arm, work, seed))
            print(f"{arm}, seed {seed}: {runs[arm][-1]['seconds']:.1f} s", file=sys.stderr)
    # A shared machine has slow spells, and a peak taken in one would flatter every arm.
    peak = max(run["peak_flops"] for measured in runs.values() for run in measured)
    results: dict[str, dict[str, Any]] = {}
    for arm, measured in runs.items():
        medians = {name: statistics.median(run[name] for run in measured) for name in measured[0]}
        results[arm] = medians | {"f1": [run["f1"] for run in measured], "share_of_peak": medians["flops"] / peak}
    return {
        "speedup": results["peer"]["seconds"] / results["ours"]["seconds"],
        "hardware": describe(torch.device(work.device)),
        "precision": work.recipe.precision,
        "peak_gflops": peak / 1e9,
        "arms": results,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True, help="a hub id or a folder")
    parser.add_argument("--task", required=True, choices=workload.DATASETS)
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--random", action="store_true", help="random weights and made-up text; needs no network")
    parser.add_argument("--examples", type=int, default=640, help="a tenth of them are for validation")
    parser.add_argument("--test", type=int, default=300)
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--layers", type=int)
    parser.add_argument("--learning-rate", type=float, default=5e-5)
    parser.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")
    parser.add_argument("--precision", choices=["auto", *DTYPES], default="auto", help="every arm gets the same")
    parser.add_argument("--rounds", type=int, default=1, help="each has its own seed, and times are medians")
    parser.add_argument("--also", nargs="*", choices=list(ARMS)[2:], help="arms beside ours and the peer")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = build_workload(options, Path(scratch))
        usual = list(ARMS)[2:] if work.device == "cuda" else ["peer-grouped"]
        summary = compare(work, ["ours", "peer", *(usual if options.also is None else options.also)], options.rounds)
    if options.json:
        print(json.dumps({"model": options.model, "task": options.task, **summary}, indent=1))
        return
    print("{hardware}, {precision}, matrix-product peak {peak_gflops:,.0f} GFLOPS".format(**summary))
    print(f"{'':14} seconds  loading  checkpoints  peak GB  of peak  F1")
    for arm, result in summary["arms"].items():
        row = "{seconds:7.1f}  {load_seconds:7.1f}  {checkpoint_seconds:11.1f}"
        row += "  {peak_memory_gb:7.2f}  {share_of_peak:7.0%}"
        print(f"{arm:14} {row.format(**result)}  {' '.join(f'{f1:.3f}' for f1 in result['f1'])}")
    for arm, result in list(summary["arms"].items())[1:]:
        print(f"Speed-up over {arm}: {result['seconds'] / summary['arms']['ours']['seconds']:.2f}")


if __name__ == "__main__":
    main()
