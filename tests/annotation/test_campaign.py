"""Whole rounds of a campaign, with simulated annotators and a tiny real model."""

import json
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from openpyxl import load_workbook

from budgetxfer import predict, run_campaign
from budgetxfer.annotation.campaign.config import read_campaign
from budgetxfer.corpora.readers import read_corpus
from budgetxfer.errors import InputError
from budgetxfer.tasks import METRICS
from tests.annotation.annotators import read_tasks, snapshot, tiny_campaign
from tests.command_line import budgetxfer
from tests.tiny import tiny_data


def sent_tasks(folder):
    return [task for path in sorted(folder.glob("batches/*/*.json")) for task in read_tasks(path)]


def merged(folder, name, kind):
    [path] = folder.glob(f"merged/{name}.*")
    return read_corpus(path.read_bytes(), path.name, kind).examples


def to_the_end(folder, gold):
    results = [run_campaign(folder)]
    while results[-1]["batch"]:
        gold.answer(folder, results[-1]["batch"])
        results.append(run_campaign(folder))
    return results


@pytest.mark.parametrize("kind", ["ner", "classification"])
def test_a_campaign_goes_from_raw_text_to_a_model_with_the_stated_f1(tmp_path, kind):
    gold = tiny_campaign(tmp_path, kind)
    first, *_, last = results = to_the_end(tmp_path, gold)
    assert (first["f1"], first["expected_gain"], len(results)) == (None, None, 5)
    assert results[2]["expected_gain"] is None and results[3]["expected_gain"] is not None
    assert last["f1"] > 0.9 and last["f1_low"] < last["f1"] <= last["f1_high"]
    assert "The budget is spent" in last["notes"][0] and last["agreement"][0]["score"] == 1

    texts = [task["data"]["text"] for task in sent_tasks(tmp_path)]
    cost = sum(len(text.split()) for text in texts) if kind == "ner" else len(texts)
    assert 0.95 * last["budget"] < cost == last["spent"] <= last["budget"]
    assert all(text in gold.text for text in texts)
    batches = [
        {task["data"]["text"] for task in sent_tasks(tmp_path) if task in tasks} for tasks in _by_batch(tmp_path)
    ]
    assert sum(map(len, batches)) == len(set(texts)) > 0.85 * len(texts)

    train, test = (merged(tmp_path, name, kind) for name in ("train", "test"))
    assert (len(train), len(test)) == (last["trained_sentences"], last["tested_sentences"])
    assert len({text for text, _ in (*train, *test)}) == len(set(texts))
    tested = {"".join(text.split()) for text, _ in test}
    for task in (task for tasks in _by_batch(tmp_path)[1:] for task in tasks):
        assert ("predictions" in task) == ("".join(task["data"]["text"].split()) not in tested)

    [code] = re.findall(r"```python\n(.*?)```", (tmp_path / "model/README.md").read_text(), re.DOTALL)
    exec(code.replace("path/to/this/folder", str(tmp_path / "model")), {})
    predicted = predict(tmp_path, [text for text, _ in test], pretokenized=True)
    labels = [_tags(each) if kind == "ner" else each["label"].lower() for each in predicted]
    assert METRICS[kind].score([label for _, label in test], labels) == pytest.approx(last["f1"])

    before = snapshot(tmp_path)
    assert run_campaign(tmp_path) == last and snapshot(tmp_path) == before


def _by_batch(folder):
    return [
        [task for path in batch.glob("*.json") for task in read_tasks(path)]
        for batch in sorted(folder.glob("batches/*"))
    ]


def _tags(prediction):
    tags = ["O"] * len(prediction["text"].split())
    for entity in prediction["entities"]:
        first, size = prediction["text"][: entity["start"]].count(" "), len(entity["text"].split())
        tags[first : first + size] = [f"B-{entity['label']}", *[f"I-{entity['label']}"] * (size - 1)]
    return " ".join(tags)


def test_the_commands_go_from_init_to_predict(tmp_path):
    folder = tmp_path / "my: moods"
    budgetxfer("campaign", "init", folder, "--task", "sentiment")
    assert "no file matches 'raw/*.txt'" in budgetxfer("campaign", "run", folder, code=2).stderr
    gold = tiny_campaign(tmp_path / "other", "classification")
    (folder / "raw/posts.txt").write_text(gold.text)
    first = json.loads(budgetxfer("campaign", "run", folder, "--json").stdout)
    assert (first["spent"], first["budget"], len(first["batch"])) == (200, 1000, 4)
    gold.answer(folder, first["batch"])
    assert "The weighted F1 is" in budgetxfer("campaign", "run", folder).stdout
    idle = budgetxfer("campaign", "run", folder, PYTHONPROFILEIMPORTTIME=1)
    assert "New batch" not in idle.stdout and "sklearn" not in idle.stderr and "torch" not in idle.stderr
    (tmp_path / "new.txt").write_text("ba da yay\r\n\r\nba da boo", "utf-16")
    lines = budgetxfer("predict", folder, tmp_path / "new.txt").stdout.splitlines()
    assert [json.loads(line)["label"] for line in lines] == ["positive", None, "negative"]


def test_a_base_suggests_from_the_first_batch_and_a_new_type_is_learnt(tmp_path):
    tiny_data(tmp_path / "data")
    dataset = {"path": "data/ner/{language}/{split}.txt", "licence": "CC BY-NC 4.0"}
    training = {"learning_rate": 1e-2, "min_steps": 60}
    gold = tiny_campaign(tmp_path, labels=["Head Of State", "loc"], free_labels=90, dataset=dataset, training=training)
    gold.tags = [tag.replace("PER", "Head Of State") for tag in gold.tags]
    first = run_campaign(tmp_path)
    suggested = (
        part for task in sent_tasks(tmp_path) for each in task.get("predictions", ()) for part in each["result"]
    )
    assert Counter(part["value"]["labels"][0] for part in suggested)["loc"] > 20
    assert any("bars commercial use" in note for note in first["notes"])
    gold.answer(tmp_path, first["batch"])
    second = run_campaign(tmp_path)
    assert [point["words"] > 0 for point in second["curve"]] == [False, True]
    assert second["by_label"].keys() == {"Head_Of_State", "loc"} and second["f1"] > 0.8 > second["curve"][0]["f1"]
    card = (tmp_path / "model/README.md").read_text()
    assert "90 sentences that already had labels, in bbb, ccc, ddd" in card and "bars commercial use" in card


def test_money_is_never_passed_even_when_the_price_changes(tmp_path):
    def campaign(price):
        budget = {"money": 30, "price_per_word": price}
        return tiny_campaign(tmp_path, "classification", budget=budget, batch={"words": 150}, annotators=list("abcd"))

    campaign(0.04).answer(tmp_path, run_campaign(tmp_path)["batch"])
    last = to_the_end(tmp_path, campaign(0.07))[-1]
    first, *later = (sum(len(task["data"]["text"].split()) for task in tasks) for tasks in _by_batch(tmp_path))
    assert max(first, *later) <= 150
    assert 29 < last["spent"] == pytest.approx(0.04 * first + 0.07 * sum(later)) and last["spent"] <= 30


def test_a_batch_is_due_when_the_last_is_back_or_when_it_is_asked_for(tmp_path):
    gold = tiny_campaign(tmp_path, "classification")
    first = run_campaign(tmp_path)
    gold.fill_sheet(tmp_path / "batches/001/first.xlsx", tmp_path / "returned/half.xlsx", sentences=12)
    half = run_campaign(tmp_path)
    assert (half["batch"], half["spent"]) == ([], first["spent"]) and "--next" in half["notes"][0]
    assert half["trained_sentences"] + half["tested_sentences"] == 12
    assert Path(run_campaign(tmp_path, next_batch=True)["batch"][0]).parent.name == "002"
    assert run_campaign(tmp_path)["batch"] == []


def test_given_labels_are_free_and_a_test_file_is_never_trained_on_or_sent(tmp_path):
    gold = tiny_campaign(tmp_path, "classification", labelled="old.csv", test="test.csv")
    rows = [f"{text},{label}" for text, label in gold.classes.items()]
    (tmp_path / "old.csv").write_text("\n".join(["text,label", *rows[:60]]))
    (tmp_path / "test.csv").write_text(
        "\n".join(["text;label", *(row.upper().replace(",", "!;") for row in rows[50:150])])
    )
    first, *_, last = to_the_end(tmp_path, gold)
    assert (first["trained_sentences"], first["tested_sentences"], last["tested_sentences"]) == (50, 100, 100)
    assert first["f1"] > 0.9 and any("in the test set too: 10" in note for note in first["notes"])
    assert not {task["data"]["text"] for task in sent_tasks(tmp_path)} & set(list(gold.classes)[:150])
    assert all("predictions" in task for task in sent_tasks(tmp_path))


def test_text_of_any_script_is_sent_exactly_as_written_and_only_once(tmp_path):
    tiny_campaign(tmp_path, text=["raw", "more.csv"], columns={"text": "body"}, annotators=["only"])
    sentences = [
        "ልጁ ወደ ገበያ ሄደ።",
        "ዛሬ ሰኞ ነው።",
        "هل ذهب الولد؟",
        "نعم ذهب إلى السوق.",
        "Adé lọ sí Èkó.",
        "=1+1 <b>ng'ombe</b> 007",
    ]
    (tmp_path / "raw/news.txt").write_text("\n".join([" ".join(sentences[:2]), " ".join(sentences[2:4]), "* * *"]))
    (tmp_path / "more.csv").write_text(f"id,body\nn1,{sentences[4]}\nn2,{sentences[5]}\nn3,ADÉ LỌ SÍ ÈKÓ!\n")
    run_campaign(tmp_path)
    tasks = {task["data"]["text"]: task["data"] for task in sent_tasks(tmp_path)}
    assert sorted(tasks) == sorted(sentences) and tasks[sentences[4]]["row_id"] == "n1"
    sheet = load_workbook(tmp_path / "batches/001/only.xlsx")["Labels"]
    assert {"ሄደ", "።", "؟", "=", "ng'ombe", "007"} <= {cell.value for cell in sheet["B"]}
    assert {cell.data_type for cell in sheet["B"]} == {"s"}
    assert str(sheet.data_validations.dataValidation[0].sqref) == f"C2:C{sheet.max_row}"


def test_users_text_stays_text_on_the_page(tmp_path):
    gold = tiny_campaign(tmp_path, "classification", name="<script>x</script>", annotators=["a & b #1"])
    gold.answer(tmp_path, run_campaign(tmp_path)["batch"])
    run_campaign(tmp_path)
    page = (tmp_path / "status.html").read_text()
    assert "<script>" not in page and 'href="batches/001/a%20%26%20b%20%231.xlsx"' in page


@pytest.mark.parametrize("name", ["model/config.json", "merged/train.csv"])
def test_a_users_own_file_is_never_replaced(tmp_path, name):
    tiny_campaign(tmp_path, "classification")
    (tmp_path / name).parent.mkdir()
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="Rename that folder"):
        run_campaign(tmp_path)
    assert (tmp_path / name).read_text() == "mine"


def test_a_folder_of_format_1_opens_whole(tmp_path):
    """The archive is what a release wrote. Add one for a new format; never remake it."""
    shutil.unpack_archive(Path(__file__).with_name("campaign-format-1.zip"), tmp_path)
    stored, handed_out = json.loads((tmp_path / "records/status.json").read_text()), sent_tasks(tmp_path)
    (tmp_path / "status.html").unlink()
    result = run_campaign(tmp_path)
    assert (result["spent"], result["batch"], sent_tasks(tmp_path)) == (stored["spent"], [], handed_out)
    assert (result["trained_sentences"], result["tested_sentences"]) == (
        stored["trained_sentences"],
        stored["tested_sentences"],
    )
    assert [point["words"] for point in result["curve"]] == [point["words"] for point in stored["curve"]] != []


def test_a_lost_record_or_a_later_format_is_refused(tmp_path):
    tiny_campaign(tmp_path, "classification")
    run_campaign(tmp_path)
    (tmp_path / "records/batches/001.json").unlink()
    with pytest.raises(InputError, match=r"001\.json is missing"):
        run_campaign(tmp_path)
    (tmp_path / "records/format.json").write_text('{"format": 2}')
    with pytest.raises(InputError, match="Upgrade budgetxfer"):
        run_campaign(tmp_path)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("budget: 600", "line 7: budget: give the amount with its unit"),
        ("budget: {money: 600}", "exactly one of 'price_per_word'"),
        ("budget: {words: 15,000}", "no comma"),
        ("budget: {words: 15.000}", "no mark between the thousands"),
        ("budget: {words: 9, sentences: 9}", "exactly one of 'words'"),
        ("batch: {money: 9}", "needs a price"),
        ("labels: [B-PER, I-PER]", "only the entity types"),
        ("labels: [PER, per]", "differ only in their case"),
        ("annotators: [../x]", "cannot name an annotator's files"),
        ("model: ngrams", "can only classify"),
        ("text: *.txt", r"quotes around a path that holds \*"),
        ("anotators: [a]", "Did you mean 'annotators'"),
    ],
)
def test_a_campaign_file_that_cannot_work_says_why(line, message):
    usual = [
        "name: a",
        "language: b",
        "task: NER",
        "labels: [PER]",
        "text: raw",
        "annotators: [a]",
        "budget: {words: 9}",
    ]
    lines = [each for each in usual if each.split(":")[0] != line.split(":")[0]]
    with pytest.raises(InputError, match=message):
        read_campaign("\n".join([*lines, line]).encode(), "campaign.yaml")
