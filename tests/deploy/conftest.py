import shutil

import pytest
import yaml
from playwright.sync_api import expect, sync_playwright

from tests.deploy.commands import sh
from tests.deploy.stack import Stack
from tests.deploy.studies import two_cells
from tests.orchestration.conftest import airflow as airflow
from tests.orchestration.home import ROOT

QUIET_BROWSER = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def pytest_collection_modifyitems(items):
    """The longest tests start first, so that no worker is left to finish them alone."""
    items.sort(key=lambda item: {"cluster", "stack"}.isdisjoint(item.fixturenames))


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


@pytest.fixture
def page(stack):
    """A browser that has logged in."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET_BROWSER)
        page = browser.new_page(viewport={"width": 1400, "height": 1000}, locale="en-US")
        page.set_default_timeout(120_000)
        expect.set_options(timeout=120_000)
        page.goto(stack.url)
        page.locator("input[name=username]").fill("admin")
        page.locator("input[name=password]").fill(stack.password)
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_role("button", name="Browse")).to_be_visible()
        yield page
