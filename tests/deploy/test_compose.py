import http.client
import json
import zipfile
from urllib.parse import urlsplit

import pytest
import requests
from playwright.sync_api import expect

from budgetxfer import run_campaign
from budgetxfer.artifacts.runs import Run, pointed_run
from tests.annotation.annotators import tiny_campaign
from tests.deploy.commands import wait_for
from tests.deploy.stack import CAMPAIGNS, FULL, WATCH
from tests.deploy.studies import assert_equals_a_local_run, s3_store, two_cells, upload

pytestmark = pytest.mark.deploy


@pytest.fixture
def latest(stack):
    """A complete run of the watched study."""
    if not pointed_run(stack.store, "tiny", "latest"):
        stack.trigger(FULL)
        stack.settle()
    return pointed_run(stack.store, "tiny", "latest")


def get_verbatim(stack, path, headers):
    """requests would resolve the dots in a path before sending it."""
    connection = http.client.HTTPConnection(urlsplit(stack.url).netloc)
    connection.request("GET", path, headers=headers)
    return connection.getresponse().status


def look_for_changes(stack):
    """The runs that one look by the watcher leads to, and their states."""
    before = stack.dag_runs(FULL)
    look = stack.trigger(WATCH)
    stack.settle()
    assert stack.dag_runs(WATCH)[look] == "success"
    return {dag_run: state for dag_run, state in stack.dag_runs(FULL).items() if dag_run not in before}


def test_a_user_triggers_a_study_and_reads_its_report(stack, page, tmp_path):
    before = stack.dag_runs(FULL)
    page.goto(f"{stack.url}/dags/{FULL}")
    page.get_by_role("button", name="Trigger").first.click()
    form = page.get_by_role("dialog")
    expect(form.locator("#element_study")).to_have_value("study.yaml")
    form.locator("#element_study").fill("study.yaml ")
    form.locator("#element_seeds").fill("1, 1\n")
    page.screenshot(path=tmp_path / "1-form.png")
    form.get_by_role("button", name="Trigger").click()
    (dag_run,) = wait_for("the run to appear", lambda: stack.dag_runs(FULL).keys() - before.keys())
    page.goto("about:blank")  # the page's polling would compete with the run
    stack.settle()
    stack.assert_succeeded(dag_run)
    page.goto(f"{stack.url}/dags/{FULL}/runs/{dag_run}")
    expect(page.get_by_text("Success").first).to_be_visible()
    expect(page.get_by_role("link", name="finish").last).to_be_visible()
    page.screenshot(path=tmp_path / "2-green.png")

    run = stack.run_of(dag_run)
    page.get_by_role("button", name="Browse").click()
    page.get_by_role("menuitem", name="Budget-Xfer").click()
    viewer = page.frame_locator("iframe")
    row = viewer.get_by_role("row").filter(has_text=run.id)
    expect(row).to_contain_text("Latest complete run")
    with page.expect_download() as download:
        row.get_by_role("link", name="All files").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        assert archive.read(f"{run.id}/results.csv") == stack.store.read(run.report_key("results.csv"))
    expect(row).to_contain_text("sentiment: ")
    page.screenshot(path=tmp_path / "3-runs.png")
    row.get_by_role("link", name="Open").click()
    expect(viewer.locator("body")).to_contain_text("all-from-best")
    page.screenshot(path=tmp_path / "4-report.png")
    with page.expect_download() as download:
        viewer.get_by_role("link", name="LaTeX").first.click()
    assert download.value.suggested_filename.startswith(f"budgetxfer-{run.id}-")
    viewer.get_by_role("link", name="All runs").click()
    row.get_by_role("link", name="Airflow run").click()
    expect(viewer.get_by_role("link", name="finish").last).to_be_visible()
    page.goto("about:blank")

    assert f"/budgetxfer/runs/{run.id}/report.html" in "".join(stack.task_log(dag_run, "report"))

    assert f"The report is at s3://budgetxfer/artifacts/{run.report_key('report.html')}" in stack.task_log(
        dag_run, "report"
    )
    assert_equals_a_local_run(run, stack.studies / "study.yaml", tmp_path / "store")


def test_the_page_opens_a_campaigns_status_and_its_batches(stack, page, tmp_path):
    folder = tmp_path / "moods"
    tiny_campaign(folder, "classification", name="Moods <1>").answer(folder, run_campaign(folder)["batch"])
    run_campaign(folder)
    upload(folder, s3_store(f"{CAMPAIGNS}/my moods", *stack.credentials))
    page.goto(f"{stack.url}/budgetxfer/")
    page.screenshot(path=tmp_path / "campaigns.png")
    page.get_by_role("link", name="Moods <1>").click()
    expect(page.locator("#score")).to_contain_text("The weighted F1 is")
    with page.expect_download() as download:
        page.get_by_role("link", name="Sheet", exact=True).first.click()
    assert download.value.path().read_bytes() == (folder / "batches/002/first.xlsx").read_bytes()
    base = "/budgetxfer/campaigns/my%20moods"
    assert get_verbatim(stack, f"{base}/status.html", {}) == 401
    for name in ("campaign.yaml", "raw/news.txt", "batches/../campaign.yaml"):
        assert get_verbatim(stack, f"{base}/{name}", stack.login) == 404


def test_a_script_in_a_report_does_not_run(stack, page):
    run = Run(stack.store, "20000101-000000-00000000")
    stack.store.write(run.report_key("report.html"), b"<p>inert</p><script>document.body.innerText = 'ran'</script>")
    page.goto(f"{stack.url}/budgetxfer/runs/{run.id}/report.html")
    assert page.inner_text("body") == "inert"


def test_a_reader_who_is_logged_out_gets_the_login_page(stack, latest):
    address = f"{stack.url}/budgetxfer/runs/{latest.id}/report.html"
    answer = requests.get(address, headers={"Accept": "text/html"})
    assert answer.ok and urlsplit(answer.url).path.startswith("/auth/login") and latest.id in answer.url


def test_reports_need_a_login_and_nothing_else_is_served(stack, latest):
    base = f"/budgetxfer/runs/{latest.id}"
    for path in ["/budgetxfer/", f"{base}/report.html", f"{base}.zip"]:
        assert get_verbatim(stack, path, {}) == 401
        assert get_verbatim(stack, path, stack.login) == 200
    for path in [f"{base}/../manifest.json", f"{base}/%2e%2e%2fmanifest.json", "/budgetxfer/runs/../format.json"]:
        assert get_verbatim(stack, path, stack.login) == 404
    assert requests.get(f"{stack.url}/api/v2/dags").status_code == 401
    assert requests.get(f"http://127.0.0.1:{stack.s3_port}/budgetxfer/artifacts/format.json").status_code == 403


def test_only_two_ports_are_published_and_only_to_this_machine(stack):
    containers = map(json.loads, stack.compose("ps", "--format", "json").splitlines())
    ports = [port for container in containers for port in container["Publishers"] if port["PublishedPort"]]
    assert sorted((port["URL"], port["TargetPort"]) for port in ports) == [("127.0.0.1", 8080), ("127.0.0.1", 8333)]


def test_the_watcher_reruns_only_what_a_change_touches(stack, latest, page, tmp_path):
    page.goto("about:blank")
    assert stack.api("GET", f"dags/{WATCH}")["is_paused"]
    stack.api("PATCH", f"dags/{WATCH}", is_paused=False)
    wait_for("the scheduled look", lambda: list(stack.dag_runs(WATCH).values()) == ["success"])
    stack.settle()
    assert not [dag_run for dag_run in stack.dag_runs(FULL) if not dag_run.startswith("manual")]

    best, proportional = latest.plan.cells
    (language,) = proportional.allocation.keys() - best.allocation.keys()
    source = stack.studies / f"data/sentiment/{language}/train.tsv"
    header, *rows = source.read_text().splitlines(keepends=True)
    source.write_text(header + "".join(f"ka {row}" for row in rows))
    ((dag_run, state),) = look_for_changes(stack).items()
    assert state == "success"
    rerun = stack.run_of(dag_run)
    assert [cell.strategy for cell in rerun.plan.cells if cell.training in rerun.plan.pending] == [
        proportional.strategy
    ]
    assert pointed_run(stack.store, "tiny", "latest") == rerun
    report = stack.store.read(rerun.report_key("report.html")).decode()
    assert language in report.split(f"Since run {latest.id}")[1].split("</section>")[0]

    parallel = stack.studies / "data/parallel/bbb.txt"
    parallel.write_text(parallel.read_text() + "one line too many\n")
    trainings = stack.store.keys("trainings/")
    ((dag_run, state),) = look_for_changes(stack).items()
    assert state == "failed" and "trigger a new run" in "".join(stack.task_log(dag_run, "validate"))
    assert look_for_changes(stack) == {}
    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(color_scheme="dark")
    page.goto(f"{stack.url}/budgetxfer/")
    page.screenshot(path=tmp_path / "phone.png", full_page=True)
    expect(page.get_by_role("row").filter(has_text=stack.run_of(dag_run).id)).to_contain_text("bbb.txt")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert pointed_run(stack.store, "tiny", "latest") == rerun
    assert stack.store.keys("trainings/") == trainings


@pytest.mark.slow
def test_the_watcher_survives_a_run_that_cannot_start_and_a_deleted_run(stack, latest):
    stack.api("PATCH", f"dags/{WATCH}", is_paused=False)
    wait_for("the scheduled look", lambda: stack.dag_runs(WATCH))
    stack.settle()
    two_cells(stack.studies, models={"tiny": "./nowhere"})
    with (stack.studies / "data/sentiment/bbb/train.tsv").open("a") as file:
        file.write("ka ka yay\tpositive\n")
    assert list(look_for_changes(stack).values()) == ["failed"]
    assert look_for_changes(stack) == {}

    two_cells(stack.studies, similarity="text-overlap")
    for key in stack.store.keys(pointed_run(stack.store, "tiny", "started").key("")):
        stack.store.delete(key)
    assert list(look_for_changes(stack).values()) == ["success"]
