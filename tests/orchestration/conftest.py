import pytest

from tests.orchestration.home import AirflowHome


@pytest.fixture(scope="session")
def airflow(tmp_path_factory):
    return AirflowHome(tmp_path_factory.mktemp("airflow"))
