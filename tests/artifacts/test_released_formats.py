"""Each archive here is a store that a release wrote. Add one for a new format; never remake one."""

import re
import shutil
from pathlib import Path

import pytest

from budgetxfer.artifacts.runs import find_run, load_sample, load_training
from budgetxfer.artifacts.store import FORMAT, open_store
from budgetxfer.pipeline.stages.report import report
from tests.command_line import budgetxfer


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_released_store_opens_whole(tmp_path, number):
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
        assert len(load_sample(run.store, cell.training)) == cell.examples


def test_a_released_run_of_the_demo_shows_downloads_and_exports(tmp_path):
    store = tmp_path / "store"
    shutil.unpack_archive(Path(__file__).with_name("demo-run.zip"), store)
    [stored] = store.glob("runs/*/report")
    assert (stored / "summary.txt").read_text().strip() in budgetxfer("show", BUDGETXFER_STORE=store).stdout

    budgetxfer("download", "--to", tmp_path / "report", BUDGETXFER_STORE=store)
    assert files_in(tmp_path / "report") == files_in(stored)

    cell = ["--task", "ner", "--target", "hau", "--strategy", "coverage"]
    budgetxfer("export", *cell, "--to", tmp_path / "model", BUDGETXFER_STORE=store)
    assert float(re.search(r"entity F1 is \*\*([\d.]+)", (tmp_path / "model/README.md").read_text())[1]) > 0.3


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
