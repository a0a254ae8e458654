import csv
import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
from typer.testing import CliRunner

from budgetxfer.artifacts.runs import load_examples, pointed_run
from budgetxfer.cli import app
from budgetxfer.corpora import checks
from budgetxfer.corpora.labels import classes_in, likely_typos
from budgetxfer.corpora.readers import read_corpus
from budgetxfer.corpora.work_order import COLUMNS, write_work_order
from budgetxfer.errors import InputError

SUITES = Path(__file__).parents[2] / "data_checks"
PATTERN = "data/sentiment/{language}/{split}.tsv"


@pytest.mark.parametrize(
    ("path", "text", "message"),
    [
        (
            "sentiment/bbb/train.tsv",
            "a text\t\n",
            r"mood, bbb, train: examples with no label \(1\)\n.*line 32: 'a text'",
        ),
        ("sentiment/bbb/train.tsv", "a text\t#N/A\n" * 3, r"examples with no label \(3\)"),
        ("sentiment/bbb/train.tsv", "\tpositive\n", "examples with no text"),
        ("sentiment/bbb/train.tsv", "a\tN/A\nb\t?\n", r"examples with no label \(2\)"),
        (
            "sentiment/bbb/train.tsv",
            "a\tneutral|positive\nb\tPositive, Negative\n",
            r"rows with two classes or more \(2\)\n.*line 32",
        ),
        ("sentiment/aaa/test.tsv", "a\tmixed\n", "mood, aaa, test: unknown labels"),
        ("parallel/ccc.txt", "one more\n", r"unaligned parallel text.*\n.*ccc.txt, line 9: 9 sentences, but .* has 8"),
    ],
)
def test_a_fatal_finding_is_stored_and_stops_the_run(project, path, text, message):
    project.append(path, text)
    with pytest.raises(InputError, match=message):
        project.prepare()
    run = pointed_run(project.store, "study", "started")
    assert run.findings("parallel" if "parallel" in path else "mood")[0].fatal


def test_declared_labels_are_the_allowed_set(project):
    project.append("sentiment/aaa/test.tsv", "a\tmixed\n")
    project.prepare(project.study({"path": PATTERN, "labels": ["Positive", "negative", "neutral", "mixed"]}))
    with pytest.raises(InputError, match="'neutral'"):
        project.prepare(project.study({"path": PATTERN, "labels": ["positive", "negative", "mixed"]}))


@pytest.mark.parametrize("names", [{"positive": "pos"}, {"positive": "2", "neutral": "1", "negative": "0"}])
def test_a_language_that_names_its_classes_differently_is_refused(project, names):
    path = project.data / "sentiment/bbb/train.tsv"
    for usual, own in names.items():
        path.write_text(path.read_text().replace(usual, own))
    with pytest.raises(InputError, match=r"(?s)bbb, train: unknown labels.*one of negative, neutral, positive"):
        project.prepare()


def test_the_case_of_a_splits_file_name_does_not_matter(project):
    (project.data / "sentiment/bbb/train.tsv").rename(project.data / "sentiment/bbb/Train.tsv")
    assert ("bbb", "train") in {(corpus.language, corpus.split) for corpus in project.prepare().corpora("mood")}


def test_spans_without_their_text_are_refused_with_the_way_out():
    record = b'{"tokens": ["Ada", "ta"], "label": [[0, 3, "PER"]]}'
    with pytest.raises(InputError, match=r"line 1: these are spans.*'text'"):
        read_corpus(record, "a.jsonl", "ner")


def test_a_rare_label_is_a_typo_only_beside_a_common_one_that_it_resembles():
    used = ["PER"] * 9 + ["PRE", "PERS", "PR", "GPE"] + ["CLASS1"] * 9 + ["CLASS2"]
    assert likely_typos(Counter(used)) == {"PRE": "PER", "PERS": "PER", "PR": "PER"}


def test_a_typo_is_a_warning_unless_the_labels_are_declared(project):
    project.append("sentiment/bbb/train.tsv", "a\tpostive\n")
    [typo] = [finding for finding in project.prepare().findings("mood") if "typo" in finding.check]
    assert not typo.fatal and typo.examples[0].endswith("line 32: 'postive'")
    with pytest.raises(InputError, match=r"line 32: 'postive'\. Correct it to one of negative, neutral, positive"):
        project.prepare(project.study({"path": PATTERN, "labels": ["positive", "negative", "neutral"]}))


@pytest.mark.parametrize(
    ("label", "classes"),
    [
        *[(f"joy{mark}fear", 2) for mark in ("#", "|", "; ", "/", " + ", " and ", " ", "، ")],
        ("joy#awe", 2),
        ("joy,fear,very sad", 3),
        ("science/technology", 1),
        ("very sad", 1),
        ("no joy", 1),
        ("c#", 1),
    ],
)
def test_a_label_is_several_classes_only_if_its_parts_are_classes(label, classes):
    assert classes_in(label, {"joy", "fear", "very sad", "science", "c", label}) == classes


def test_listing_a_placeholder_or_a_joined_label_makes_it_a_class_in_a_file_that_was_read_before(project):
    project.append("sentiment/bbb/train.tsv", "a\t-\nb\tpositive/neutral\n")
    with pytest.raises(InputError, match="no label"):
        project.prepare()
    labels = ["positive", "negative", "neutral", "-", "positive/neutral"]
    run = project.prepare(project.study({"path": PATTERN, "labels": labels}))
    assert training_examples(run, "bbb")[-2:] == [("a", "-"), ("b", "positive/neutral")]


def test_a_study_reads_a_work_order_in_the_format_that_it_states(project):
    examples = [("@user sannu", "positive"), ("'@user na gode", "neutral"), ("'yan Najeriya", "negative")]
    order = list(csv.reader(write_work_order({"hau": [text for text, _ in examples]}).decode().splitlines()))[1:]
    records = [
        dict(zip(COLUMNS, row, strict=True), label=label) for row, (_, label) in zip(order, examples, strict=True)
    ]
    for language, split in ("aaa", "test"), ("bbb", "train"):
        (project.data / f"{language}.{split}").write_text("\n".join(map(json.dumps, records)))
    with pytest.raises(InputError, match="found no"):
        project.prepare(project.study("data/{language}.{split}"))
    run = project.prepare(project.study({"path": "data/{language}.{split}", "format": "jsonl"}))
    assert training_examples(run, "bbb") == examples


def training_examples(run, language):
    [corpus] = [each for each in run.corpora("mood") if (each.language, each.split) == (language, "train")]
    return load_examples(run.store, corpus.fingerprint)


def test_a_header_alone_is_fatal_only_where_examples_are_needed(project):
    (project.data / "sentiment/bbb/train.tsv").write_text("text\tlabel\n")
    assert [finding.check for finding in project.prepare().findings("mood")] == ["an empty file, left out"]
    with pytest.raises(InputError, match="mood, bbb, train: an empty file"):
        project.prepare(project.study(task={"sources": ["bbb"]}))
    (project.data / "sentiment/aaa/test.tsv").write_text("text\tlabel\n")
    with pytest.raises(InputError, match="mood, aaa, test: an empty file"):
        project.prepare()


def test_duplicates_and_leaks_are_counted_warnings(project):
    project.append("sentiment/aaa/test.tsv", "ya yi kyau sosai\tpositive\nto\tneutral\n")
    project.append("sentiment/aaa/train.tsv", "ya yi kyau sosai\tpositive\n")
    project.append("sentiment/bbb/train.tsv", "@user Ya yi kyau, sosai!\tpositive\n" + "to\tneutral\n" * 3)
    found = {(f.language, f.check, f.count) for f in project.prepare().findings("mood")}
    assert found == {
        ("bbb", "duplicate examples", 2),
        ("bbb", "a target's test text, never sampled for that target", 4),
    }


def test_parallel_text_with_equal_counts_can_still_be_unaligned(project):
    for language, ids in {"aaa": "123", "bbb": "321", "ccc": "124"}.items():
        (project.data / f"parallel/{language}.csv").write_text("id,text\n" + "".join(f"{n},s{n}\n" for n in ids))
    with pytest.raises(InputError, match=r"ccc\.csv, line 4: sentence '4' where .* has '3'"):
        project.prepare(project.study(parallel="data/parallel/{language}.csv"))
    for language, text in {"aaa": "a\n\nc\nd\n", "bbb": "a\nb\n\nd\n"}.items():
        (project.data / f"parallel/{language}.lines").write_text(text)
    with pytest.raises(InputError, match="unaligned"):
        project.prepare(project.study(parallel="data/parallel/{language}.lines"))


def test_a_reordered_translation_is_a_warning(project):
    for language, order in {"aaa": 1, "bbb": 1, "ccc": -1}.items():
        lines = [language * length for length in range(1, 60)][::order]
        (project.data / f"parallel/{language}.lines").write_text("\n".join(lines))
    run = project.prepare(project.study(parallel="data/parallel/{language}.lines"))
    assert [(finding.language, finding.fatal) for finding in run.findings("parallel")] == [("ccc", False)]


def test_an_edited_suite_decides_the_result_and_an_unchanged_one_is_not_run_again(project, monkeypatch):
    project.prepare()
    with monkeypatch.context() as patch:
        patch.delattr(checks, "check_files")
        project.prepare()
    folder = shutil.copytree(SUITES, project.folder / "checks")
    suite = json.loads((folder / "classification.json").read_text())
    for kwargs, kind, message in [
        ({"column": "text", "max_value": 5}, "expect_column_value_lengths_to_be_between", "lengths_to_be_between"),
        ({"min_value": 1000}, "expect_table_row_count_to_be_between", "Found 180"),
        ({"column": "txet"}, "expect_column_values_to_be_unique", "Did you mean 'text'"),
        ({}, "expect_nothing", "not a valid Great Expectations suite"),
    ]:
        suite["expectations"] = [{"type": kind, "kwargs": kwargs}]
        (folder / "classification.json").write_text(json.dumps(suite))
        with pytest.raises(InputError, match=message):
            project.prepare(checks=str(folder))


def check(path, text, task, *options):
    path.write_text(text, encoding="utf-8")
    return CliRunner().invoke(app, ["check", str(path), "--task", task, *options], catch_exceptions=False).stdout


def test_check_fingerprints_the_examples_and_not_the_bytes(tmp_path):
    conll = json.loads(check(tmp_path / "a.txt", "Ada B-PER\nyi O\n", "ner", "--json"))
    record = json.loads(
        check(tmp_path / "a.jsonl", '{"tokens": ["Ada", "yi"], "tags": ["s-per", "O"]}', "ner", "--json")
    )
    assert conll == record
    assert (conll["examples"], conll["labels"]) == (1, {"B-PER": 1, "O": 1})
    assert conll["fingerprint"] not in check(tmp_path / "a.txt", "Ada B-LOC\nyi O\n", "ner")


def test_check_warns_of_a_rare_entity_type_and_keeps_it(tmp_path):
    text = "".join(f"Ada{at} B-PER\n\n" for at in range(5)) + "kashi B-PERC\n"
    found = json.loads(check(tmp_path / "a.txt", text, "ner", "--json"))
    assert found["labels"] == {"B-PER": 5, "B-PERC": 1}
    assert found["warnings"] == {"rare labels that look like a typo of a common one": 1}


@pytest.mark.parametrize(
    ("name", "text", "options", "message"),
    [
        ("a.jsonl", '{"tokens": ["Ada", "yi"], "tags": ["O"]}', ["ner"], "without one tag a word"),
        ("a.txt", "-DOCSTART- O\n", ["ner"], "an empty file"),
        ("a.txt", "Ada B-PER\n", ["ner", "--labels", "LOC,ORG"], "unknown entity types"),
        ("a.csv", "text,label\n", ["classification"], "an empty file"),
        ("a.txt", "Ada B-PER\n", ["ner", "--format", "conl"], "Did you mean 'conll'"),
        ("a.txt", "Ada B-PER\n", ["ner", "--format", "jsonl"], "not valid JSON"),
    ],
)
def test_check_refuses_what_a_run_would(tmp_path, name, text, options, message):
    with pytest.raises(InputError, match=message):
        check(tmp_path / name, text, *options)
