import csv
import html
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from sklearn.metrics import f1_score

from budgetxfer.analysis.published import published
from budgetxfer.analysis.report import build_report
from budgetxfer.analysis.results import Panel
from budgetxfer.analysis.scoring import Gold
from budgetxfer.artifacts import layout
from budgetxfer.artifacts.runs import load_examples, load_prediction
from budgetxfer.artifacts.store import connect
from budgetxfer.errors import InputError
from budgetxfer.pipeline.stages.report import headline, report, report_from_file
from budgetxfer.study.file import load_study
from budgetxfer.study.schema import Study
from tests.analysis import made_up
from tests.tiny import PAPER_STRATEGIES

NAMES = ["<script>", "=1+1", "a_b&c", r"$\frac$ %#{~^|", "[Yorùbá ẹ̀ ɛ አማ]"]
SMALL = {"budgets": [("ner", [100])], "models": ["m"], "strategies": ["a", "b"]}


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def text_of(page):
    return html.unescape(re.sub(r"<style>.*?</style>|<[^>]*>", "", page, flags=re.DOTALL))


def reported(run):
    page = Path(report(run))
    return page.parent, text_of(page.read_text())


def assert_sound(files):
    for name, data in files.items():
        if name.endswith((".html", ".csv", ".md", ".tex", ".txt")):
            text = text_of(data.decode()) if name.endswith(".html") else data.decode()
            assert not re.search(r"\b(nan|inf|None)\b", text, re.IGNORECASE), name
    assert "*" not in text_of(files["report.html"].decode())


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """A narrowed run with awkward names, one failed training, one damaged prediction and one collapse."""
    study = made_up.study(
        name="<script>",
        caveat="Not <b>real</b> languages.",
        targets=NAMES[:3],
        tasks={
            "../=1+1": {"dataset": "https://me:hush@example.test/{language}/{split}.tsv?sig=hush", "budgets": [50, 99]}
        },
        strategies=[{"name": "random-k", "label": name} for name in NAMES] + ["coverage"],
        baseline="=1+1",
        parallel="sib200",
    )
    store = connect(str(tmp_path_factory.mktemp("store")))
    run = made_up.stored_run(store, study, narrowed=True, previous="20200101-000000-00000000")
    failed, damaged, collapsed = run.plan.cells[:3]
    store.delete(layout.prediction(failed.prediction))
    store.save(run.key("failures/a.json"), {"training": failed.training, "error": "out of\nmemory"})
    store.write(layout.prediction(damaged.prediction), b"cut short", replace=True)
    store.save(layout.prediction(collapsed.prediction), ["neutral"] * 30, replace=True)
    return run, *reported(run)


def test_scores_equal_scikit_learns(awkward):
    run, folder, _ = awkward
    for cell, row in list(zip(run.plan.cells, rows(folder / "results.csv"), strict=True))[2:]:
        gold = [example.label for example in load_examples(run.store, run.plan.tests[cell.task][cell.target])]
        expected = f1_score(gold, load_prediction(run.store, cell.prediction), average="weighted")
        assert float(row["f1"]) == pytest.approx(expected)


def test_what_went_wrong_is_listed(awkward):
    _, folder, _ = awkward
    failed, damaged = rows(folder / "tables/missing.csv")
    assert failed["reason"] == "out of\nmemory"
    assert "no prediction is stored" in damaged["reason"]
    assert [row["strategy"] for row in rows(folder / "tables/collapsed.csv")] == ["'=1+1"]


def test_the_page_and_the_headline_carry_the_warnings(awkward):
    run, _, page = awkward
    assert headline(run).startswith("Not <b>real</b> languages.")
    for text in (page, " ".join(headline(run).split())):
        assert "narrowed" in text
        assert "missing for 2 of 72 cells" in text
        assert "coverage §" in text
    assert "can no longer be read" in page


def test_names_stay_text_and_secrets_stay_out(awkward):
    _, folder, page = awkward
    assert all(name in page for name in NAMES)
    assert not re.search(
        r'<script|<b>real|(src|href)="(?!data:|#|tables/|figures/)', (folder / "report.html").read_text()
    )
    for path in folder.rglob("*.csv"):
        assert not any(value.startswith("=") for row in rows(path) for value in row.values())
    assert not any(b"hush" in path.read_bytes() for path in folder.rglob("*.*"))
    assert r"a\_b\&c" in (folder / "tables/rankings.tex").read_text()


def test_the_results_file_alone_gives_the_same_statistics(awkward, tmp_path):
    _, folder, _ = awkward
    report_from_file(folder / "results.csv", tmp_path)
    for name in ("results.csv", "tables/comparisons.csv", "tables/comparisons-1-1-tiny.csv", "tables/f1-1-1-tiny.csv"):
        assert (tmp_path / name).read_bytes() == (folder / name).read_bytes()
    with pytest.raises(InputError, match="holds a run's report"):
        report_from_file(folder / "results.csv", folder)


def test_a_second_run_says_what_changed_and_how_to_repeat_it(tmp_path):
    store = connect(str(tmp_path))
    first = made_up.stored_run(store, made_up.study())
    study = made_up.study(training={"max_epochs": 2}, parallel="sib200")
    folder, page = reported(made_up.stored_run(store, study, previous=first.id, file_hash="1"))
    assert "Files changed: ner bam train" in page
    assert "training.max_epochs went from 10 to 2" in page
    assert "0 reused, 24 made anew" in page
    assert "parallel corpus sib200" in page
    assert "masakhaner2 may not be used commercially" in page
    assert {row["source"] for row in rows(folder / "tables/similarity.csv")} == set(made_up.SOURCES[:-1])
    repeat = load_study(folder / "study.yaml")
    assert (repeat.models["tiny"].revision, repeat.training) == ("cd" * 20, study.training)
    kinds = {"f1-by-budget-ner-tiny", "forest-ner-tiny", "allocations-ner-tiny", "learning-ner-tiny"}
    assert {path.stem for path in folder.glob("figures/*.pdf")} == {*kinds, "similarity-ner-tiny-cosine-gap"}


def test_cut_texts_and_the_precision_are_reported(tmp_path, awkward):
    store = connect(str(tmp_path))
    run = made_up.stored_run(store, made_up.study(tasks={"mood": {"dataset": "afrisenti", "budgets": [100]}}))
    for cell in run.plan.cells[:2]:
        key = layout.training(cell.training)
        store.save(key, store.load(key, dict) | {"truncated": 7, "precision": "bf16"}, replace=True)
    folder, page = reported(run)
    for text in (page, " ".join(headline(run).split())):
        assert "cut at 128 tokens: 14 of 1,040 for mood with tiny" in text
        assert "raise training.max_length" in text
    assert {"fact": "Precision", "value": "bf16"} in rows(folder / "tables/run.csv")
    assert not re.search("were cut|Precision", awkward[2])


def test_every_cell_missing_then_a_retry(tmp_path):
    store = connect(str(tmp_path))
    run = made_up.stored_run(store, made_up.study(seeds=[1], targets=["hau"]))
    work = {key: store.read(key) for key in store.keys("predictions/") + store.keys("trainings/")}
    for key in work:
        store.delete(key)
    folder, page = reported(run)
    assert "There is no result to report" in page
    assert_sound({path.name: path.read_bytes() for path in folder.rglob("*.*")})
    for key, data in work.items():
        store.write(key, data)
    report(run)
    assert not (folder / "tables/missing.csv").exists()


def test_a_test_set_without_entities_has_no_f1(tmp_path):
    study = made_up.study(targets=["hau"])
    folder, page = reported(made_up.stored_run(connect(str(tmp_path)), study, gold=lambda *_: ["O O"] * 5))
    assert "the test set has no entities" in page
    assert_sound({path.name: path.read_bytes() for path in folder.rglob("*.*")})


@pytest.mark.parametrize(
    ("grid", "says"),
    [
        ({"seeds": [1]}, "With one seed"),
        ({"targets": ["hau"]}, "With one target"),
        ({"targets": ["hau"], "seeds": [1]}, "only one pair"),
        ({"strategies": ["a"]}, "a reaches a mean F1 of"),
        ({"score": lambda *place: 0.0}, "identical scores"),
        ({"score": lambda *place: None if place[4] == "a" else 0.5}, "no scored pair"),
    ],
)
def test_a_degenerate_study_says_what_cannot_be_computed(grid, says):
    files = build_report(made_up.results(**{**SMALL, **grid}))
    assert_sound(files)
    assert says in text_of(files["report.html"].decode())


def test_floors_and_collapse():
    balanced = Gold("classification", ["a", "b", "c"] * 100)
    assert (balanced.guessing, balanced.majority) == pytest.approx((1 / 3, 1 / 6))
    assert balanced.score(["a"] * 299 + ["c"]).collapsed
    assert not balanced.score(["a", "b"] * 150).collapsed
    sparse = Gold("ner", ["O " * 200 + "B-PER"] * 5)
    assert sparse.score(["O " * 200 + "O"] * 5)[::2] == (0, True)
    assert sparse.score(sparse.labels)[::2] == (1, False)


def test_the_papers_figures_stand_only_beside_its_own_settings():
    paper, panel = load_study("paper"), Panel("ner", "serengeti", "")
    assert published(paper, panel)[10_000, "random-k", "swa"] == 0.801
    assert not published(paper, Panel("ner", "afroxlmr", ""))
    assert not published(Study.model_validate({**paper.model_dump(), "training": {"max_epochs": 3}}), panel)
    by_overlap = Study.model_validate({**paper.model_dump(), "similarity": "text-overlap"})
    assert {label for _, label, _ in published(by_overlap, panel)} == {"random-k"}


@pytest.mark.deploy
@pytest.mark.parametrize("packages", ["booktabs", "booktabs,graphicx"])
def test_the_latex_tables_compile(awkward, tmp_path, packages):
    tables = "\\clearpage\n".join(path.read_text() for path in sorted(awkward[1].glob("tables/*.tex")))
    document = rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}{tables}\end{{document}}"
    (tmp_path / "all.tex").write_text(document)
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout[-1500:]


@pytest.mark.deploy
@pytest.mark.parametrize("width", [360, 1280])
def test_the_page_fits_the_screen_and_needs_no_network(awkward, width):
    from playwright.sync_api import sync_playwright

    address, requested = (awkward[1] / "report.html").as_uri(), []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("request", lambda request: requested.append(request.url))
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 5
        assert page.inner_text("h1") == "<script>"
    assert [url for url in requested if not url.startswith("data:")] == [address]


@pytest.mark.deploy
def test_the_verdict_fits_the_first_screen_of_a_phone(tmp_path):
    from playwright.sync_api import sync_playwright

    study = made_up.study(
        caveat="This is a pilot: its scores mean nothing about real languages. Its data is a small sample.",
        targets=["hau", "yor", "swa"],
        tasks={"ner": {"dataset": "masakhaner2", "budgets": [99]}, "mood": {"dataset": "afrisenti", "budgets": [99]}},
        strategies=[*PAPER_STRATEGIES, "size-matched", "coverage"],
    )
    folder, _ = reported(made_up.stored_run(connect(str(tmp_path)), study, test_size=300, narrowed=True))
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_viewport_size({"width": 390, "height": 844})
        page.goto((folder / "report.html").as_uri())
        assert page.locator("#verdict .track").count() == 2 * 8
        assert page.evaluate("document.getElementById('verdict').getBoundingClientRect().bottom") <= 844
