import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def output(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    output(sys.executable, "-m", "build", "--outdir", folder, ROOT)  # builds the sdist, and the wheel from that
    return next(folder.glob("*.whl"))


def test_the_wheel_carries_everything_that_a_run_reads(wheel):
    tracked = output("git", "ls-files", "budgetxfer", "dags", "plugins", "data_checks", cwd=ROOT).splitlines()
    expected = {name if name.startswith("budgetxfer/") else f"budgetxfer/{name}" for name in tracked}
    names = zipfile.ZipFile(wheel).namelist()
    assert "budgetxfer/dags/budgetxfer_full.py" in expected <= set(names)
    assert any(name.endswith("LICENSE") for name in names)


@pytest.mark.slow
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_a_new_environment_runs_the_demo(wheel, tmp_path, origin):
    source = wheel.as_uri() if origin == "wheel" else f"git+file://localhost{ROOT}"
    programs = tmp_path / "env/bin"
    variables = os.environ | {"PATH": f"{programs}:{os.environ['PATH']}", "AIRFLOW_HOME": str(tmp_path / "airflow")}

    def run(program, *arguments):
        return output(programs / program, *arguments, cwd=tmp_path, env=variables)

    output(sys.executable, "-m", "venv", tmp_path / "env")
    run("pip", "install", "--constraint", ROOT / "constraints.txt", f"budgetxfer @ {source}")
    first = run("budgetxfer", "run", "demo")
    assert "This is the demo" in first

    run("pip", "install", "--constraint", ROOT / "constraints.txt", f"budgetxfer[airflow] @ {source}")
    run("budgetxfer", "init", tmp_path / "airflow")
    run("airflow", "db", "migrate")
    run("airflow", "dags", "test", "budgetxfer_full")
    second = run("budgetxfer", "show", "--study", "demo")
    assert second.splitlines()[-1] != first.splitlines()[-1]
    assert second.splitlines()[:-1] == first.splitlines()[:-1]
