import csv
import io
import json
import unicodedata
from contextlib import suppress

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from budgetxfer.corpora.readers import read_corpus
from budgetxfer.errors import InputError
from budgetxfer.study.schema import Columns

words = st.sampled_from(
    ["Ọlá", "ƙasa", "#", "#tag:", "NA", "null", '"', "O", "1,000", "it's", "a;b", "ሰላም", "[", "text"]
)
entities = st.tuples(st.lists(words, min_size=1, max_size=3), st.sampled_from(["", "PER", "WORK_OF_ART"]))
sentences = st.lists(st.lists(entities, min_size=1, max_size=4), min_size=1, max_size=4)
texts = st.lists(words, min_size=1, max_size=5).map(" ".join)
labelled = st.lists(st.tuples(texts, st.sampled_from(["positive", "none", "3"])), min_size=1, max_size=6)


@st.composite
def savings(draw):
    """A way that an editor might save a text."""
    form, end = draw(st.sampled_from(["NFC", "NFD"])), draw(st.sampled_from(["\n", "\r\n", "\r"]))
    encoding, tail = draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])), draw(st.sampled_from(["", "\n", "\n \n"]))
    return lambda text: unicodedata.normalize(form, text.rstrip("\n") + tail).replace("\n", end).encode(encoding)


def tagged(sentence, scheme="BIIB"):
    """`scheme` gives the prefixes of a first, a middle, a last and a lone word."""
    pairs = []
    for span, entity in sentence:
        prefixes = scheme[3] if len(span) == 1 else scheme[0] + scheme[1] * (len(span) - 2) + scheme[2]
        pairs += [(word, f"{prefix}-{entity}" if entity else "O") for word, prefix in zip(span, prefixes, strict=True)]
    return pairs


def as_examples(corpus):
    return [tuple(map(" ".join, zip(*tagged(sentence), strict=True))) for sentence in corpus]


def delimited(rows, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n", **dialect).writerows(rows)
    return buffer.getvalue()


def table_file(frame, suffix):
    buffer = io.BytesIO()
    if suffix == ".jsonl":
        frame.to_json(buffer, orient="records", lines=True)
    elif suffix == ".json":
        frame.to_json(buffer, orient="records", indent=2)
    else:
        {".csv": frame.to_csv, ".xlsx": frame.to_excel, ".parquet": frame.to_parquet}[suffix](buffer)
    return buffer.getvalue()


def read(text, name, kind, **options):
    return read_corpus(text.encode(), name, kind, **options)


@given(
    sentences,
    st.sampled_from([" ", "\t", "   ", " NN B-NP ", "\t_\t", " NN\t"]),
    st.sampled_from(["BIIB", "BIES", "BILU", "bies"]),
    st.sampled_from(["", "-DOCSTART- -X- -X- O\n\n", "# sent_id = 1\n", "\n\n"]),
    st.sampled_from(["a.txt", "a.conll", "a.tsv"]),
    savings(),
)
def test_conll_round_trips(corpus, gap, scheme, preamble, name, save):
    text = "\n".join(preamble + "".join(f"{w}{gap}{tag}\n" for w, tag in tagged(s, scheme)) for s in corpus)
    assert read_corpus(save(text), name, "ner").examples == as_examples(corpus)


@given(labelled, st.sampled_from(",;\t"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), st.booleans(), savings())
def test_delimited_tables_round_trip(rows, delimiter, quoting, is_untidy, save):
    table = [("text", "label"), *rows]
    if is_untidy:
        body = [(f" {label.upper()} ", at, f" {text} ", "") for at, (text, label) in enumerate(rows)]
        table = [["Batch 3, final"], [], ("Sentiment ", "ID", " Tweet", "Notes"), ["", ""], *body]
    data = save(delimited(table, delimiter=delimiter, quoting=quoting))
    assert read_corpus(data, "a.csv", "classification").examples == rows


@given(labelled, st.sampled_from([".jsonl", ".json", ".xlsx", ".parquet"]))
def test_other_tables_round_trip(rows, suffix):
    data = table_file(pd.DataFrame(rows, columns=["Text", "Label"]), suffix)
    assert read_corpus(data, "a" + suffix, "classification").examples == rows


@given(sentences, st.sampled_from([".jsonl", ".csv", ".xlsx", ".parquet"]), st.booleans())
def test_ner_tables_round_trip(corpus, suffix, word_a_row):
    if word_a_row:
        rows = [(at, *pair) for at, sentence in enumerate(corpus) for pair in tagged(sentence)]
        frame = pd.DataFrame(rows, columns=["Sentence #", "Word", "Tag"])
    else:
        rows = [(text.split(" "), tags.split(" ")) for text, tags in as_examples(corpus)]
        frame = pd.DataFrame(rows, columns=["tokens", "ner_tags"])
    assert read_corpus(table_file(frame, suffix), "a" + suffix, "ner").examples == as_examples(corpus)


@given(
    st.text('ab #"\t\n,;O-BI[]{}:\xa0\0', max_size=40).map(str.encode) | st.binary(max_size=20),
    st.sampled_from([b"", b"text,label\n", b"word\ttag\n", b"a O\n", b'{"text": "a", "label": ']),
    st.sampled_from([".txt", ".csv", ".tsv", ".jsonl", ".xlsx", ".parquet"]),
)
def test_any_bytes_give_examples_or_a_clean_error(tail, head, suffix):
    for kind in ("ner", "classification", "parallel", "text"):
        with suppress(InputError):
            corpus = read_corpus(head + tail, "a" + suffix, kind)
            assert len(corpus.lines) == len(corpus.examples)


def test_a_stray_quote_never_swallows_rows():
    rows = [('"Wai', "negative"), ("lafiya", "positive"), ('sannu"', "neutral"), ('"a" b', "neutral")]
    assert read("text\tlabel\n" + "".join(f"{t}\t{x}\n" for t, x in rows), "a.tsv", "classification").examples == rows
    with pytest.raises(InputError, match="line 2: a stray quote"):
        read('text,label\n"Wai,neutral\nlafiya,positive\nsannu",neutral\n', "a.csv", "classification")


@pytest.mark.parametrize("delimiter", ",\t")
def test_a_quoted_cell_may_span_lines(delimiter):
    rows = [("one, two\nthree", "a"), ("four", "b")]
    corpus = read(delimited([("text", "label"), *rows], delimiter=delimiter), "a.tsv", "classification")
    assert (corpus.examples, corpus.lines) == (rows, [2, 4])


def test_oddities_are_mended_and_counted():
    corpus = read("Ada\tI-PER\n O\nyi\tO\nDar es\tB-LOC\nSalaam\tI-LOC\n", "a.txt", "ner")
    assert corpus.examples == [("Ada yi Dar es Salaam", "B-PER O B-LOC I-LOC I-LOC")]
    assert sorted(corpus.notes.values()) == [[1], [2], [4]]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ('Ada\tB-PER\n""""\tO\n\nyi\tO\n', "a.tsv"),
        ('Ada;B-PER\n"""";O\n;\nyi;O\n', "a.csv"),
        ('Batch 1\n\nWord\tTag\nAda\tB-PER\n"\tO\n\nyi\tO\n', "a.txt"),
        ('word tag\nAda B-PER\n" O\n\nyi O\n', "a.txt"),
        ('1\tAda\tB-PER\t-\n2\t"\tO\t-\n\n1\tyi\tO\t-\n', "a.iob2"),
        ('text,labels\n"Ada """,B-PER O\nyi,O\n', "a.csv"),
    ],
)
def test_other_ner_layouts(text, name):
    assert read(text, name, "ner").examples == [('Ada "', "B-PER O"), ("yi", "O")]
    assert read(text, name, "text").examples == [('Ada "', ""), ("yi", "")]


def test_conll_pasted_into_a_workbook():
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in [["Ada", "B-PER"], [2026, "O"], [], ["yi", "O"]]:
        book.active.append(row)
    book.save(buffer)
    assert read_corpus(buffer.getvalue(), "a.xlsx", "ner").examples == [("Ada 2026", "B-PER O"), ("yi", "O")]


@pytest.mark.parametrize(
    ("data", "name", "message"),
    [
        (b"Ada B-PER\nO\nyi O\n", "a.txt", "a.txt, line 2: the tag is missing after 'O'"),
        (b"Ada B-PER\nKano LOC\n", "a.txt", "line 2: 'LOC' is not a tag"),
        (b"Ada B-PER\nNew York B-LOC\nyi O\n", "a.txt", "line 2: this line has 3 columns and most have 2"),
        (b"Ada NN B-NP B-PER\nyi VB B-VP\nKano NN B-NP B-LOC\n", "a.txt", "line 2: this line has 3 columns"),
        (b"Ada O\nAd\xe9 O\n", "a.txt", "line 2: the file is not UTF-8"),
        (b'word,tag\n",O\nAda,B-PER\n",O\n', "a.csv", "line 2: this word runs on into the next rows"),
        (b" \n", "a.txt", "the file is empty"),
        (b'{"tokens": ["a"], "ner_tags": [0]}\n', "a.jsonl", "line 1: '0' is not a tag.*by name"),
        (b'{"tokens": [], "ner_tags": []}\n{"tokens": [\n', "a.jsonl", "line 2: not valid JSON"),
        (b"PAR1 cut short", "a.parquet", "not a readable Parquet"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(data, name, message):
    with pytest.raises(InputError, match=message):
        read_corpus(data, name, "ner")


def test_columns_can_be_named():
    columns = Columns(text="Jumla", label="Hisia")
    assert read("text,jumla,hisia\na,b,c\n", "a.csv", "classification", columns=columns).examples == [("b", "c")]


def test_parallel_rows_follow_their_ids():
    rows = [{"id": "hau_10", "text": "c"}, {"id": "hau_2", "text": "b"}, {"id": "hau_01", "text": "a"}]
    corpus = read("\n".join(map(json.dumps, rows)), "a.jsonl", "parallel")
    assert ([text for text, _ in corpus.examples], corpus.ids) == (["a", "b", "c"], ["1", "2", "10"])


@pytest.mark.parametrize(
    ("text", "name"),
    [("a, b\n\nO c\n", "a.txt"), ("text\na, b\nO c\n", "a.csv"), ("tweet\tlabel\na, b\tx\nO c\t\n", "a.txt")],
)
def test_unlabelled_text_comes_from_any_file(text, name):
    assert read(text, name, "text").examples == [("a, b", ""), ("O c", "")]
