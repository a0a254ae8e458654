"""Each fault strikes when one training is stored and the next is under way."""

import json
import time
from collections import Counter

import pytest
from playwright.sync_api import expect

from tests.deploy.commands import wait_for
from tests.deploy.stack import FULL
from tests.deploy.studies import SLOW_TRAINING, assert_equals_a_local_run, two_cells

pytestmark = [pytest.mark.deploy, pytest.mark.slow]


@pytest.fixture
def study(stack, request):
    """One that shares no training with another test's."""
    seed = len(list(stack.studies.glob("test_*"))) + 2
    return two_cells(stack.studies / request.node.name, seeds=[seed], training=SLOW_TRAINING)


def trigger(stack, study):
    return stack.trigger(FULL, study=str(study.relative_to(stack.studies)))


def starts(stack, *dag_runs):
    """How often each training was begun, in the order that they were first begun."""
    messages = [message for dag_run in dag_runs for message in stack.task_log(dag_run, "train")]
    return Counter(message for message in messages if message.startswith("Training: "))


def run_with_fault(stack, study, fault, tmp_path):
    """How often the interrupted training was begun."""
    dag_run = trigger(stack, study)
    stored = wait_for("the first training", lambda: list(starts(stack, dag_run)), every=0.3)[0]
    wait_for("the second training", lambda: len(starts(stack, dag_run)) == 2, every=0.3)
    fault()
    stack.settle()
    stack.assert_succeeded(dag_run)
    assert_equals_a_local_run(stack.run_of(dag_run), study, tmp_path)
    begun = starts(stack, dag_run)
    assert begun.pop(stored) == 1
    return begun.total()


def test_the_s3_server_stops_for_20_seconds(stack, study, tmp_path):
    def outage():
        stack.compose("stop", "--timeout", 1, "seaweedfs")
        time.sleep(20)
        stack.compose("start", "seaweedfs")

    run_with_fault(stack, study, outage, tmp_path)


def test_the_scheduler_is_killed_and_restarted(stack, study, tmp_path):
    def crash():
        stack.compose("kill", "scheduler")
        stack.compose("up", "--detach", "--no-deps", "--no-build", "scheduler")

    assert run_with_fault(stack, study, crash, tmp_path) == 2


def test_two_runs_of_one_study_at_once(stack, study, tmp_path):
    dag_runs = [trigger(stack, study), trigger(stack, study)]
    wait_for("both to run", lambda: [stack.dag_runs(FULL)[dag_run] for dag_run in dag_runs] == ["running"] * 2)
    stack.settle()
    for dag_run in dag_runs:
        stack.assert_succeeded(dag_run)
        assert_equals_a_local_run(stack.run_of(dag_run), study, tmp_path)
    assert list(starts(stack, *dag_runs).values()) == [1, 1]


@pytest.mark.parametrize("fault", ["marked failed", "model missing"])
def test_a_run_is_listed_as_partial_until_its_failed_training_passes(stack, study, page, fault, tmp_path):
    def row():
        page.goto(f"{stack.url}/budgetxfer/")
        return page.get_by_role("row").filter(has_text=stack.run_of(dag_run).id)

    page.goto("about:blank")
    dag_run, model, hidden = trigger(stack, study), study.parent / "model", study.parent / "hidden"
    wait_for("the first training", lambda: starts(stack, dag_run), every=0.3)
    if fault == "marked failed":
        stack.api("PATCH", f"dags/{FULL}/dagRuns/{dag_run}/taskInstances/train/1", new_state="failed")
    else:
        wait_for("it to be stored", lambda: "success" in stack.task_states(dag_run, "train"), every=0.3)
        model.rename(hidden)
    expect(row()).to_contain_text("Running")
    stack.settle()
    assert stack.dag_runs(FULL)[dag_run] == "failed"
    expect(row()).to_contain_text("Partial")
    expect(row()).to_contain_text("1 of 2 cells have no score")
    page.screenshot(path=tmp_path / "partial.png")

    if hidden.exists():
        hidden.rename(model)
    again = {"task_ids": ["train"], "include_downstream": True, "only_failed": False, "dry_run": False}
    stack.api("POST", f"dags/{FULL}/clearTaskInstances", dag_run_id=dag_run, **again)
    stack.settle()
    stack.assert_succeeded(dag_run)
    expect(row()).to_contain_text("Latest complete run")
    expect(row()).not_to_contain_text("no score")


def test_the_api_server_is_unhealthy_without_its_database(stack):
    def health():
        return json.loads(stack.compose("ps", "--format", "json", "api-server"))["Health"]

    assert health() == "healthy"
    stack.compose("stop", "postgres")
    try:
        wait_for("the check to fail", lambda: health() == "unhealthy")
    finally:
        stack.compose("up", "--detach", "--no-deps", "--no-build", "postgres")
    wait_for("the check to pass again", lambda: health() == "healthy")


def test_runs_and_the_password_outlive_the_containers(stack):
    dag_run = stack.trigger(FULL)
    stack.settle()
    run, password = stack.run_of(dag_run), stack.password
    stack.compose("down")
    stack.up()
    assert json.loads(stack.secret("login.json"))["admin"] == password
    stack.assert_succeeded(dag_run)
    assert stack.store.read(run.report_key("report.html"))
