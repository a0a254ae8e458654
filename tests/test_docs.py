"""The manual's commands, studies and links work as written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from budgetxfer.annotation.campaign.config import Campaign
from budgetxfer.cli import app
from budgetxfer.selection.registry import STRATEGIES
from budgetxfer.settings import Settings
from budgetxfer.study.file import bundled_studies, load_study
from budgetxfer.study.schema import Dataset, Model, Study, Task
from budgetxfer.study.strategies import StrategyConfig
from budgetxfer.study.training import Training

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
BLOCK = re.compile(r"(?:as `(?P<file>[^`]+)`:\n\n)?^```(?P<language>\w+)\n(?P<code>.*?)^```", re.M | re.S)


def follow(page, folder):
    """Saves the files that a page says to save and runs its shell and Python blocks, in order."""
    (folder / "budgetxfer").mkdir()
    (folder / "budgetxfer/studies").symlink_to(ROOT / "budgetxfer/studies")
    programs = {"sh": ["bash", "-euc"], "python": [sys.executable, "-Pc"]}
    variables = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    printed = ""
    for block in BLOCK.finditer(PAGES[page].read_text()):
        if block["file"]:
            (folder / block["file"]).write_text(block["code"])
            continue
        if block["language"] not in programs:
            continue
        command = [*programs[block["language"]], block["code"]]
        result = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
        assert result.returncode == 0, block["code"] + result.stderr
        printed += result.stdout
    return printed


def test_the_tutorial(tmp_path):
    printed = follow("tutorial.md", tmp_path)
    assert "The entity F1 is" in printed and '"label": "LOC"' in printed
    assert (tmp_path / "pilot/batches/002/first.xlsx").exists()


@pytest.mark.slow
def test_the_study_on_own_files(tmp_path):
    assert '"label": "LOC"' in follow("own-files.md", tmp_path)
    assert (tmp_path / "pilot/plan/work-order.csv").read_text().count("\n") > 50
    assert (tmp_path / "pilot/report/report.html").exists()


def test_the_python_example(tmp_path):
    assert "This is the demo" in follow("commands.md", tmp_path)


def test_the_own_strategy_example(tmp_path):
    assert "most-names  100%" in follow("strategies.md", tmp_path)


def test_the_example_study(tmp_path):
    (tmp_path / "study.yaml").write_text(BLOCK.search(PAGES["study.md"].read_text())["code"])
    assert f"{load_study(tmp_path / 'study.yaml').size} cells here" in PAGES["study.md"].read_text()


def test_the_references_leave_nothing_out():
    sections = (Study, Task, Model, Training)
    options = [key for strategy in STRATEGIES.values() for key in strategy.options.model_fields]
    expected = {
        "study.md": [key for section in sections for key in section.model_fields],
        "strategies.md": [*STRATEGIES, *StrategyConfig.model_fields, *options],
        "commands.md": [command.callback.__name__ for command in app.registered_commands if not command.hidden],
        "settings.md": [f"BUDGETXFER_{name.upper()}" for name in Settings.model_fields],
        "campaign.md": list(Campaign.model_fields),
        "data.md": list(Dataset.model_fields),
    }
    expected["study.md"] += [name.split("-")[0] for name in bundled_studies()]
    for page, names in expected.items():
        assert [name for name in names if f"`{name}" not in PAGES[page].read_text()] == [], page


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", PAGES[page].read_text()):
        target = PAGES[page].parent / path if path else PAGES[page]
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
