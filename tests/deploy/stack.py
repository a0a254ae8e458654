"""The committed Compose file, brought up as a project of its own and driven through Airflow's REST API."""

import json
import secrets
from functools import cached_property

import requests

from budgetxfer.artifacts.runs import Run
from tests.artifacts.conftest import free_ports
from tests.deploy.commands import sh, wait_for
from tests.deploy.studies import s3_store
from tests.orchestration.home import ROOT

FULL, WATCH = "budgetxfer_full", "budgetxfer_watch"
CAMPAIGNS = "s3://budgetxfer/campaigns"


class Stack:
    def __init__(self, folder):
        self.folder, self.studies = folder, folder / "studies"
        self.name = f"budgetxfer-test-{secrets.token_hex(4)}"
        ui_port, self.s3_port = free_ports(2)
        self.url = f"http://127.0.0.1:{ui_port}"
        self.studies.mkdir()
        (folder / ".env").write_text(
            f"BUDGETXFER_STUDIES={self.studies}\nBUDGETXFER_UI_PORT={ui_port}\nBUDGETXFER_S3_PORT={self.s3_port}\n"
            "BUDGETXFER_STUDY=study.yaml\nBUDGETXFER_WATCH_SCHEDULE=@once\nOMP_NUM_THREADS=1\n"
            f"BUDGETXFER_CAMPAIGNS={CAMPAIGNS}\nBUDGETXFER_CAMPAIGN_SCHEDULE=@once\n"
        )

    def compose(self, *arguments):
        project = ["--file", ROOT / "docker-compose.yaml", "--project-directory", self.folder, "-p", self.name]
        return sh("docker", "compose", *project, *arguments)

    def up(self):
        self.compose("up", "--detach", "--no-build", "--wait", "--wait-timeout", 900)
        wait_for("the DAGs to be parsed", lambda: self.api("GET", "dags")["total_entries"] == 3)

    def secret(self, name):
        return self.compose("exec", "-T", "api-server", "cat", f"/secrets/{name}").strip()

    @cached_property
    def password(self):
        return json.loads(self.secret("login.json"))["admin"]

    @cached_property
    def login(self):
        answer = requests.post(f"{self.url}/auth/token", json={"username": "admin", "password": self.password})
        return {"Authorization": f"Bearer {answer.json()['access_token']}"}

    @cached_property
    def credentials(self):
        keys = json.loads(self.secret("seaweedfs.json"))["identities"][0]["credentials"][0]
        return f"http://127.0.0.1:{self.s3_port}", keys["accessKey"], keys["secretKey"]

    @cached_property
    def store(self):
        return s3_store("s3://budgetxfer/artifacts", *self.credentials)

    def api(self, method, path, **body):
        answer = requests.request(method, f"{self.url}/api/v2/{path}", json=body or None, headers=self.login)
        assert answer.ok, answer.text
        return answer.json()

    def trigger(self, dag, **conf):
        return self.api("POST", f"dags/{dag}/dagRuns", logical_date=None, conf=conf)["dag_run_id"]

    def dag_runs(self, dag):
        """Each run's state by its id, oldest first."""
        return {run["dag_run_id"]: run["state"] for run in self.api("GET", f"dags/{dag}/dagRuns")["dag_runs"]}

    def settle(self):
        """Wait until nothing runs and no asset event is waiting to start a run."""

        def is_busy(dag):
            return {"queued", "running"} & set(self.dag_runs(dag).values())

        def has_events():
            url = f"{self.url}/api/v2/dags/{FULL}/assets/queuedEvents"
            return requests.get(url, headers=self.login).json().get("total_entries")

        wait_for("the runs to end", lambda: not (is_busy(WATCH) or has_events() or is_busy(FULL)), every=2)

    def run_of(self, dag_run):
        path = f"dags/{FULL}/dagRuns/{dag_run}/taskInstances/start/xcomEntries/return_value"
        return Run(self.store, self.api("GET", path)["value"])

    def task_log(self, dag_run, task):
        """The messages of every try of every instance of a task."""
        folder = f"/opt/airflow/logs/dag_id={FULL}/run_id={dag_run}/task_id={task}"
        text = self.compose("exec", "-T", "api-server", "sh", "-c", 'find "$0" -type f -exec cat {} + || true', folder)
        return [json.loads(line)["event"] for line in text.splitlines() if line.endswith("}")]

    def task_states(self, dag_run, task):
        path = f"dags/{FULL}/dagRuns/{dag_run}/taskInstances?task_id={task}"
        return [instance["state"] for instance in self.api("GET", path)["task_instances"]]

    def assert_succeeded(self, dag_run):
        tasks = self.api("GET", f"dags/{FULL}/dagRuns/{dag_run}/taskInstances")["task_instances"]
        failed = {task["task_id"] for task in tasks if task["state"] == "failed"}
        assert self.dag_runs(FULL)[dag_run] == "success", {task: self.task_log(dag_run, task) for task in failed}
