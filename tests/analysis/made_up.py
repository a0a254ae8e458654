"""Seeded, model-written results and runs."""

import random
from datetime import UTC, datetime
from itertools import product

from budgetxfer.analysis.results import Result, Results
from budgetxfer.artifacts import keys, layout
from budgetxfer.artifacts.records import (
    Cell,
    Epoch,
    Finding,
    FrozenDataset,
    FrozenModel,
    LeftOut,
    Manifest,
    Plan,
    Provenance,
    RawFile,
    Similarity,
    TrainingRecord,
)
from budgetxfer.artifacts.runs import Run, new_run_id, save_examples
from budgetxfer.study.schema import Study
from budgetxfer.tasks import Example
from tests.tiny import PAPER_STRATEGIES

BASELINE = "top-k-proportional"
SOURCES = ("bam", "ewe", "fon", "ibo", "kin", "lug", "luo", "mos", "nya", "sna", "tsn", "twi", "wol", "xho", "zul")
CLASSES = ("negative", "neutral", "positive")


def results(
    score=None,
    *,
    budgets=(("ner", (10_000, 15_000)), ("sentiment", (5_000, 10_000))),
    models=("serengeti", "afroxlmr"),
    targets=("hau", "yor", "swa"),
    strategies=PAPER_STRATEGIES,
    seeds=(42, 43, 44),
    seed=0,
):
    """The paper's 432 cells by default. `score` gives a cell's F1 from its place; otherwise it is noise."""
    noise = random.Random(seed)
    cells = [
        Result(*place, f1=score(*place) if score else noise.gauss(0.6, 0.03), examples=place[3])
        for task, its_budgets in budgets
        for place in product([task], models, targets, its_budgets, strategies, seeds)
    ]
    return Results(cells, {name: name for name in strategies}, BASELINE if BASELINE in strategies else strategies[0])


def study(**fields):
    small = {
        "name": "small",
        "targets": ["hau", "yor"],
        "tasks": {"ner": {"dataset": "masakhaner2", "budgets": [100, 200]}},
        "models": {"tiny": "somebody/tiny"},
        "strategies": ["all-from-best", BASELINE, "coverage"],
        "seeds": [1, 2],
    }
    return Study.model_validate({**small, **fields})


def gold_labels(kind, size, draw):
    if kind == "classification":
        return draw.choices(CLASSES, (1, 3, 2), k=size)
    spans = ("O", "B-PER I-PER", "B-LOC", "B-ORG I-ORG", "B-DATE")
    return [" ".join(draw.choices(spans, (40, 1, 1, 1, 1), k=draw.randint(8, 40))) for _ in range(size)]


def corrupt(kind, labels, rate, draw):
    if kind == "classification":
        return [draw.choice(CLASSES) if draw.random() < rate else label for label in labels]
    swaps = ("O", "O", "B-LOC")
    return [
        " ".join(draw.choice(swaps) if draw.random() < (rate if tag != "O" else rate / 30) else tag for tag in tags)
        for tags in map(str.split, labels)
    ]


def stored_run(store, study, *, test_size=30, gold=gold_labels, file_hash="0", **manifest):
    """A run as the stages before the report leave it, with every prediction stored."""
    draw, now = random.Random(0), datetime.now(UTC)
    run = Run(store, new_run_id(now))
    datasets = {
        name: FrozenDataset(
            provenance=Provenance(
                title=dataset.name or name,
                revision="ab" * 20,
                licence="CC BY-NC 4.0",
                bars_commercial_use=kind == "ner",
            ),
            files=[
                RawFile(language=code, split="train", location=code, file_type=".txt", sha256=file_hash * 64)
                for code in SOURCES[:-1]
            ],
        )
        for name, (kind, dataset) in study.datasets.items()
    }
    models = {name: FrozenModel(id=m.id, commit="cd" * 20, layers=m.layers) for name, m in study.models.items()}
    frozen = {"narrowed": False, "previous": None, "datasets": datasets, "models": models, **manifest}
    run.save("manifest.json", Manifest(study=study, started=now, release="0.1.0", matrices={}, **frozen))
    cells, tests, similarities = [], {}, []
    for name, task in study.tasks.items():
        finding = Finding(
            dataset=name, language="bam", split="train", check="duplicate examples", fatal=False, count=3, examples=[]
        )
        store.save(run.dataset_key("findings", name), [finding.model_dump()])
        labels = {target: gold(task.kind, test_size, draw) for target in study.targets_of(name)}
        tests[name] = {
            target: save_examples(store, [Example(label.lower(), label) for label in its])
            for target, its in labels.items()
        }
        for model in study.models:
            values = {target: {source: draw.uniform(2e-4, 8e-4) for source in SOURCES} for target in labels}
            similarities.append(Similarity(task=name, model=model, measure="cosine-gap", values=values))
        for model, target, budget, strategy, seed in product(
            study.models, labels, task.budgets, study.strategies, study.seeds
        ):
            place = {"task": name, "model": model, "target": target, "budget": budget, "strategy": strategy.label}
            cell = _cell(place, strategy.name, seed)
            rate = {"all-from-best": 0.5, "coverage": 0.2}.get(strategy.name, 0.35) + draw.gauss(0, 0.03)
            store.save(layout.prediction(cell.prediction), corrupt(task.kind, labels[target], rate, draw))
            store.save(layout.training(cell.training), _training(cell, rate, draw).model_dump())
            cells.append(cell)
    left_out = [LeftOut(task=next(iter(tests)), language="pcm", reason="it has no parallel text")]
    pending = [cell.training for cell in cells]
    run.save(
        "plan.json.gz", Plan(cells=cells, pending=pending, tests=tests, similarities=similarities, left_out=left_out)
    )
    return run


def _cell(place, kind, seed):
    draw = random.Random(f"{place['target']} {kind} {seed if kind == 'random-k' else ''}")
    sources = draw.sample(SOURCES, {"all-from-best": 1, "greedy-marginal": 14}.get(kind, 5))
    spent = place["budget"] * 0.6 if kind in ("all-from-best", "size-matched") else place["budget"]
    allocation = dict.fromkeys(sources, max(1, int(spent / len(sources))))
    key = keys.fingerprint([place, seed])
    return Cell(**place, seed=seed, allocation=allocation, words=int(spent * 23), training=key, prediction=key)


def _training(cell, rate, draw):
    history = [
        Epoch(epoch=epoch, loss=1 / epoch, validation_f1=(1 - rate) * (1 - 0.5**epoch) + draw.gauss(0, 0.01))
        for epoch in range(1, draw.randint(5, 10))
    ]
    return TrainingRecord(
        model="m",
        labels=[],
        history=history,
        best_epoch=len(history),
        examples=cell.examples,
        words=cell.words,
        seconds=30,
        hardware="a made-up CPU",
        versions={"torch": "2.13.0"},
    )
