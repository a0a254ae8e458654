import pytest
import yaml

from tests.deploy.commands import sh
from tests.deploy.stack import Stack
from tests.deploy.studies import two_cells
from tests.orchestration.conftest import airflow as airflow
from tests.orchestration.home import ROOT


def build(target, tag):
    sh("docker", "build", "--file", "docker/Dockerfile", "--target", target, "--tag", tag, ".")
    return tag


@pytest.fixture(scope="session")
def services():
    return yaml.safe_load((ROOT / "docker-compose.yaml").read_text())["services"]


@pytest.fixture(scope="session")
def worker_image():
    return build("worker", "budgetxfer-worker:test")


@pytest.fixture(scope="session")
def airflow_image(services):
    return build("airflow", services["scheduler"]["image"])


@pytest.fixture(scope="module")
def stack(airflow_image, tmp_path_factory):
    stack = Stack(tmp_path_factory.mktemp("compose"))
    two_cells(stack.studies)
    try:
        stack.up()
        yield stack
    finally:
        print(stack.compose("logs", "--tail", 30))
        stack.compose("down", "--volumes", "--timeout", 0)
