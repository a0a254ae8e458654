import json
import os
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from budgetxfer import predict, run_campaign
from budgetxfer.artifacts.runs import pointed_run
from tests.annotation.annotators import tiny_campaign
from tests.artifacts.conftest import free_ports
from tests.deploy.cluster import Cluster
from tests.deploy.commands import answers, sh, wait_for
from tests.deploy.studies import SENTIMENT, SLOW_TRAINING, assert_equals_a_local_run, s3_store, two_cells, upload
from tests.orchestration.home import AirflowHome

pytestmark = pytest.mark.deploy

GPU = "nvidia.com/gpu"


@pytest.fixture(scope="module")
def cluster(worker_image, services, tmp_path_factory):
    s3_image = services["seaweedfs"]["image"]
    sh("docker", "compose", "pull", "--policy", "missing", "seaweedfs")
    for image in (worker_image, s3_image):
        sh(*shlex.split(os.environ.get("BUDGETXFER_TEST_LOAD_IMAGE", "kind load docker-image")), image)
    cluster = Cluster(tmp_path_factory.mktemp("cluster"), worker_image)
    try:
        cluster.install(s3_image)
        yield cluster
    finally:
        cluster.kubectl("delete", "pods", "--all", "--now")
        cluster.kubectl("delete", "namespace", cluster.namespace, "--wait=false")


@pytest.fixture
def busy_gpu(cluster):
    """The node has one GPU in name only, and another pod holds it."""
    assert cluster.node["status"]["capacity"].get(GPU) == "1", "docs/deployment.md says how to give the node one"
    cluster.start_pod("holder", image=cluster.image, command=["sleep", "9999"], resources={"limits": {GPU: "1"}})
    cluster.kubectl("wait", "--for=condition=Ready", "pod/holder", "--timeout=10m")
    yield
    cluster.kubectl("delete", "pod", "holder", "--ignore-not-found")


@pytest.fixture
def start_dag(airflow, cluster):
    def start(study, **settings):
        return pool.submit(
            airflow.test_dag, {"study": str(study)}, **cluster.settings(study.parent / "model") | settings
        )

    with ThreadPoolExecutor() as pool:
        yield start


@contextmanager
def airflow_with_an_api(cluster, folder, **settings):
    """An Airflow that lacks only its scheduler."""
    (port,) = free_ports(1)
    airflow = AirflowHome(folder / "airflow")
    airflow.env |= {name: str(value) for name, value in cluster.settings(folder / "model").items()} | {
        "BUDGETXFER_POD_GPUS": "0",
        "AIRFLOW__CORE__PARALLELISM": "4",
        "AIRFLOW__CORE__EXECUTION_API_SERVER_URL": f"http://127.0.0.1:{port}/execution/",
        "AIRFLOW__SCHEDULER__ORPHANED_TASKS_CHECK_INTERVAL": "20",
        **settings,
    }
    airflow.run("airflow", "dags", "reserialize")
    with airflow.service("api-server", "--host", "127.0.0.1", "--port", str(port)):
        wait_for("the API server", lambda: answers(f"http://127.0.0.1:{port}/api/v2/version"))
        yield airflow


def wait_for_worker(cluster, dag, is_wanted):
    def find():
        assert not dag.done(), "the run ended first"
        return next(filter(is_wanted, cluster.workers()), None)

    return wait_for("a pod", find, every=0.5)


def assert_no_pod_is_left(cluster):
    assert [pod["metadata"]["name"] for pod in cluster.workers() if "deletionTimestamp" not in pod["metadata"]] == []


@pytest.mark.slow
def test_pods_give_the_local_scores_though_one_is_deleted_in_mid_training(airflow, cluster, start_dag, tmp_path):
    def is_second_training(pod):
        return pod["metadata"]["labels"]["task_id"] == "train" and len(cluster.store.keys("predictions/")) == 1

    def is_training(pod):
        command = ["kubectl", "-n", cluster.namespace, "logs", pod["metadata"]["name"]]
        log = subprocess.run(command, capture_output=True, text=True).stdout  # fails until the pod has started
        return "epoch 1 of" in log and "epoch 200 of" not in log

    study = two_cells(tmp_path, training=SLOW_TRAINING)
    dag = start_dag(study, BUDGETXFER_POD_GPUS=0)
    victim = wait_for_worker(cluster, dag, lambda pod: is_second_training(pod) and is_training(pod))
    cluster.kubectl("delete", "pod", victim["metadata"]["name"], "--force")
    result = dag.result()

    assert result.returncode == 0
    assert airflow.states("train") == {"success": 2, "up_for_retry": 1}
    assert "sentiment tiny aaa 40 all-from-best seed 1" in [label for _, _, label in airflow.tasks("train")]
    assert_equals_a_local_run(pointed_run(cluster.store, "tiny", "latest"), study, tmp_path / "store")
    assert_no_pod_is_left(cluster)
    assert victim["spec"]["serviceAccountName"] == "budgetxfer-worker"
    # Airflow's folder has its logs, and its database the rendered fields and the serialised DAG.
    files = [path.read_bytes() for path in airflow.folder.rglob("*") if path.is_file()]
    for content in [result.stdout.encode(), json.dumps(victim).encode(), *files]:
        assert cluster.secret_key.encode() not in content


def test_a_base_is_made_once_in_a_pod_of_its_own(airflow, cluster, start_dag, tmp_path):
    tasks = {"sentiment": SENTIMENT["sentiment"] | {"budgets": [12], "free_labels": 40}}
    training = {"learning_rate": 1e-2, "min_steps": 20}
    study = two_cells(tmp_path, name="free", tasks=tasks, strategies=["target-random"], training=training)
    assert start_dag(study, BUDGETXFER_POD_GPUS=0).result().returncode == 0
    assert airflow.states("base") == airflow.states("train") == {"success": 1}
    assert_equals_a_local_run(pointed_run(cluster.store, "free", "latest"), study, tmp_path / "store")

    assert start_dag(study, BUDGETXFER_POD_GPUS=0).result().returncode == 0
    assert airflow.states("base") == airflow.states("train") == {"skipped": 1}


@pytest.mark.slow
def test_a_pod_queues_for_its_gpu_and_fails_at_once_if_it_sees_none(airflow, cluster, start_dag, busy_gpu, tmp_path):
    dag = start_dag(two_cells(tmp_path, name="no-gpu", parallel_limit=4))
    wait_for_worker(cluster, dag, lambda pod: f"Insufficient {GPU}" in json.dumps(pod["status"]))
    cluster.kubectl("delete", "pod", "holder")
    result = dag.result()

    assert result.returncode != 0
    assert "A GPU was asked for and this worker sees none" in result.stdout
    assert airflow.tasks("similarity") == [("failed", 1, "tiny")]
    assert_no_pod_is_left(cluster)


@pytest.mark.slow
def test_a_pod_that_waits_too_long_is_removed(airflow, cluster, start_dag, busy_gpu, tmp_path):
    study = two_cells(tmp_path, name="queued", parallel_limit=5)
    result = start_dag(study, BUDGETXFER_POD_QUEUE_HOURS=0.002, BUDGETXFER_RETRIES=0).result()

    assert "too long to be scheduled" in result.stdout
    assert airflow.states("similarity") == {"failed": 1}
    assert_no_pod_is_left(cluster)


@pytest.mark.slow
def test_a_scheduler_caps_its_pods_and_adopts_them_after_a_crash(cluster, tmp_path):
    def trainings():
        pods = [pod for pod in cluster.workers() if pod["metadata"]["labels"]["task_id"] == "train"]
        seen.update(pod["metadata"]["name"] for pod in pods)
        at_once.append(sum(pod["status"]["phase"] in ("Pending", "Running") for pod in pods))
        return at_once[-1]

    def latest():
        trainings()
        return pointed_run(cluster.store, "capped", "latest")

    seen, at_once = set(), []
    study = two_cells(tmp_path, name="capped", seeds=[2, 3], training=SLOW_TRAINING)
    with airflow_with_an_api(cluster, tmp_path, BUDGETXFER_MAX_PODS="2") as airflow:
        airflow.run("airflow", "dags", "trigger", "budgetxfer_full", "--conf", json.dumps({"study": str(study)}))
        with airflow.service("scheduler", "--skip-serve-logs"):
            wait_for("two trainings at once", lambda: trainings() >= 2)
        with airflow.service("scheduler", "--skip-serve-logs"):
            run = wait_for("the run to finish", latest)

    assert max(at_once) == 2
    assert len(seen) == len(run.plan.pending) == 4
    assert_equals_a_local_run(run, study, tmp_path / "store")
    assert_no_pod_is_left(cluster)


@pytest.mark.slow
def test_a_file_in_a_buckets_returned_folder_leads_to_one_round_in_a_pod(cluster, tmp_path, monkeypatch):
    def idle_looks():
        return airflow.all_states("look")["skipped"]

    two_cells(tmp_path)  # for the model that pods mount
    local, address = tmp_path / "local", "s3://tests/campaigns/news"
    gold = tiny_campaign(local, model=str(tmp_path / "model"))
    files = run_campaign(local)["batch"]
    upload(local, bucket := s3_store(address, *cluster.credentials.values()))
    settings = {"BUDGETXFER_CAMPAIGNS": "s3://tests/campaigns", "BUDGETXFER_CAMPAIGN_SCHEDULE": "* * * * *"}
    with (
        airflow_with_an_api(cluster, tmp_path, **settings) as airflow,
        airflow.service("scheduler", "--skip-serve-logs"),
    ):
        wait_for("a look that finds nothing", idle_looks)
        gold.answer(local, files)
        upload(local, bucket)
        wait_for("a pod", cluster.workers)
        wait_for("the next batch", lambda: bucket.existing(["records/handed-out/002.json"]))
        before = idle_looks()
        wait_for("another look that finds nothing", lambda: idle_looks() > before)
        assert airflow.all_states("train")["success"] == airflow.all_states("finish")["success"] == 1
        assert airflow.all_states("look")["success"] == 1 and not airflow.all_states("done")["upstream_failed"]

    assert bucket.folders("batches/") == ["001", "002"]
    for name, value in cluster.credentials.items():
        monkeypatch.setenv(name, value)
    [found] = predict(address, "Ada bako Kano.")
    assert [(entity["text"], entity["label"]) for entity in found["entities"]] == [("Ada", "PER"), ("Kano", "LOC")]
