"""Each archive here is a store of the tiny study that a release wrote. Add one for a new format; never remake one."""

import shutil
from pathlib import Path

import pytest

from budgetxfer import keys
from budgetxfer.runs import find_run, load_sample, load_training
from budgetxfer.stages.report import report
from budgetxfer.store import FORMAT, open_store


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_released_store_opens_whole_and_keeps_its_trainings(tmp_path, number):
    shutil.unpack_archive(Path(__file__).with_name(f"format-{number}.zip"), tmp_path)
    run = find_run(open_store(str(tmp_path)), study="tiny")

    def scores():
        return [line.split(b",")[:8] for line in run.store.read(run.report_key("results.csv")).splitlines()]

    released = scores()
    report(run)
    assert scores() == released
    assert len(released) == 5
    for cell in run.plan.cells:
        assert load_training(run.store, cell.training).history
        digests = keys.example_digests(load_sample(run.store, cell.training))
        kind, model = run.study.tasks[cell.task].kind, run.manifest.models[cell.model].fingerprint
        assert keys.training_key(kind, digests, model, run.study.training, cell.seed) == cell.training
