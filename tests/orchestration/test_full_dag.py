import csv
import io

import pytest

from budgetxfer.artifacts import layout
from budgetxfer.artifacts.runs import Run, pointed_run
from budgetxfer.pipeline.flow import prepare
from budgetxfer.settings import Settings
from tests.tiny import PLUGIN, tiny_study

# Airflow would run this name as a template, and fail.
TASK = "mood {{ 1/0 }}"


def newest_run(store):
    return Run(store, store.folders("runs/")[-1])


def scored_cells(run):
    rows = csv.DictReader(io.StringIO(run.store.read(run.report_key("results.csv")).decode("utf-8-sig")))
    return sum(bool(row["f1"]) for row in rows)


@pytest.mark.slow
def test_a_failed_training_loses_only_itself_and_a_cached_run_still_reports(airflow, tmp_path):
    task = {"dataset": "data/sentiment/{language}/{split}.tsv", "budgets": [40]}
    study = tiny_study(tmp_path, tasks={TASK: task}, seeds=[1, 2])
    settings = {"BUDGETXFER_STORE": tmp_path / "store", "BUDGETXFER_RETRIES": 0}
    planned = prepare(study, Settings(store=str(tmp_path / "store")))
    store, (spoilt, other, *_) = planned.store, planned.plan.pending
    # A worker refuses a sample that is not the one its key stands for.
    store.write(layout.sample(spoilt), store.read(layout.sample(other)), replace=True)

    failed = airflow.test_dag({"study": str(study)}, **settings)
    assert failed.returncode != 0
    assert "Traceback" not in failed.stdout
    assert airflow.states("train") == {"success": 3, "failed": 1}
    assert airflow.states("report") == {"success": 1}
    assert scored_cells(newest_run(store)) == 3
    assert pointed_run(store, "tiny", "latest") is None
    assert "mood (( 1/0 )) tiny aaa 40 all-from-best seed 2" in [label for _, _, label in airflow.tasks("train")]
    assert {label for _, _, label in airflow.tasks("validate")} == {"mood (( 1/0 ))", "parallel"}

    store.delete(layout.sample(spoilt))
    mended = airflow.test_dag({"study": str(study)}, **settings)
    assert mended.returncode == 0
    assert airflow.states("train") == {"success": 1}
    complete = newest_run(store)
    assert complete.plan.pending == [spoilt]
    assert scored_cells(complete) == 4
    assert pointed_run(store, "tiny", "latest") == complete

    cached = airflow.test_dag({"study": str(study), "seeds": [2]}, **settings)
    assert cached.returncode == 0
    assert airflow.states("train") == airflow.states("similarity") == {"skipped": 1}
    assert scored_cells(newest_run(store)) == 2
    assert store.location(newest_run(store).report_key("report.html")) in cached.stdout
    assert pointed_run(store, "tiny", "latest") == complete, "a narrowed run leaves `latest` alone"


def test_an_own_strategy_starts_from_a_base_and_reaches_the_report(airflow, tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    task = {"dataset": "data/sentiment/{language}/{split}.tsv", "budgets": [20], "free_labels": 30}
    study = tiny_study(tmp_path, tasks={"mood": task}, strategies=["shortest-first"], training={"min_steps": 10})
    settings = {"BUDGETXFER_STORE": tmp_path / "store", "BUDGETXFER_PLUGINS": tmp_path / "mine.py"}
    assert airflow.test_dag({"study": str(study)}, **settings).returncode == 0
    assert airflow.tasks("base") == [("success", 1, "mood tiny base")]
    assert "shortest-first" in next(tmp_path.glob("store/runs/*/report/report.html")).read_text()


def test_a_misspelt_key_fails_once_with_one_plain_message(airflow, tmp_path):
    result = airflow.test_dag({"study": "paper", "seed": [42]}, BUDGETXFER_STORE=tmp_path / "store")
    assert result.returncode != 0
    assert "unknown key 'seed'. Did you mean 'seeds'?" in result.stdout
    assert "Traceback" not in result.stdout
    assert airflow.tasks("start") == [("failed", 1, None)]
    assert airflow.states("report") == {"skipped": 1}
    assert not (tmp_path / "store").exists()


def test_a_misspelt_narrowing_value_names_the_nearest(airflow, tmp_path):
    result = airflow.test_dag({"study": "paper", "targets": ["yorr"]}, BUDGETXFER_STORE=tmp_path / "store")
    assert result.returncode != 0
    assert "unknown target 'yorr'. Did you mean 'yor'?" in result.stdout
