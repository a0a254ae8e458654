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
