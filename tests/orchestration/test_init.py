import sys

import pytest

from budgetxfer.cli.init import init
from budgetxfer.errors import InputError
from budgetxfer.study.file import load_study
from tests.orchestration.home import ROOT


def test_init_lays_out_the_shipped_files_and_a_study_that_loads(tmp_path):
    init(tmp_path / "home")
    for name in ["dags/budgetxfer_full.py", "dags/budgetxfer_watch.py", "plugins/budgetxfer_reports.py"]:
        assert (tmp_path / "home" / name).read_bytes() == (ROOT / name).read_bytes()
    assert {path.name for path in (tmp_path / "home/data_checks").iterdir()} == {
        path.name for path in (ROOT / "data_checks").iterdir()
    }
    assert not list(tmp_path.rglob("*.pyc"))
    assert load_study(tmp_path / "home/study.yaml").name == "my-study"


def test_init_overwrites_nothing(tmp_path, capsys):
    (tmp_path / "study.yaml").write_text("mine")
    init(tmp_path)
    assert (tmp_path / "study.yaml").read_text() == "mine"
    assert f"differs from ours: {tmp_path / 'study.yaml'}" in capsys.readouterr().out


def test_init_names_a_path_that_it_cannot_write(tmp_path):
    (tmp_path / "dags").write_text("a file")
    with pytest.raises(InputError, match=r"Cannot write .*dags"):
        init(tmp_path)


def test_init_without_airflow_gives_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "airflow", None)
    with pytest.raises(InputError, match=r"pip install '\.\[airflow\]'"):
        init(tmp_path)
    assert not list(tmp_path.iterdir())
