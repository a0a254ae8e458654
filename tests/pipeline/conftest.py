import pytest

from tests.tiny import tiny_study


@pytest.fixture
def study(tmp_path, monkeypatch):
    """A tiny study, with the store set to `tmp_path/store`."""
    monkeypatch.setenv("BUDGETXFER_STORE", str(tmp_path / "store"))
    return tiny_study(tmp_path)
