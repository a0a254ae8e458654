import pytest

from budgetxfer.artifacts.runs import Run
from budgetxfer.artifacts.store import connect
from tests.tiny import PAPER_STRATEGIES, tiny_study

pytestmark = [pytest.mark.deploy, pytest.mark.slow]


def test_a_grid_of_4320_cells_expands_under_the_default_mapping_limit(airflow, tmp_path):
    study = tiny_study(
        tmp_path, targets=["aaa", "bbb", "ccc"], strategies=list(PAPER_STRATEGIES), seeds=list(range(120))
    )
    untrained = ["--mark-success-pattern", "train|report|finish"]
    result = airflow.test_dag({"study": str(study)}, *untrained, BUDGETXFER_STORE=tmp_path / "store")

    assert result.returncode == 0
    store = connect(str(tmp_path / "store"))
    plan = Run(store, store.folders("runs/")[0]).plan
    assert len(plan.cells) == 4320
    assert len(plan.pending) > 1024
    assert airflow.states("train") == {"success": 512}
