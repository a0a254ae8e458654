import os
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import settings

os.environ.update(
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing-secret-key",
    AWS_EC2_METADATA_DISABLED="true",
    GX_ANALYTICS_ENABLED="false",
    HF_HUB_DISABLE_TELEMETRY="1",
    DO_NOT_TRACK="1",
)
for name in [name for name in os.environ if name.startswith("BUDGETXFER_") and "_TEST_" not in name]:
    del os.environ[name]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def folder_from(variable):
    if not os.environ.get(variable):
        pytest.fail(f"Set {variable}; docs/development.md says what it holds.")
    return Path(os.environ[variable]).resolve()


@pytest.fixture(scope="session")
def real_data():
    """The real corpora, laid out as a mirror."""
    return folder_from("BUDGETXFER_TEST_DATA")


@pytest.fixture(scope="session")
def reference():
    """Published results that ours must agree with."""
    return folder_from("BUDGETXFER_TEST_REFERENCE")


@pytest.fixture
def own_strategies():
    """Forgets the strategies that a test adds."""
    from budgetxfer.selection.registry import STRATEGIES

    with patch.dict(STRATEGIES):
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Markers choose what runs. A test that is chosen and then skipped has checked nothing, so it fails."""
    report = yield
    if report.skipped:
        report.outcome = "failed"
    return report
