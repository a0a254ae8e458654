import random

from budgetxfer import run_study
from budgetxfer.artifacts.runs import find_run, load_training
from budgetxfer.artifacts.store import open_store
from tests.tiny import filler, ner_examples, tiny_study, write


def test_a_held_out_split_with_no_entity_is_trained_on_and_stops_nothing(study, tmp_path):
    rng = random.Random(0)
    sentences = [zip(*example, strict=True) for example in ner_examples(8, 0)]
    sentences += [[(word, "O") for word in filler(rng, 5)] for _ in range(12)]
    conll = "\n".join("".join(f"{word} {tag}\n" for word, tag in sentence) for sentence in sentences)
    write(tmp_path / "data/ner/bbb/train.txt", conll)
    task = {"dataset": "data/ner/{language}/{split}.txt", "budgets": [20], "sources": ["bbb"]}
    training = {"learning_rate": 1e-2, "max_epochs": 8, "batch_size": 4, "patience": 1}
    run_study(tiny_study(tmp_path, tasks={"ner": task}, strategies=["random-k"], seeds=[1, 2, 3, 4], training=training))

    run = find_run(open_store(str(tmp_path / "store")))
    records = [load_training(run.store, cell.training) for cell in run.plan.cells]
    unvalidated = [record for record in records if record.history[0].validation_f1 is None]
    assert 0 < len(unvalidated) < len(records)
    assert all(record.best_epoch == 8 for record in unvalidated)
