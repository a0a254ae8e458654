import csv
import json
import random
from dataclasses import replace
from decimal import Decimal

import pytest
from openpyxl import Workbook

from budgetxfer import run_campaign
from budgetxfer.annotation.advice import advise
from budgetxfer.annotation.outputs import summary, write_files
from budgetxfer.annotation.price_sheet import read_prices
from budgetxfer.annotation.printout import printout
from budgetxfer.annotation.request import read_budget, read_request
from budgetxfer.corpora.readers import read_corpus
from budgetxfer.errors import InputError
from budgetxfer.selection.prices import Budget, Price
from budgetxfer.settings import Settings
from budgetxfer.study.file import load_study
from tests.command_line import budgetxfer
from tests.tiny import PAPER_STRATEGIES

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


@pytest.mark.parametrize(
    ("kind", "prices", "strategy"),
    [
        ("ner", None, "coverage"),
        ("ner", "tiv,2\nnear,1\n", "coverage"),
        ("ner", "tiv,2\nnear,0\n", "target-picked"),
        ("classification", None, "target-random"),
        ("classification", "near,1\nfar,1\n", "random-k"),
        ("classification", "tiv,2\nnear,1\n", "target-random"),
    ],
)
def test_each_task_has_its_own_default_strategy(ask, kind, prices, strategy):
    assert ask(kind=kind, prices=prices).strategy == strategy
    assert ask(kind=kind, prices=prices, strategy="all-from-best").strategy == "all-from-best"


def test_a_priced_target_leads_a_classification_plan_whatever_the_seed(ask, folder):
    others = [f"other{number}" for number in range(12)]
    for language in others:
        (folder / f"text/{language}.txt").write_text(
            "\n".join(f"{language} {text}" for text in made_up("near")), "utf-8"
        )
    prices = "".join(f"{language},1\n" for language in ["tiv", *others])
    for seed in range(5):
        assert advise(ask(kind="classification", prices=prices, seed=seed)).lines[0].language == "tiv"
    assert any("seldom beat guessing" in note for note in advise(ask(kind="classification", prices="near,1\n")).notes)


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
def test_sources_can_be_named_in_several_ways_and_the_target_is_a_candidate(ask, sources):
    request = ask(sources=sources)
    assert request.sources == {language: made_up(language) for language in SHARED_NAMES}
    advice = advise(request)
    assert sum(amounts(advice).values()) == 30
    assert amounts(advice)["tiv"] > 20


def test_a_price_sheet_without_the_target_leaves_it_out(ask):
    advice = advise(ask(prices="near,1\nfar,1\n"))
    assert amounts(advice)["near"] > 20 and "tiv" not in amounts(advice)
    assert any("give it a row in the price sheet" in note for note in advice.notes)


@pytest.mark.parametrize("strategy", [None, "coverage", "top-k-uniform"])
def test_free_sentences_use_none_of_a_budget_in_sentences(ask, strategy):
    assert amounts(advise(ask(prices="tiv,1\nnear,0\n", strategy=strategy))) == {"tiv": 30, "near": 100}


@pytest.mark.parametrize(("kind", "label"), [("ner", " ".join(["O"] * 23 + ["B-PER"])), ("classification", "good")])
def test_a_second_round_buys_nothing_again_but_what_was_left_empty(ask, folder, kind, label):
    first = advise(ask(kind=kind, prices="tiv,1\n"))
    done, empty = first.lines[0].sentences[:25], first.lines[0].sentences[25:]
    rows = [f"{text},{label}" for text in done] + [f"{text}," for text in empty]
    (folder / "round1.csv").write_text("\n".join(["text,label", *rows]), "utf-8")
    second = advise(ask(kind=kind, prices="tiv,1\n", labelled_files=["round1.csv"]))
    bought = second.lines[0].sentences
    assert len(bought) == 30 and not set(bought) & set(done) and set(bought) & set(empty)
    assert second.coverage > first.coverage


def test_the_words_of_labelled_sentences_count_as_covered(ask, folder):
    def sentences(name, count):
        return [f"{name} ba da ka ma be de ke {name}{letter}" for letter in "abcdefghijkl"[:count]]

    (folder / "text/tiv.txt").write_text("\n".join(sentences("Ada", 12) + sentences("Obi", 2)))
    (folder / "done.txt").write_text("\n".join(f"Ada B-PER\n{'x' * n} O\n" + "yy O\n" * 6 for n in range(1, 9)))
    picks = [advise(ask(1, prices="tiv,1\n", labelled_files=files)).lines[0].sentences for files in ([], ["done.txt"])]
    assert [pick.split()[0] for [pick] in picks] == ["Ada", "Obi"]


def test_a_long_article_is_one_row_to_classify(ask, folder):
    articles = [" ".join(made_up("tiv")[at : at + 10]) for at in range(0, 100, 10)]
    (folder / "text/tiv.txt").write_text("\n".join(["url\tbody", *(f"a\t{text}" for text in articles)]), "utf-8")
    [line] = advise(ask(4, kind="classification", sources=["text/near.txt"], text_column="body")).lines
    assert len(line.sentences) == 4 and set(line.sentences) < set(articles)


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
        advise(ask(prices="near,1\n"))


def test_a_weak_target_text_is_flagged(ask, folder):
    (folder / "text/tiv.txt").write_text("Name1 " + "\n".join(f"word{number}" for number in range(300)))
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
        ({"prices": "near,1\n", "strategy": "target-picked"}, "Give 'tiv' a row"),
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


@pytest.mark.parametrize(
    ("title", "cell", "hint"),
    [
        ("setup_cost_ngn", "9000", "Did you mean 'setup_cost'"),
        ("max_sent", "up to 40", "Did you mean 'max_sentences'"),
        ("onboarding", "KSh 1 200", "It knows price_per_sentence"),
        ("", "$5", "It knows"),
    ],
)
def test_an_unknown_column_of_amounts_is_refused(title, cell, hint):
    with pytest.raises(InputError, match=f"line 1: the column '{title}' holds amounts.*{hint}"):
        read_prices(f"language,price_per_word,{title}\nyor,0.1,\nhau,0.05,{cell}\n".encode(), "a.csv", ["hau", "yor"])


def test_other_columns_of_a_price_sheet_are_ignored():
    sheet = ",language,price_per_word,vendor id,quoted,valid,remarks\n0,hau,0.05,77,2027-01-04,04.02.2027,3 people\n"
    assert read_prices(sheet.encode(), "a.csv", ["hau"]) == {"hau": Price(per_word=Decimal("0.05"))}


@pytest.mark.parametrize(
    "row", ["hau,90,,12.000,", "hau,1.20,,12.000,", "hau,0.5,,,1.000", "hau,1.500,,,", "hau,2,,,1.000"]
)
def test_an_amount_that_may_be_in_thousands_is_refused(row):
    with pytest.raises(InputError, match=r"line 2: .* could mean"):
        read_prices((HEADER + row).encode(), "prices.csv", ["hau"])


@pytest.mark.parametrize(
    ("row", "rate", "setup", "cap"),
    [
        ("hau,0.125,,,", "0.125", 0, None),
        ('hau,1.25,,"12,000","1,000"', "1.25", 12000, 1000),
        ('hau,"1,25",,12.000,1.000', "1.25", 12000, 1000),
        ("hau,1.125,,0.5,", "1.125", 0.5, None),
    ],
)
def test_a_clear_amount_is_read(row, rate, setup, cap):
    expected = Price(Decimal(rate), setup=Decimal(setup), cap=cap)
    assert read_prices((HEADER + row).encode(), "prices.csv", ["hau"]) == {"hau": expected}


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ("price per word (per 1000)\nhau,20", r"line 1: the unit in 'price per word \(per 1000\)'"),
        ("price per word [cents]\nhau,20", "the unit in"),
        ("price per word,max words (thousands)\nhau,1,20", "the unit in"),
        ("price per sentence (USD),setup cost (NGN)\nhau,1,9000", "mixes 'NGN' and 'USD'"),
        ("price per sentence,currency\nhau,1,GHS\nyor,1,usd", "mixes 'GHS' and 'USD'"),
        ("price per sentence (NGN)\nhau,$1", "mixes 'NGN' and 'USD'"),
    ],
)
def test_a_unit_is_never_ignored(sheet, message):
    with pytest.raises(InputError, match=message):
        read_prices(f"language,{sheet}\n".encode(), "prices.csv", ["hau", "yor"])


def test_one_currency_may_be_written_in_several_ways():
    sheet = "language,price per sentence (€),setup cost (EUR),currency\nhau,€2,5,eur\n"
    assert read_prices(sheet.encode(), "prices.csv", ["hau"]) == {"hau": Price(Decimal(2), setup=Decimal(5))}


@pytest.mark.parametrize(("language", "name"), [("tiv", "tiv.txt"), ("near", "source 'near'")])
def test_a_paragraph_a_line_is_refused(ask, folder, language, name):
    (folder / f"text/{language}.txt").write_text("A title\nA date\n" + " ".join(made_up(language, 9)), "utf-8")
    with pytest.raises(InputError, match=f"{name}.*one sentence on each line"):
        ask()


def test_the_targets_own_text_is_not_taken_for_a_source(ask, folder):
    with pytest.raises(InputError, match="give --target copy"):
        ask(sources=["text", "copy=text/tiv.txt"])
    (folder / "near").mkdir()
    (folder / "near/dev.txt").write_text("other sentences")
    for file, message in ("text/tiv.txt", "give --target own"), ("near/dev.txt", "'near'. Add --target"):
        with pytest.raises(InputError, match=message):
            read_request(
                "ner", file, Budget(Decimal(9), "words"), Settings(), sources=["own=text/tiv.txt", "text/near.txt"]
            )


def test_purchases_come_first_and_are_totalled_apart_from_free_data(ask, folder):
    for language in "xa", "xb":
        (folder / f"text/{language}.txt").write_text(f"{language} Name1\n{language} Name2")
    request = ask(5, "money", "tiv,1\nnear,0\nxa,0\nxb,0\n")
    advice = advise(request)
    table = printout(request, advice, []).split("\n\n")[1].splitlines()[1:]
    rows = [(row[:14].strip(), row[14:].split()[0]) for row in table]
    assert rows == [("tiv", "5"), ("Total to label", "5"), ("near", "100"), ("2 sources", "4"), ("Total free", "104")]
    plan = summary(request, advice)
    assert (plan["sentences"], plan["free"]["sentences"], len(plan["languages"])) == (5, 104, 4)


def test_a_target_that_runs_out_is_noticed_and_its_coverage_explained(ask):
    advice = advise(ask(500, "money", "tiv,1\n"))
    notes = " ".join(advice.notes)
    assert f"the whole target text itself scores {advice.coverage:.1%}" in notes and "Give more 'tiv' text" in notes
    for amount, prices in (100, "tiv,1\n"), (500, "tiv,1,,,100\n"):
        assert "runs out" not in " ".join(advise(ask(amount, "money", prices)).notes)


@pytest.mark.parametrize("strategy", ["coverage", *PAPER_STRATEGIES])
def test_a_language_whose_set_up_is_beyond_the_budget_is_passed_over(ask, strategy):
    advice = advise(ask(60, "money", "tiv,1,,200\nnear,1,,50\n", strategy=strategy))
    assert amounts(advice) == {"near": 10}
    assert any("this budget buys none" in note for note in advice.notes)


def test_sentences_that_have_published_labels_are_pointed_out(ask):
    request = replace(ask(), published={"near"})
    assert any("already has labels for the plan's sentences in near." in note for note in advise(request).notes)


def test_a_work_order_filled_in_as_told_is_read_back(ask, folder):
    starts = ["@user", "- ", "=", "+234", "'@user", "'yan"]
    originals = [f"{start}{text}" for start, text in zip(starts, made_up("near"), strict=False)]
    (folder / "text/near.txt").write_text("\n".join(originals), "utf-8")
    request = ask(6, "money", "near,1\nfar,0\n")
    advice = advise(request)
    write_files(request, advice, folder / "out")
    assert "label" not in rows_of(folder / "out/already-labelled.csv")[0]
    rows = [
        row | {"label": "O " * (int(row["length"]) - 1) + "B-PER"} for row in rows_of(folder / "out/work-order.csv")
    ]
    with (folder / "filled.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([list(rows[0]), *(row.values() for row in rows)])
    examples = read_corpus((folder / "filled.csv").read_bytes(), "filled.csv", "ner").examples
    assert sorted(examples) == [(text, "O " * text.count(" ") + "B-PER") for text in sorted(originals)]
    assert sorted(ask(sources=["near=out/work-order.csv"]).sources["near"]) == sorted(originals)


def test_every_printed_note_is_in_the_summary(ask, folder):
    request = ask(5, "money", "near,1\n")
    advice = advise(request)
    files = write_files(request, advice, folder / "out")
    printed = printout(request, advice, files).split("\n\n")[2]
    notes = summary(request, advice, files)["notes"]
    assert "".join(printed.split()) == "".join("".join(f"-{note}".split()) for note in notes)
    assert "B-PER I-PER" in notes[-1]


@pytest.mark.parametrize(
    ("kind", "name", "header"), [("ner", "txt", ""), ("classification", "txt", ""), ("ner", "csv", "text\n")]
)
def test_three_sentences_on_a_line_are_priced_as_three(ask, folder, kind, name, header):
    sentences = [f"{text.capitalize()} {text.split()[-1]}." for text in made_up("near", 30)]
    lines = [" ".join(sentences[at : at + 3]) for at in range(0, 30, 3)]
    (folder / f"near.{name}").write_text(header + "\n".join(lines), "utf-8")
    advice = advise(ask(12, "money", "near,1\n", kind=kind, sources=[f"near.{name}"]))
    [line] = advice.lines
    assert len(line.sentences) == line.cost == 12 and set(line.sentences) < set(sentences)
    assert "10 lines were split into 30 sentences" in advice.notes[0]


@pytest.mark.parametrize(
    ("name", "header", "tweet", "is_noted"),
    [("txt", "", "Na gode. Sai gobe.", False), ("csv", "text\n", "Na gode. Sai gobe. Allah kiyaye!", True)],
)
def test_a_tweet_that_gets_one_class_stays_whole(ask, folder, name, header, tweet, is_noted):
    (folder / f"near.{name}").write_text(header + "\n".join([tweet, *made_up("near", 3)]), "utf-8")
    request = ask(kind="classification", sources=[f"near.{name}"])
    assert request.sources["near"] == [tweet, *made_up("near", 3)]
    assert any("in 1 of its 4 rows" in note for note in request.notes) == is_noted


def test_the_target_texts_format_can_be_stated(ask, folder):
    (folder / "text/tiv.txt").write_text("text\n" + "\n".join(made_up("tiv")), "utf-8")
    assert ask().target_text == ["text", *made_up("tiv")]
    assert ask(text_format="csv").target_text == made_up("tiv")


def test_a_sentence_that_two_languages_hold_is_offered_once_at_the_lower_price(ask, folder):
    (folder / "text/far.txt").write_text("\n".join(made_up("near") * 2), "utf-8")
    [line] = advise(ask(500, "money", "near,2\nfar,1\n", strategy="top-k-uniform")).lines
    assert (line.language, sorted(line.sentences)) == ("far", sorted(made_up("near")))


def test_random_k_measures_no_overlap(ask, monkeypatch):
    monkeypatch.delattr("budgetxfer.annotation.advice.Overlap")
    assert amounts(advise(ask(strategy="random-k", prices="near,1\nfar,1\n"))) == {"near": 15, "far": 15}


def test_a_budget_is_read_as_people_type_it():
    assert [read_budget({"money": text}).amount for text in ("1,000", "1 000", "12,50")] == [1000, 1000, 12.5]
    for unit, text in ("money", "lots"), ("money", "50%"), ("money", "$5"), ("sentences", "2.5"):
        with pytest.raises(InputError, match=f"--{unit} must be a"):
            read_budget({unit: text})
    for unit, text in ("money", "30.000"), ("sentences", "1.000"), ("words", "2.500"):
        with pytest.raises(InputError, match=f"--{unit}: '{text}' could mean"):
            read_budget({unit: text})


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
    request, order = ask(sources=["text/near.txt"], prices="near,1\n"), folder / "out/work-order.csv"
    write_files(request, advise(request), folder / "out")
    assert rows_of(order)[0]["text"].startswith("'=1+1")
    assert read_corpus(order.read_bytes(), order.name, "text").examples == [("=1+1 " + made_up("near")[0], "")]
    order.write_text("labels")
    with pytest.raises(InputError, match="--overwrite"):
        write_files(request, advise(request), folder / "out")
    assert order.read_text() == "labels"
    write_files(request, advise(request), folder / "out", overwrite=True)
    assert len(rows_of(order)) == 1


@pytest.mark.parametrize(
    ("kind", "prices", "budgets", "strategies"),
    [
        ("ner", "swa,1\n", (30,), {*PAPER_STRATEGIES, "coverage"}),
        ("ner", "ibo,1\n", (720,), {"no-new-labels", "target-random", "target-picked"}),
        ("classification", "ibo,1\n", (30,), {"target-random"}),
    ],
)
def test_the_study_tests_the_plan_on_a_target_that_has_labels(ask, folder, kind, prices, budgets, strategies):
    request = ask(kind=kind, target="ibo", sources=["swa=text/near.txt"], prices=prices)
    write_files(request, advise(request), folder / "out")
    study = load_study(folder / "out/study.yaml")
    assert study.targets == ("ibo",)
    assert [(task.kind, task.budgets) for task in study.tasks.values()] == [(kind, budgets)]
    assert {strategy.name for strategy in study.strategies} == strategies


@pytest.mark.parametrize(("kind", "target"), [("ner", "tiv"), ("classification", "orm")])
def test_no_other_language_stands_in_for_a_target_without_labels(ask, folder, kind, target):
    request = ask(kind=kind, target=target, sources=["swa=text/near.txt"])
    assert "study.yaml" not in [path.name for path in write_files(request, advise(request), folder / "out")]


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


@pytest.mark.corpora
def test_a_plain_plan_labels_only_the_targets_unlabelled_text(real_data, folder):
    texts = {
        split: [text for text, _ in read_corpus(path.read_bytes(), path.name, "text").examples]
        for split in ("train", "dev")
        for path in [real_data / f"masakhaner2/luo/{split}.txt"]
    }
    (folder / "luo.txt").write_text("\n".join(texts["train"][:500] + texts["dev"]), "utf-8")
    budget = Budget(Decimal(200), "sentences")
    advice = advise(read_request("ner", "luo.txt", budget, Settings(mirror=str(real_data))))
    [line] = advice.to_label
    assert (line.language, len(line.sentences), len(advice.free)) == ("luo", 200, 19)
    assert not set(line.sentences) & set(texts["train"])


def test_a_plan_that_labels_the_target_comes_with_a_campaign_that_runs(ask, folder):
    (folder / "old.csv").write_text("\n".join(["text,label", f"{made_up('tiv')[0]},Yes", f"{made_up('tiv')[1]},no"]))
    request = ask(22, "money", "tiv,,0.05,10\n", kind="classification", labelled_files=["old.csv"])
    write_files(request, advise(request), folder / "out")
    result = run_campaign(folder / "out")
    assert (result["budget"], result["spent"], result["trained_sentences"]) == (12, 2.4, 2)
    request = ask(prices="near,1\n")
    assert "campaign.yaml" not in [path.name for path in write_files(request, advise(request), folder / "other")]
