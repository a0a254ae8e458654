import re

import pytest

from budgetxfer.errors import InputError
from budgetxfer.settings import Settings, load_settings
from tests.orchestration.home import ROOT


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        (
            {"RUNNER": "kubernetes", "POD_IMAGE": "w:1"},
            "^Pods cannot reach the folder ./artifacts. Set BUDGETXFER_STORE",
        ),
        ({"RUNNER": "kubernetes", "STORE": "s3://bucket"}, "Set BUDGETXFER_POD_IMAGE"),
        ({"RUNNER": "k8s"}, "^BUDGETXFER_RUNNER: .*'local' or 'kubernetes'"),
        ({"MAX_PODS": "0"}, "^BUDGETXFER_MAX_PODS: "),
    ],
)
def test_unusable_settings_are_refused(monkeypatch, variables, message):
    for name, value in variables.items():
        monkeypatch.setenv(f"BUDGETXFER_{name}", value)
    with pytest.raises(InputError, match=message):
        load_settings()


def test_the_reference_lists_exactly_the_settings():
    listed = re.findall(r"^\| `BUDGETXFER_(\w+)` \|", (ROOT / "docs/settings.md").read_text(), re.MULTILINE)
    assert sorted(listed) == sorted(name.upper() for name in Settings.model_fields)
