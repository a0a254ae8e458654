"""A real Label Studio takes our files, shows the suggestions, and gives back labels that we can read."""

import os
import shutil
import subprocess

import pytest
import requests
from playwright.sync_api import expect, sync_playwright

from budgetxfer import run_campaign
from budgetxfer.annotation.campaign.folder import Folder
from budgetxfer.annotation.campaign.inputs import read_inputs
from budgetxfer.annotation.campaign.rounds import work_out
from tests.annotation.annotators import Gold, read_tasks, tiny_campaign
from tests.artifacts.conftest import free_ports
from tests.deploy.commands import answers, wait_for

pytestmark = pytest.mark.slow

EMAIL, PASSWORD, TOKEN = "lead@example.org", "a-test-password", "a0" * 20
EXPORTS = {"JSON": "json", "JSON_MIN": "json", "CSV": "csv", "CONLL2003": "conll"}
AWKWARD = [
    ("🙂 “ Kofi ” said <b> hi , to ng'ombe .", "O O B-PER O O O O O O O O"),
    ("Zuri ወደ Kano ።", "B-PER O B-LOC O"),
    ("ذهب أحمد إلى القاهرة ؟", "O B-PER O B-LOC O"),
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    program = os.environ.get("BUDGETXFER_TEST_LABEL_STUDIO") or pytest.fail("Set BUDGETXFER_TEST_LABEL_STUDIO.")
    folder, [port] = tmp_path_factory.mktemp("label-studio"), free_ports(1)
    quiet = {"COLLECT_ANALYTICS": "false", "LATEST_VERSION_CHECK": "false", "SENTRY_DSN": "", "FRONTEND_SENTRY_DSN": ""}
    variables = (
        os.environ | quiet | {"LABEL_STUDIO_BASE_DATA_DIR": str(folder), "LABEL_STUDIO_ENABLE_LEGACY_API_TOKEN": "true"}
    )
    command = f"start --no-browser --internal-host 127.0.0.1 --port {port} --username {EMAIL} --password {PASSWORD}"
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(
            [program, *command.split(), "--user-token", TOKEN], env=variables, stdout=log, stderr=log
        )
    try:
        wait_for("Label Studio", lambda: answers(f"http://127.0.0.1:{port}/health"))
        yield f"http://127.0.0.1:{port}"
    finally:
        process.kill()


def call(server, method, path, body=None):
    answer = requests.request(method, f"{server}/api/{path}", json=body, headers={"Authorization": f"Token {TOKEN}"})
    assert answer.ok, answer.text
    return answer


def submit_in_a_browser(server, project, task, picture):
    """Opens the first task as an annotator does, and submits what it shows."""
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags).new_page(locale="en-US")
        page.route(lambda url: not url.startswith(server), lambda route: route.abort())
        page.set_default_timeout(40_000)
        page.goto(f"{server}/user/login/")
        page.fill("#email", EMAIL)
        page.fill("#password", PASSWORD)
        page.get_by_role("button", name="Log in").click()
        page.goto(f"{server}/projects/{project}/data")
        page.get_by_role("button", name="Label All Tasks").click()
        expect(page.locator(".lsf-htx-richtext")).to_contain_text(task["data"]["text"])
        page.screenshot(path=picture)
        with page.expect_response(lambda answer: "/annotations" in answer.url and answer.request.method == "POST"):
            page.get_by_role("button", name="Submit").first.click()


@pytest.mark.parametrize("kind", ["ner", "classification"])
def test_the_suggestions_show_and_every_export_gives_the_same_labels(server, kind, tmp_path):
    gold = tiny_campaign(tmp_path, kind, annotators=["only"])
    gold.answer(tmp_path, run_campaign(tmp_path)["batch"])
    if kind == "ner":
        gold = Gold(kind, [*list(gold.classes.items())[:20], *AWKWARD], per_paragraph=1)
        (tmp_path / "raw/news.txt").write_text(gold.text, "utf-8")
    tasks = read_tasks(run_campaign(tmp_path)["batch"][0])
    tasks.sort(key=lambda task: not ("predictions" in task and task["data"]["text"].isascii()))
    configuration = {"title": kind, "label_config": (tmp_path / "label-studio.xml").read_text()}
    project = call(server, "POST", "projects/", configuration).json()["id"]
    call(server, "POST", f"projects/{project}/import", tasks)
    imported = call(server, "GET", f"tasks/?project={project}&page_size=500").json()["tasks"]
    awkward = [task for task in imported if not task["data"]["text"].isascii()]
    plain = [task for task in imported if task not in awkward]
    shown, cancelled, untouched, *others = sorted(plain, key=lambda task: task["id"])

    submit_in_a_browser(server, project, shown, tmp_path / "task.png")
    [submitted] = call(server, "GET", f"tasks/{shown['id']}/annotations/").json()
    [suggested] = next(task["predictions"] for task in tasks if task["data"] == shown["data"])
    assert [part["value"] for part in submitted["result"]] == [part["value"] for part in suggested["result"]] != []
    call(server, "POST", f"tasks/{cancelled['id']}/annotations/", {"result": [], "was_cancelled": True})
    for task in [*others, *awkward]:
        result = gold.result(task["data"]["text"])
        for part in result if kind != "ner" else ():
            part["value"]["choices"] = [part["value"]["choices"][0].replace("positive", "Positive")]
        call(server, "POST", f"tasks/{task['id']}/annotations/", {"result": result})

    found = {}
    for export, suffix in list(EXPORTS.items())[: None if kind == "ner" else -1]:
        path = tmp_path / f"returned/export.{suffix}"
        path.write_bytes(
            call(server, "GET", f"projects/{project}/export?exportType={export}&download_all_tasks=true").content
        )
        verdicts = work_out(read_inputs(Folder(str(tmp_path))))[0].verdicts
        found[export] = [
            verdicts.get(task["data"]["sentence_id"]) for task in [cancelled, untouched, shown, *others, *awkward]
        ]
        path.rename(tmp_path / f"{export}.{suffix}")
    assert [verdict is None for verdict in found["JSON"]] == [True, True] + [False] * (len(tasks) - 2)
    assert found == dict.fromkeys(found, found["JSON"]) and len(awkward) == (3 if kind == "ner" else 0)
