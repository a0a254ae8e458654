import json
import subprocess
import sys

from budgetxfer import run_study
from tests.command_line import budgetxfer
from tests.tiny import tiny_study


def test_plan_then_run_then_show(study, tmp_path):
    plan = json.loads(budgetxfer("plan", study, "--json").stdout)
    assert (len(plan["cells"]), plan["cached"], plan["pending"], plan["estimates"][0]["hours"]) == (4, 0, 4, None)
    assert not list(tmp_path.glob("store/predictions/*"))
    assert not list(tmp_path.glob("store/studies/*/*"))

    result = budgetxfer("run", study)
    assert "top-k-proportional" in result.stdout
    assert "epoch 1 of 4" in result.stderr
    assert "\x1b" not in result.stderr
    assert budgetxfer("show", "--study", study).stdout == result.stdout

    shown = budgetxfer("plan", tiny_study(tmp_path, seeds=[1, 2])).stdout
    assert "8 cells share 8 trainings: 4 cached, 4 to train." in shown
    assert "tiny: 4 to train, in about" in shown


def test_bad_input_exits_with_2_and_one_message(study, tmp_path):
    assert "Did you mean 'demo'" in budgetxfer("run", "deno", code=2).stderr
    assert "Did you mean 'aaa'" in budgetxfer("run", study, "--target", "aaaa", code=2).stderr
    assert "BUDGETXFER_RUNNER" in budgetxfer("run", study, code=2, BUDGETXFER_RUNNER="cloud").stderr
    assert "no complete run" in budgetxfer("download", "--to", tmp_path / "copy", code=2).stderr
    assert "not a run id" in budgetxfer("download", "../..", "--to", tmp_path / "copy", code=2).stderr
    assert not (tmp_path / "store").exists()
    assert str(study) in budgetxfer("run", study, code=2, BUDGETXFER_STORE=study).stderr


def test_failed_work_exits_with_1(study, tmp_path):
    diverging = tiny_study(tmp_path, training={"learning_rate": 1e30}, strategies=["random-k"])
    assert "partial report" in budgetxfer("run", diverging, code=1).stderr


def test_export_asks_which_cell(study, tmp_path):
    run_study(study)
    message = budgetxfer("export", "--task", "ner", "--to", tmp_path / "out", code=2).stderr
    assert "--strategy (all-from-best, top-k-proportional)" in message


def test_help_imports_nothing_heavy():
    probe = "import sys, budgetxfer.cli; print(*{name.split('.')[0] for name in sys.modules})"
    loaded = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True, check=True).stdout.split()
    assert "typer" in loaded
    assert not {"torch", "great_expectations", "pandas", "numpy", "pydantic", "boto3", "airflow"} & set(loaded)
