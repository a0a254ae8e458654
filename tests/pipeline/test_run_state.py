import pytest

from budgetxfer import run_study
from budgetxfer.artifacts import layout
from budgetxfer.artifacts.runs import Run
from budgetxfer.artifacts.store import open_store
from budgetxfer.errors import InputError
from budgetxfer.pipeline.flow import prepare
from budgetxfer.pipeline.run_state import run_state
from budgetxfer.pipeline.stages.report import report
from budgetxfer.settings import load_settings
from tests.tiny import tiny_study


def test_a_runs_state_comes_from_what_it_holds(study, tmp_path):
    tasks = {"mood": {"dataset": "data/sentiment/{language}/{split}.tsv", "budgets": [9, 18]}}
    study = tiny_study(tmp_path, tasks=tasks, models={"linear": "ngrams"}, strategies=["target-random"])
    store = open_store(load_settings().store)
    assert run_state(prepare(study, load_settings(), only_planning=True)).name == "planned"
    begun = prepare(study, load_settings())
    assert [run_state(begun, state).name for state in (None, "running", "failed")] == ["running", "running", "failed"]

    run = Run(store, run_study(study).run)
    run.record_failure(run.plan.cells[0].training, "It failed once, and then passed.")
    state = run_state(run)
    assert (state.name, state.detail) == ("complete", "") and state.verdicts[0].startswith("mood: ")
    store.delete(layout.prediction(run.plan.cells[0].prediction))
    report(run)
    assert run_state(run)[:2] == ("partial", "1 of 2 cells have no score.")

    (tmp_path / "data/sentiment/aaa/test.tsv").write_text("text\tlabel\nba\tunheard of\n")
    with pytest.raises(InputError):
        run_study(study)
    state = run_state(Run(store, store.folders("runs/")[-1]))
    assert state.name == "failed" and "unknown labels" in state.detail
