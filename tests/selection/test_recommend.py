import csv
import json
import random
from decimal import Decimal

import pytest
from openpyxl import Workbook

from budgetxfer.errors import InputError
from budgetxfer.selection.advice import advise
from budgetxfer.selection.market import Budget, Price
from budgetxfer.settings import Settings
from budgetxfer.stages.recommend.inputs import read_request
from budgetxfer.stages.recommend.outputs import write_files
from budgetxfer.stages.recommend.price_sheet import read_prices
from budgetxfer.study import PAPER_STRATEGIES
from budgetxfer.study_file import load_study
from tests.command_line import budgetxfer

HEADER = "language,price_per_sentence,price_per_word,setup_cost,max_sentences\n"
SHARED_NAMES = {"tiv": range(60), "near": range(40), "far": range(38, 44)}


def made_up(language, count=100):
    rng = random.Random(language)
    words = [language + first + second for first in "bdkm" for second in "aẹiọu"]
    names = [f"Name{number}" for number in SHARED_NAMES[language]]
    return [" ".join([*rng.choices(words, k=22), *rng.sample(names, 2)]) for _ in range(count)]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text").mkdir()
    for language in SHARED_NAMES:
        (tmp_path / f"text/{language}.txt").write_text("\n".join(made_up(language)), "utf-8")
    return tmp_path


@pytest.fixture
def ask(folder):
    def request(amount=30, unit="sentences", prices=None, kind="ner", sources=("text",), **options):
        (folder / "prices.csv").write_text(HEADER + (prices or ""))
        budget, sheet = Budget(Decimal(amount), unit), "prices.csv" if prices else None
        return read_request(kind, "text/tiv.txt", budget, Settings(), sources=sources, price_sheet=sheet, **options)

    return request


def amounts(advice):
    return {line.language: len(line.sentences) for line in advice.lines}


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_command_writes_a_work_order_that_adds_up_to_its_plan(folder):
    (folder / "prices.csv").write_text(HEADER + "tiv,2,,5,4\nnear,,0.01,1,\nfar,0,,,\n")
    command = [
        "recommend",
        "text/tiv.txt",
        "--task",
        "ner",
        "--source",
        "text",
        "--prices",
        "prices.csv",
        "--money",
        20,
    ]
    result = budgetxfer(*command, "--to", "out", "--json", PYTHONHASHSEED=1, PYTHONPROFILEIMPORTTIME=1)
    plan, order = json.loads(result.stdout), rows_of(folder / "out/work-order.csv")
    assert {line["language"]: (line["sentences"], line["cost"]) for line in plan["languages"]} == {
        "far": (100, 0),
        "near": (25, 7),
        "tiv": (4, 13),
    }
    assert [row["language"] for row in order] == ["near"] * 25 + ["tiv"] * 4
    assert all(row["text"] in made_up(row["language"]) for row in order)
    assert len(rows_of(folder / "out/already-labelled.csv")) == 100
    assert "numpy" in result.stderr and "torch" not in result.stderr
    # Files that differed by a byte would be refused.
    table = budgetxfer(*command, "--to", "out", PYTHONHASHSEED=2).stdout
    assert "the target itself" in table and "all that its cap allows" in table and "20.00" in table


def test_the_command_needs_one_budget():
    command = ["recommend", "text/tiv.txt", "--task", "sentiment", "--words", 5, "--sentences", 5]
    assert "exactly one budget" in budgetxfer(*command, code=2).stderr


@pytest.mark.parametrize("sources", [["text"], ["text/{language}.txt"], ["text/near.txt", "far=text/far.txt"]])
def test_sources_can_be_named_in_several_ways_and_never_include_an_unpriced_target(ask, sources):
    request = ask(sources=sources)
    assert request.sources == {"near": made_up("near"), "far": made_up("far")}
    advice = advise(request)
    assert sum(amounts(advice).values()) == 30
    assert amounts(advice)["near"] > 20
    assert any("about 500 target sentences" in note for note in advice.notes)


@pytest.mark.parametrize("strategy", ["coverage", *PAPER_STRATEGIES])
def test_a_budget_in_words_is_kept(ask, strategy):
    assert sum(line.words for line in advise(ask(250, "words", strategy=strategy)).lines) == 240


@pytest.mark.parametrize("strategy", ["coverage", "top-k-proportional"])
def test_the_target_leads_the_plan_when_it_costs_the_same(ask, strategy):
    advice = advise(ask(20, "money", "tiv,1\nnear,1\n", strategy=strategy))
    assert advice.lines[0].language == "tiv"
    assert "Left out, since the sheet gives no price: far." in advice.notes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("Name1 Name2", "too small: it has only 2 words"),
        ("ልጁ ወደ ገበያ ሄደ\n" * 9, "shares no word with the sources"),
    ],
)
def test_a_useless_target_text_is_refused(ask, folder, text, message):
    (folder / "text/tiv.txt").write_text(text, "utf-8")
    with pytest.raises(InputError, match=message):
        advise(ask())


def test_a_weak_target_text_is_flagged(ask, folder):
    (folder / "text/tiv.txt").write_text("Name1 " + " ".join(f"word{number}" for number in range(300)))
    notes = " ".join(advise(ask()).notes)
    assert "small, at 301 words" in notes and "share almost nothing" in notes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"unit": "money"}, "needs prices"),
        ({"amount": 0}, "above 0"),
        ({"amount": "NaN"}, "above 0"),
        ({"amount": 1, "unit": "money", "prices": "near,1,,5\n"}, "buys no useful sentence"),
        ({"sources": ["masakhaner"]}, "Did you mean 'masakhaner2'"),
        ({"sources": ["text", "text/far.txt"]}, "both named 'far'"),
        ({"sources": ["text/tiv.txt"]}, "no source with text"),
        ({"strategy": "coverge"}, "Did you mean 'coverage'"),
        ({"prices": "naer,1\n"}, "line 2: unknown language 'naer'. Did you mean 'near'"),
        ({"prices": "near,1\nNear,2\n"}, "line 3: 'near' is priced twice"),
        ({"prices": "near,,,5\n"}, "line 2: give either"),
        ({"prices": "near,1,1\n"}, "line 2: give either"),
        ({"prices": "near,-1\n"}, "line 2: price_per_sentence must be between"),
        ({"prices": "near,1,,,2.5\n"}, "line 2: max_sentences must be a whole number"),
    ],
)
def test_bad_input_is_explained(ask, options, message):
    with pytest.raises(InputError, match=message):
        advise(ask(**options))


def test_a_price_sheet_reads_the_same_however_it_was_saved(folder):
    book = Workbook()
    for row in (
        ["Quotes"],
        [],
        ["Language", "Price per word (USD)", "Set-up cost", "Cap (words)"],
        ["HAU", 0.05, 1200, 9],
    ):
        book.active.append(row)
    book.save(folder / "prices.xlsx")
    semicolons = b"language;price_per_word;setup_cost;max_words\r\nhau;0,05;1.200,00;9\r\n"
    expected = {"hau": Price(per_word=Decimal("0.05"), setup=Decimal(1200), cap=9, caps_words=True)}
    for data in (folder / "prices.xlsx").read_bytes(), semicolons:
        assert read_prices(data, "prices", ["hau"]) == expected


def test_a_column_that_was_not_found_is_named(caplog):
    read_prices(b"language,price_per_word,setup_cots,max_words\nhau,0.05,900,5\n", "prices.csv", ["hau"])
    assert caplog.messages == ["prices.csv has no setup_cost column, so the plan assumes none"]


def test_a_priced_target_that_shares_nothing_is_labelled_alone(ask, folder):
    (folder / "text/tiv.txt").write_text("ልጁ ወደ ገበያ ሄደ\n" * 9, "utf-8")
    advice = advise(ask(5, "money", "tiv,1\nnear,1\n"))
    assert amounts(advice) == {"tiv": 1}
    assert any("share almost nothing" in note for note in advice.notes)


def test_a_cap_beside_a_price_per_word_must_name_its_unit():
    with pytest.raises(InputError, match="sentences or in words"):
        read_prices(b"language,price_per_word,cap\nhau,0.05,900\n", "prices.csv", ["hau"])


def test_a_formula_stays_text_and_typed_labels_are_not_overwritten(ask, folder):
    (folder / "text/near.txt").write_text("=1+1 " + made_up("near")[0], "utf-8")
    request, order = ask(sources=["text/near.txt"]), folder / "out/work-order.csv"
    write_files(request, advise(request), folder / "out")
    assert rows_of(order)[0]["text"].startswith("'=1+1")
    order.write_text("labels")
    with pytest.raises(InputError, match="--overwrite"):
        write_files(request, advise(request), folder / "out")
    assert order.read_text() == "labels"
    write_files(request, advise(request), folder / "out", overwrite=True)
    assert len(rows_of(order)) == 1


@pytest.mark.parametrize(
    ("kind", "target", "targets"),
    [("ner", "ibo", ("ibo",)), ("ner", "tiv", ("swa",)), ("classification", "orm", ("swa",))],
)
def test_the_study_tests_the_plan_where_labels_exist(ask, folder, kind, target, targets):
    request = ask(kind=kind, target=target, sources=["swa=text/near.txt"])
    write_files(request, advise(request), folder / "out")
    study = load_study(folder / "out/study.yaml")
    assert study.targets == targets
    assert ("stand in" in study.caveat) == (target not in targets)
    assert [(task.kind, task.budgets) for task in study.tasks.values()] == [(kind, (30,))]
    assert {strategy.name for strategy in study.strategies} == {*PAPER_STRATEGIES, "coverage"}


def test_the_study_uses_the_users_own_corpus_if_it_has_splits(ask, folder):
    for language in SHARED_NAMES:
        (folder / f"{language}-train.txt").write_text("\n".join(made_up(language)), "utf-8")
    request = ask(sources=["{language}-{split}.txt"])
    write_files(request, advise(request), folder / "out")
    study = load_study(folder / "out/study.yaml")
    assert (study.targets, study.tasks["ner"].dataset.path) == (("tiv",), str(folder / "{language}-{split}.txt"))


@pytest.mark.corpora
def test_a_catalogued_language_is_free_unless_the_sheet_prices_it(real_data, folder):
    (folder / "prices.csv").write_text(HEADER + "hau,1\npcm,0.1\n")
    text, settings = str(real_data / "afrisenti/hau/dev.tsv"), Settings(mirror=str(real_data))
    budget = Budget(Decimal(100), "money")
    advice = advise(read_request("classification", text, budget, settings, target="hau", price_sheet="prices.csv"))
    costs = {line.language: line.cost for line in advice.lines}
    assert costs["yor"] == 0 < costs["hau"]
    assert 99 <= sum(costs.values()) <= 100
