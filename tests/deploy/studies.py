"""The small studies that deployments run, and what a correct run of one looks like."""

import csv
import io

import pytest

from budgetxfer.artifacts.runs import Run, load_prediction
from budgetxfer.artifacts.store import connect
from budgetxfer.pipeline.flow import run_study
from tests.annotation.annotators import snapshot
from tests.tiny import tiny_study

SENTIMENT = {"sentiment": {"dataset": "data/sentiment/{language}/{split}.tsv", "budgets": [40]}}
# Long enough for a test to see a training under way and interrupt it.
SLOW_TRAINING = {"learning_rate": 1e-3, "max_epochs": 300, "patience": 300, "batch_size": 4}


def two_cells(folder, **overrides):
    study = tiny_study(folder, **{"tasks": SENTIMENT, **overrides})
    for path in [folder, *folder.rglob("*")]:
        path.chmod(0o755 if path.is_dir() else 0o644)  # containers run as another user
    return study


def results(run):
    rows = csv.DictReader(io.StringIO(run.store.read(run.report_key("results.csv")).decode("utf-8-sig")))
    scores = [[row[column] for column in ("task", "target", "strategy", "seed", "f1")] for row in rows]
    return scores, [load_prediction(run.store, cell.prediction) for cell in run.plan.cells]


def assert_equals_a_local_run(run, study, folder):
    import torch

    torch.set_num_threads(1)  # as in the containers, since the order of a sum depends on it
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BUDGETXFER_DEVICE", "cpu")
        local = Run(connect(str(folder)), run_study(study, store=folder).run)
    scores, predictions = results(run)
    assert len(scores) == run.study.size
    assert (scores, predictions) == results(local)


def upload(folder, store):
    for path, data in snapshot(folder).items():
        store.write(path.relative_to(folder).as_posix(), data)


def s3_store(address, endpoint, access_key, secret_key):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_ENDPOINT_URL", endpoint)
        patch.setenv("AWS_ACCESS_KEY_ID", access_key)
        patch.setenv("AWS_SECRET_ACCESS_KEY", secret_key)
        return connect(address)
