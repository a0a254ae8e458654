"""Annotation tools' files, read as ordinary corpora."""

import csv
import io
import json
import unicodedata
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from budgetxfer.corpora.readers import read_corpus
from budgetxfer.corpora.spans import Span, model_text, spans_of, tags_for
from budgetxfer.errors import InputError
from budgetxfer.words import squeezed, word_places

TEXT = "🙂 Ama Owusu ሄደ Cape Coast።"
SPANS = [(2, 11, "PER"), (15, 25, "Place name")]
EXPECTED = [("🙂 Ama Owusu ሄደ Cape Coast ።", "O B-PER I-PER O B-PLACE_NAME I-PLACE_NAME O"), ("Ɛyɛ .", "O O")]
BARE = "Ɛyɛ."
VALUES = [{"start": start, "end": end, "text": TEXT[start:end], "labels": [label]} for start, end, label in SPANS]
ROWS = [
    {"annotation_id": 1, "annotator": 1, "text": TEXT, "label": VALUES},
    {"annotation_id": 2, "annotator": 1, "text": BARE, "label": None},
    {"annotation_id": None, "annotator": None, "text": "Not yet.", "label": None},
]


def json_lines(*records):
    return "\n".join(map(json.dumps, records))


def as_csv(rows):
    file = io.StringIO()
    csv.writer(file).writerows(
        [rows[0], *((row | {"label": row["label"] and json.dumps(row["label"])}).values() for row in rows)]
    )
    return file.getvalue()


def task(text, *results, **fields):
    annotations = [
        {"completed_by": {"id": user}, "result": [{"value": value} for value in values], **fields}
        for user, values in enumerate(results)
    ]
    return {"data": {"text": text}, "annotations": annotations, "predictions": [{"result": [{"value": VALUES[0]}]}]}


DOCCANO = [
    {"text": TEXT, "label": [[start + 1, end + 1, label] for start, end, label in SPANS]},
    {"text": BARE, "label": []},
]
CONLL = (
    "🙂 -X- _ O\nAma -X- _ B-PER\nOwusu -X- _ I-PER\nሄደ -X- _ O\nCape -X- _ B-Place name\nCoast። -X- _ I-Place name\n\n"
)
FILES = {
    "full.json": json.dumps(
        [task(TEXT, VALUES, VALUES[:1], VALUES), task(BARE, []), task("No."), task("Skip.", [], was_cancelled=True)]
    ),
    "min.json": json.dumps(ROWS),
    "studio.csv": as_csv(ROWS),
    "studio.conll": "-DOCSTART- -X- O\n" + 2 * CONLL + "Ɛyɛ -X- _ O\n. -X- _ O\n",
    "doccano.jsonl": json_lines(*DOCCANO),
    "relations.jsonl": json_lines(
        {
            "text": TEXT,
            "entities": [{"start_offset": a + 1, "end_offset": b + 1, "label": label} for a, b, label in SPANS],
        },
        {"text": BARE, "entities": []},
    ),
    "prodigy.jsonl": json_lines(
        {"text": TEXT, "spans": [{"start": a, "end": b, "label": label} for a, b, label in SPANS], "answer": "accept"},
        {"text": BARE, "answer": "accept"},
        {"text": "No.", "spans": [], "answer": "ignore"},
        {"text": "Suggested.", "spans": [{"start": 0, "end": 9, "label": "PER"}]},
    ),
    "spacy.json": json.dumps([[TEXT, {"entities": SPANS}], [BARE, {"entities": []}]]),
    "spacy.jsonl": json_lines([TEXT, {"entities": SPANS}], [BARE, {"entities": []}]),
    "inception.tsv": "#FORMAT=WebAnno TSV 3.3\n#T_SP=de.tudarmstadt.ukp.pos.POS|PosValue\n"
    "#T_SP=de.tudarmstadt.ukp.ner.NamedEntity|identifier|value\n\n\n#Text=ignored\n"
    "1-1\t0-2\t🙂\tX\t_\t_\n1-2\t3-6\tAma\tX\t*[1]\tPER[1]\n1-3\t7-12\tOwusu\tX\t*[1]\tPER[1]\n1-4\t13-15\tሄደ\tX\t_\t_\n"
    "1-5\t16-20\tCape\tX\t*[2]\tPlace\\_name[2]\n1-6\t21-26\tCoast\tX\t*[2]\tPlace\\_name[2]\n1-7\t26-27\t።\tX\t_\t_\n\n"
    "#Text=Ɛyɛ.\n2-1\t28-31\tƐyɛ\tX\t_\t_\n2-2\t31-32\t.\tX\t_\t_\n",
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_every_tool_gives_the_same_examples(name, encoding):
    text = FILES[name] if encoding == "utf-8" else FILES[name].replace("\r\n", "\n").replace("\n", "\r\n")
    assert read_corpus(text.encode(encoding), name, "ner").examples == EXPECTED


def test_a_doccano_zip_lists_every_text_for_every_annotator():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("one.jsonl", json_lines(*DOCCANO))
        archive.writestr("two.jsonl", json_lines({"text": TEXT, "label": []}, DOCCANO[1]))
        archive.writestr("__MACOSX/._one.jsonl", b"\0")
    assert read_corpus(file.getvalue(), "all.zip", "ner").examples == EXPECTED


def test_an_ordinary_corpus_is_not_taken_for_an_export():
    tagged = {"text": "Ama ba", "tokens": ["Ama", "ba"], "tags": ["B-PER", "O"], "spans": [[0, 6, "X"]]}
    assert read_corpus(json_lines(tagged).encode(), "a.jsonl", "ner").examples == [("Ama ba", "B-PER O")]
    classed = {"text": "a", "label": "good", "data": {"year": 2020}, "annotation_id": None}
    assert read_corpus(json_lines(classed).encode(), "a.jsonl", "classification").examples == [("a", "good")]


def test_classes_are_settled_by_majority_and_a_tie_is_left_out():
    good, bad = [{"choices": ["Good"]}], [{"choices": ["Bad"]}]
    corpus = read_corpus(
        json.dumps([task("a", bad, good, good), task("b", good, bad), task("c")]).encode(), "a.json", "classification"
    )
    assert corpus.examples == [("a", "good")] and corpus.notes["texts on which the annotators tie, left out"] == [2]


@pytest.mark.parametrize(
    ("spans", "message"),
    [([[0, 9, "A"], [5, 12, "B"]], "overlap"), ([[0, 99, "A"]], "outside its text"), ([[0]], "not as the tool writes")],
)
def test_spans_that_cannot_be_tags_are_refused(spans, message):
    with pytest.raises(InputError, match=f"a.jsonl, line 2: .*{message}"):
        read_corpus(json_lines(DOCCANO[1], {"text": TEXT, "entities": spans}).encode(), "a.jsonl", "ner")


@pytest.mark.parametrize(
    "words",
    [
        "ሰላም ነው ።",
        "Alikuja jana .",
        "ng'ombe , 'yan ( U.S. )",
        "3.5 % Covid-19 Kano - Kaduna",
        "مرحبا ، كيف ؟",
        "@user : ọ̀rọ̀ ...",
    ],
)
def test_punctuation_is_parted_from_words_as_in_masakhaner(words):
    written = words
    for spaced in (" ።", " .", " ,", "( ", " )", " %", " - ", " ،", " ؟", " :"):
        written = written.replace(spaced, spaced.strip())
    assert model_text(written) == unicodedata.normalize("NFC", words)


@given(st.text("ab ẹ́'.-9\u200b\t።🙂\x1c", max_size=30), st.data())
def test_words_cover_the_text_and_spans_survive_any_spacing(text, data):
    places = word_places(text)
    words = model_text(text).split()
    assert len(words) == len(places) and squeezed("".join(words)) == squeezed(text)
    cuts = sorted(data.draw(st.sets(st.integers(0, len(places)))))
    spans = [Span(places[first][0], places[end - 1][1], "X") for first, end in zip(cuts[::2], cuts[1::2], strict=False)]
    tags = tags_for(words, text, spans)
    assert not words or spans_of(places, tags) == spans
