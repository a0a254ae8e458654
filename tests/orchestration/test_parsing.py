import json

import pytest

from tests.orchestration.home import ROOT

KUBERNETES = {"BUDGETXFER_RUNNER": "kubernetes", "BUDGETXFER_STORE": "s3://bucket/x", "BUDGETXFER_POD_IMAGE": "w:1"}
PARSE = """
import json, runpy, sys
for path in sys.argv[1:]:
    runpy.run_path(path)
print(json.dumps(list(sys.modules)))
"""
BUILD_POD = """
import json
from kubernetes.client import ApiClient
from budgetxfer.orchestration.pods import WorkerPod, pod_arguments
from budgetxfer.settings import load_settings
operator = WorkerPod(task_id="train", run="RUN", job={"keys": ["ab", "cd"]}, **pod_arguments(load_settings()))
print(json.dumps(ApiClient().sanitize_for_serialization(operator.build_pod_request_obj(dry_run=True))))
"""


def printed_json(result):
    assert result.returncode == 0, result.stdout
    return json.loads(result.stdout.splitlines()[-1])


@pytest.mark.parametrize("settings", [{}, KUBERNETES], ids=["local", "kubernetes"])
def test_parsing_imports_nothing_heavy(airflow, settings):
    files = [*ROOT.glob("dags/*.py"), *ROOT.glob("plugins/*.py")]
    modules = set(printed_json(airflow.run("python", "-c", PARSE, *files, **settings)))
    assert not modules & {"torch", "transformers", "great_expectations", "datasets", "matplotlib"}
    assert ("budgetxfer.orchestration.pods" in modules) == bool(settings)


def test_a_pod_has_its_gpu_the_templates_particulars_and_no_credential(airflow):
    template = ROOT / "docker/kubernetes/pod-template.yaml"
    result = airflow.run("python", "-c", BUILD_POD, BUDGETXFER_POD_TEMPLATE=template, **KUBERNETES)
    spec = printed_json(result)["spec"]
    (worker,) = spec["containers"]
    assert worker["command"] + worker["args"] == ["budgetxfer", "work", "train", "RUN", "ab", "cd"]
    assert worker["resources"]["limits"].keys() == {"nvidia.com/gpu", "memory"}
    assert {"name": "BUDGETXFER_DEVICE", "value": "cuda"} in worker["env"]
    assert worker["envFrom"] == [{"secretRef": {"name": "budgetxfer-credentials", "optional": True}}]
    assert spec["tolerations"]
    assert airflow.env["AWS_SECRET_ACCESS_KEY"] not in result.stdout
