"""Files that could pass for something that they are not."""

import json

import pandas as pd
import pytest

from budgetxfer.corpora.readers import read_corpus
from budgetxfer.corpora.sentences import split_sentences
from budgetxfer.errors import InputError
from tests.corpora.test_readers import delimited, read, table_file

PROSE = [f"Mvua imenyesha siku {day}, na watoto wamefurahi sana leo." for day in range(12)]
YORUBA = ["Ọjà náà wọ́n jù", "Oúnjẹ yìí dùn", "Ọkọ̀ ti pẹ́"]
AMHARIC = ["ልጁ ወደ ገበያ ሄደ", "ዝናብ ዘነበ", "ሰላም"]


def labelled(texts, labels=None):
    return delimited([("text", "label"), *zip(texts, labels or ["a"] * len(texts), strict=True)])


def labels_of(corpus):
    return [label for _, label in corpus.examples]


@pytest.mark.parametrize("mark", ["\u200f", "\u061c", "\u200b", "\u2066", "\u00ad", "\ufe0f"])
def test_an_invisible_mark_is_no_part_of_a_label(mark):
    corpus = read(labelled("abc", ["جيد", f"{mark}جيد {mark}", mark]), "a.csv", "classification")
    assert labels_of(corpus) == ["جيد", "جيد", ""]
    assert labels_of(read(f"Ada {mark}B-PER{mark}\nyi O{mark}\n", "a.txt", "ner")) == ["B-PER O"]


@pytest.mark.parametrize("placeholder", ["N/A", "NA", "nan", "NULL", "-", "—", "?", "???", "#N/A", "<NA>"])
def test_a_placeholder_is_a_class_only_if_it_is_listed(placeholder):
    text = labelled("ab", [placeholder, "None"])
    assert labels_of(read(text, "a.csv", "classification")) == ["", "none"]
    assert labels_of(read(text, "a.csv", "classification", labels=[placeholder])) == [placeholder.lower(), "none"]


def test_a_printed_list_of_choices_must_hold_one():
    assert (
        labels_of(read(labelled("ab", ["['Joy']", '{"choices": ["joy"]}']), "a.csv", "classification")) == ["joy"] * 2
    )
    with pytest.raises(InputError, match="line 2: this row has more than one class"):
        read(labelled("a", ['{"choices": ["joy", "fear"]}']), "a.csv", "classification")


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".xlsx", ".parquet"])
@pytest.mark.parametrize(("kind", "label"), [("classification", "joy"), ("ner", "B-PER O")])
def test_rejected_and_ignored_rows_are_left_out(suffix, kind, label):
    rows = {"text": ["a b", "c d", "e f"], "label": [label, label, None], "Answer": ["accept", "Reject", "ignore"]}
    corpus = read_corpus(table_file(pd.DataFrame(rows), suffix), "a" + suffix, kind)
    assert corpus.examples == [("a b", label)]
    assert [len(lines) for lines in corpus.notes.values()] == [2]


def test_a_column_of_real_answers_drops_nothing():
    rows = [{"text": "a", "label": "b", "answer": answer} for answer in ("Lagos", "reject", "1960")]
    assert len(read("\n".join(map(json.dumps, rows)), "a.jsonl", "classification").examples) == 3


@pytest.mark.parametrize("texts", [YORUBA, AMHARIC, ["الجو جميل اليوم", "شكرا"], ["ɗan ƙasa", "lafiya", "ƙarya"]])
@pytest.mark.parametrize("encoding", ["cp1252", "latin-1", "mac-roman", "cp1256"])
def test_text_that_was_opened_in_another_encoding_is_refused(texts, encoding):
    garbled = [text.encode().decode(encoding, "replace") for text in texts]
    conll = "\n".join("".join(f"{word}\tO\n" for word in text.split(" ")) for text in garbled)
    for text, name, kind in (labelled(garbled), "a.csv", "classification"), (conll, "a.txt", "ner"):
        with pytest.raises(InputError, match=r"line \d+: .* is garbled. A program opened"):
            read(text, name, kind)


@pytest.mark.parametrize("texts", [YORUBA, AMHARIC, ["ɗan ƙasa", "lafiya", "mun karɓa"]])
def test_text_that_became_question_marks_is_refused(texts):
    with pytest.raises(InputError, match=r"line 2: .* question marks"):
        read("\n" + "\n".join(texts).encode("cp1252", "replace").decode("cp1252"), "a.txt", "text")


@pytest.mark.parametrize(
    "texts",
    [
        ["Kweli???", "Nini ?? Sijui", "Ona https://a.test/watch?v=1", "Ona a.test/?id=2", "?", "Wapi?Hapa"],
        ["É… não", "l’école", "l’été", "À bientôt", "« Ça va ? »"],
        ["ለምን?ሰላም", "?? ?? ምን", "لا؟"],
        [*YORUBA * 4, "OÃºnjáº¹ dÃ¹n", "Oúnj? dùn"],
    ],
)
def test_honest_text_is_not_called_garbled(texts):
    assert [text for text, _ in read(labelled(texts), "a.csv", "classification").examples] == texts


def test_o_is_no_entity_type():
    corpus = read("Ada B-PER\nta I-O\n\nje B-O\ncan I-O\nKano B-LOC\n", "a.txt", "ner")
    assert labels_of(corpus) == ["B-PER O", "O O B-LOC"]
    assert corpus.notes == {"tags such as B-O and I-O, read as O": [2, 4, 5]}


@pytest.mark.parametrize(
    ("columns", "tags", "is_vote"),
    [
        (["B-PER I-PER O", "B-PER I-PER O", "O B-ORG O"], "B-PER I-PER O", True),
        (["B-PER I-PER O", "O B-PER O", "O O B-LOC"], "O B-PER O", True),
        (["B-LOC I-LOC O", "B-LOC B-LOC O", "S-LOC S-LOC O"], "B-LOC B-LOC O", True),
        (["B-PER O B-LOC", "B-ORG B-PER B-LOC"], "B-PER O B-LOC", True),
        (["NNP VBD NNP", "B-NP B-VP B-NP", "O O B-LOC", "B-PER O B-LOC", "B-PER O O"], "B-PER O B-LOC", True),
        (["NNP VBD NNP", "B-NP B-VP B-NP", "B-PER O O"], "B-PER O O", False),
        (["B-SN B-SV B-SN", "B-PER O O"], "B-PER O O", False),
        (["B-PER O O", "B-NP O B-NP"], "B-PER O O", False),
        (["B-NP B-VP O", "O O O"], "O O O", False),
    ],
)
@pytest.mark.parametrize(("name", "gap"), [("a.txt", " "), ("a.tsv", "\t"), ("a.csv", ",")])
def test_annotators_vote_and_other_columns_do_not(columns, tags, is_vote, name, gap):
    lines = zip(["Ada", "ta", "Kano"], *map(str.split, columns), strict=True)
    corpus = read("\n".join(map(gap.join, lines)), name, "ner")
    assert corpus.examples == [("Ada ta Kano", tags)]
    assert any("majority" in note for note in corpus.notes) == is_vote


def test_annotators_may_be_named_in_a_header_and_their_ties_are_counted():
    corpus = read("word,Amina,Bala\nAda,B-PER,B-PER\nKano,B-LOC,O\n", "a.csv", "ner")
    assert labels_of(corpus) == ["B-PER B-LOC"]
    assert corpus.notes["words on which the annotators tie, given the leftmost one's tag"] == [3]


@pytest.mark.corpora
@pytest.mark.parametrize(("language", "sentences"), [("pcm", 3000), ("luo", 921)])
def test_real_annotators_give_valid_iob2_that_agrees_with_their_majority(real_data, language, sentences):
    data = (real_data / f"annotators/{language}.txt").read_bytes()
    corpus = read_corpus(data, "a.txt", "ner")
    assert len(corpus.examples) == sentences
    votes = [line.split()[1:] for line in data.decode().splitlines() if line.strip()]
    tags = " ".join(labels_of(corpus)).split()
    for previous, tag, given in zip(["O", *tags], tags, votes, strict=False):
        assert not tag.startswith("I-") or previous[2:] == tag[2:]
        assert 2 * [each[2:] for each in given].count(tag[2:]) > len(given)


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("Ada O\n\nyi O\n", "lost its layer"),
        ("Ada B-PER\nta O\nzo O\n. O\n" * 3, "no blank lines"),
        ("Ada B-PER\nta O\n" * 60, "no blank lines"),
    ],
)
def test_a_suspect_export_gets_a_warning(text, warning):
    [note] = read(text, "a.conll", "ner").notes
    assert warning in note


@pytest.mark.parametrize("line", ["Like, comment, tag, share", "comment, topic", "Text; label", "word\ttag", "text"])
@pytest.mark.parametrize("position", [0, 5, 11, 12])
def test_one_line_does_not_make_running_text_a_table(line, position):
    lines = [*PROSE[:position], line, *PROSE[position:]]
    assert [text for text, _ in read("\n".join(lines), "a.txt", "text").examples] == lines


def test_running_text_in_a_csv_needs_its_format_stated():
    text = "\n".join([*PROSE[:6], "Like, comment, tag, share", *PROSE[6:]])
    with pytest.raises(InputError, match="give its format as 'text'"):
        read(text, "a.csv", "text")
    assert len(read(text, "a.csv", "text", file_format="text").examples) == 13


def test_a_row_is_not_taken_for_the_header_of_a_column_of_text():
    lines = ["Habari za leo", "Like, comment, tag, share", "Asante sana", "Karibu tena"]
    assert [text for text, _ in read("\n".join(["text", *lines]), "a.csv", "text").examples] == lines


def test_sentences_that_end_in_o_are_not_tagged_words():
    lines = ["E don do o", "Wahala dey here o", "I no sabi o"]
    assert [text for text, _ in read("\n".join(lines), "a.txt", "text").examples] == lines


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_a_table_saved_as_txt_is_still_a_table(delimiter):
    text = delimited([["Batch 2"], ["tweet", "label"], *((line, "joy") for line in PROSE)], delimiter=delimiter)
    assert read(text, "a.txt", "classification").examples == [(line, "joy") for line in PROSE]
    assert read(text, "a.txt", "text").examples == [(line, "") for line in PROSE]


def test_a_format_that_cannot_hold_the_task_is_refused():
    with pytest.raises(InputError, match="'conll' cannot hold classification"):
        read("Ada B-PER\n", "a.conll", "classification")


@pytest.mark.parametrize(
    "sentences",
    [
        ["Mvua imenyesha Kano.", "Je, umefika?", "“Ndiyo kabisa!”", "Ọlá ti dé ."],
        ["mvua imenyesha.", "watoto wanacheza."],
        ["ዝናብ ዘነበ።", "ልጁ ሄደ፡፡", "ሰላም"],
        ["هل وصلت؟", "نعم وصلت.", "شكرا لك"],
        ["下雨了。", "你好吗？"],
        ["Ya ga Dr. Musa da Prof. A. Bello a U.S. Embassy jiya."],
        ["Ya biya 4 . 6 ko 4.6 a bbc.com ... Sai kuma . . . Shi ke nan"],
        ["Wow! Na gode sosai. 🙂"],
        ["“Ina za ka?” in ji Musa."],
    ],
)
def test_a_line_is_split_only_where_a_sentence_ends(sentences):
    assert split_sentences(" ".join(sentences)) == sentences
