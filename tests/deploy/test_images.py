import json

import pytest

from tests.deploy.commands import sh

pytestmark = pytest.mark.deploy

PROBE = "import os, importlib.util as u; print(os.getuid(), *(bool(u.find_spec(n)) for n in ('torch', 'airflow')))"


def probe(image):
    return sh("docker", "run", "--rm", "--network", "none", "--entrypoint", "python", image, "-c", PROBE).split()


def test_the_worker_is_not_root_and_has_no_airflow(worker_image):
    assert probe(worker_image) == ["1000", "True", "False"]


def test_airflow_is_not_root_and_can_train(airflow_image):
    assert probe(airflow_image) == ["1000", "True", "True"]


def test_init_finds_its_files_in_an_installed_wheel(airflow_image):
    script = "budgetxfer init /tmp/home >&2 && cd /tmp/home && ls study.yaml dags/* plugins/* data_checks/*"
    written = sh("docker", "run", "--rm", "--network", "none", airflow_image, "sh", "-c", script).split()
    assert sorted(written) == sorted(["study.yaml", *sh("git", "ls-files", "dags", "plugins", "data_checks").split()])


@pytest.mark.parametrize(("overrides", "build", "gpus"), [([], "cpu", 0), (["docker-compose.gpu.yaml"], "cu132", 1)])
def test_compose_asks_for_cuda_and_a_gpu_only_with_the_override(overrides, build, gpus):
    files = [f"--file={name}" for name in ["docker-compose.yaml", *overrides]]
    services = json.loads(sh("docker", "compose", *files, "config", "--format", "json"))["services"]
    assert services["secrets"]["build"]["args"] == {"TORCH_BUILD": build}
    assert json.dumps(services["scheduler"]).count('"nvidia"') == gpus
