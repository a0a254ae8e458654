"""What comes back: whose answer it is, what it settles, and what is refused."""

import csv
import json
import random
import shutil
import zipfile

import pytest
from openpyxl import load_workbook

from budgetxfer import run_campaign
from budgetxfer.annotation.campaign.folder import Folder
from budgetxfer.annotation.campaign.inputs import read_inputs
from budgetxfer.annotation.campaign.rounds import work_out
from budgetxfer.errors import InputError
from tests.annotation.annotators import read_tasks, snapshot, tiny_campaign, tiny_gold

GOLD = tiny_gold("ner")
NAMES = ("first", "second", "third")


@pytest.fixture(scope="module")
def sent(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sent")
    tiny_campaign(folder, annotators=NAMES, overlap=0.2)
    run_campaign(folder)
    return folder


@pytest.fixture
def folder(sent, tmp_path):
    return shutil.copytree(sent, tmp_path / "campaign")


def tasks_of(folder, name):
    return read_tasks(folder / f"batches/001/{name}.json")


def this_round(folder):
    return work_out(read_inputs(Folder(str(folder))))[0]


def labels(folder):
    return {sentence: verdict.label for sentence, verdict in this_round(folder).verdicts.items()}


def give(folder, name, value):
    (folder / "returned" / name).write_text(value if isinstance(value, str) else json.dumps(value))


def shared(folder):
    """A task that all three have, as each of them got it."""
    shares = [{task["data"]["sentence_id"]: task for task in tasks_of(folder, name)} for name in NAMES]
    sentence = min(set.intersection(*map(set, shares)))
    return sentence, [share[sentence] for share in shares]


def with_type(tasks, label, **fields):
    exported = GOLD.export(tasks)
    for annotation in (task["annotations"][0] for task in exported):
        annotation |= fields
        annotation["result"] = annotation["result"][:1]
        annotation["result"][0]["value"]["labels"] = [label]
    return exported


def json_lines(records):
    return "\n".join(map(json.dumps, records))


def as_sheet_csv(folder, name, path):
    GOLD.fill_sheet(folder / f"batches/001/{name}.xlsx", folder / "filled.xlsx")
    with path.with_suffix(".csv").open("w", newline="") as file:
        csv.writer(file, delimiter=";").writerows(
            [["Our sheet"], *load_workbook(folder / "filled.xlsx")["Labels"].values]
        )


def as_zip(folder, name, path):
    with zipfile.ZipFile(path.with_suffix(".zip"), "w") as archive:
        archive.writestr("admin.jsonl", json_lines({"text": t, "label": GOLD.spans(t)} for t in texts(folder, name)))


def texts(folder, name):
    return [task["data"]["text"] for task in tasks_of(folder, name)]


def as_conll(folder, name):
    sentences = [text.replace(".", " .").split() for text in texts(folder, name)]
    return "\n".join("".join(map("{} {}\n".format, words, GOLD.word_tags(words), strict=True)) for words in sentences)


WRITERS = {
    "sheet": lambda folder, name, path: GOLD.fill_sheet(folder / f"batches/001/{name}.xlsx", path.with_suffix(".xlsx")),
    "sheet as CSV": as_sheet_csv,
    "doccano": as_zip,
    "spaCy": lambda folder, name, path: path.with_suffix(".json").write_text(
        json.dumps([[text, {"entities": GOLD.spans(text)}] for text in texts(folder, name)])
    ),
    "CoNLL": lambda folder, name, path: path.with_suffix(".txt").write_text(as_conll(folder, name)),
}


@pytest.mark.parametrize("seed", range(6))
def test_any_mix_of_formats_and_copies_gives_the_same_labels_and_agreement(folder, seed):
    for name in NAMES:
        give(folder, f"{name}.json", GOLD.export(tasks_of(folder, name)))
    expected = this_round(folder)
    assert len(expected.agreement) == 3 and expected.new_batch
    shutil.rmtree(folder / "returned")
    (folder / "returned").mkdir()
    rng = random.Random(seed)
    for name in NAMES:
        for write in rng.choices(list(WRITERS.values()), k=rng.randint(1, 3)):
            write(folder, name, folder / f"returned/export-{rng.randrange(10**6)}")
        give(folder, f"part-{rng.randrange(10**6)}.json", GOLD.export(tasks_of(folder, name)[:4]))
    found = this_round(folder)
    assert (found.verdicts, found.agreement, found.new_batch) == (
        expected.verdicts,
        expected.agreement,
        expected.new_batch,
    )


def test_suggestions_and_cancelled_tasks_are_no_labels(folder):
    done, cancelled, *untouched = GOLD.export(tasks_of(folder, "first"))
    cancelled["annotations"][0] |= {"was_cancelled": True, "result": []}
    suggested = [{"data": task["data"], "annotations": [], "predictions": task["annotations"]} for task in untouched]
    give(folder, "first.json", [done, cancelled, *suggested])
    shutil.copy(folder / "batches/001/second.xlsx", folder / "returned")
    (folder / "returned/~$second.xlsx").write_bytes(b"a lock file")
    found = this_round(folder)
    assert (list(found.verdicts), found.skipped) == ([done["data"]["sentence_id"]], [cancelled["data"]["sentence_id"]])
    assert found.notes == [
        "returned/second.xlsx has no labels yet. Suggestions count only after a person submits them."
    ]


def test_the_untouched_end_of_an_export_that_cannot_say_so_is_no_label(folder):
    records = [{"text": text, "label": GOLD.spans(text) * (at < 7)} for at, text in enumerate(texts(folder, "first"))]
    give(folder, "all.jsonl", json_lines(records))
    assert len(labels(folder)) == 7 < len(records) and "cannot tell" in this_round(folder).notes[0]


def test_a_sentence_that_is_marked_word_by_word_must_be_finished(folder):
    book = load_workbook(folder / "batches/001/first.xlsx")
    rows = list(book["Labels"].iter_rows(min_row=2))
    ids = list(dict.fromkeys(row[0].value for row in rows))
    for row in [row for row in rows if row[0].value in ids[:3]][:-2]:
        row[2].value = "o"
    book.save(folder / "returned/first.xlsx")
    assert list(labels(folder)) == ids[:2]


def test_a_majority_settles_and_a_tie_waits_for_review(folder):
    sentence, (first, second, third) = shared(folder)
    give(folder, "a.json", with_type([first], "PER"))
    give(folder, "a copy.json", with_type([first], "PER"))
    give(folder, "b.json", with_type([second], "LOC"))
    result = run_campaign(folder)
    assert (result["ties"], result["trained_sentences"], result["agreement"][0]["score"]) == (1, 0, 0)
    give(folder, "c.json", with_type([third], "LOC"))
    assert "B-LOC" in labels(folder)[sentence] and "B-PER" not in labels(folder)[sentence]
    by_majority, book = labels(folder)[sentence], load_workbook(folder / result["review"])
    book.save(folder / "returned/review.xlsx")
    assert labels(folder)[sentence] == by_majority
    for cell in book["Labels"]["C"]:
        cell.value = cell.value or "per"
    book.save(folder / "returned/review.xlsx")
    assert labels(folder)[sentence] == by_majority.replace("LOC", "PER")


def test_several_users_of_one_task_file_each_get_a_vote(folder):
    task = tasks_of(folder, "first")[:1]
    for user, label in enumerate(["PER", "LOC", "LOC"], 1):
        give(folder, f"{user}.json", with_type(task, label, completed_by=user, updated_at=f"2027-01-0{9 - user}"))
    assert ["B-LOC" in label for label in labels(folder).values()] == [True]


def test_a_correction_wins_only_if_it_says_that_it_is_later(folder):
    task = tasks_of(folder, "first")[:1]
    give(folder, "a.json", with_type(task, "LOC", updated_at="2027-01-05T10:00"))
    give(folder, "b.json", with_type(task, "PER", updated_at="2027-01-04T10:00"))
    assert ["B-LOC" in label for label in labels(folder).values()] == [True]
    give(folder, "a.json", with_type(task, "LOC"))
    assert list(labels(folder).values()) == [None]


def test_a_wrong_label_is_the_one_that_the_model_doubts_most(tmp_path):
    gold = tiny_campaign(tmp_path, "classification", batch={"sentences": 150}, annotators=["only"])
    files = run_campaign(tmp_path)["batch"]
    [batch] = Folder(str(tmp_path)).batches()
    wrong = [
        next(each.text for each in batch.sentences if each.role == role and "yay" in each.text)
        for role in ("train", "test")
    ]
    gold.classes |= dict.fromkeys(wrong, "negative")
    gold.answer(tmp_path, files)
    sheet = load_workbook(tmp_path / run_campaign(tmp_path)["review"])["Labels"]
    doubted = [cell.value for cell in sheet["B"][1:]]
    assert doubted[0] == wrong[0] and wrong[1] not in doubted


def edited(task):
    task["data"]["text"] += " more"


def never_sent(task):
    task["data"] = {"text": task["data"]["text"] + " more"}


def unknown_label(task):
    task["annotations"][0]["result"][0]["value"]["labels"] = ["PERS"]


def overlapping(task):
    value = {"start": 0, "end": len(task["data"]["text"]), "labels": ["LOC"]}
    task["annotations"][0]["result"].append({"value": value})


def foreign(task):
    task["data"]["campaign"] = "other"


def misshapen(task):
    task["annotations"][0]["result"][0]["value"]["start"] = "x"


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (edited, "was edited.*Put it back"),
        (never_sent, "edited or never sent"),
        (unknown_label, "unknown label 'PERS'. Did you mean 'PER'"),
        (overlapping, "overlap"),
        (foreign, "from the campaign 'other'"),
        (misshapen, "Export the file again"),
    ],
)
def test_bad_input_is_named_with_its_row_and_changes_nothing(folder, spoil, message):
    give(folder, "good.json", GOLD.export(tasks_of(folder, "second")))
    exported = GOLD.export(tasks_of(folder, "first"))
    spoil(exported[2])
    give(folder, "bad.json", exported)
    before = snapshot(folder)
    with pytest.raises(InputError, match=f"^returned/bad.json, line 3: .*{message}"):
        run_campaign(folder)
    assert snapshot(folder) == before
