import csv
import io
import unicodedata

import openpyxl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from budgetxfer.corpora.readers import read_corpus
from budgetxfer.corpora.work_order import write_work_order

starts = st.text("'=+-@＝ \t\"", max_size=3)
# What a reader can give us: stripped NFC, with no byte order mark, and no control character but a tab or a line feed.
letters = st.characters(exclude_categories=["Cc", "Cs", "Cn"], exclude_characters="\ufeff", include_characters="\t\n")
rests = st.text(letters, max_size=12) | st.text("a7 ,;|\"'\n./", max_size=8)
texts = st.builds(lambda start, rest: unicodedata.normalize("NFC", start + rest).strip(), starts, rests).filter(bool)


def filled(originals, label=lambda text: "positive"):
    written = write_work_order({"hau": originals}, "label").decode("utf-8-sig")
    header, *rows = csv.reader(io.StringIO(written, newline=""))
    return [header, *([*row[:-1], label(text)] for row, text in zip(rows, originals, strict=True))]


def as_csv(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue().encode("utf-8-sig"), "order.csv"


def as_semicolons(rows):
    return as_csv([row[::-1] for row in rows], delimiter=";")


def as_xlsx(rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append([int(cell) if cell.isdecimal() else cell for cell in row])  # as a spreadsheet would
    book.save(file)
    return file.getvalue(), "order.xlsx"


def texts_in(data, name, kind="classification"):
    return [text for text, _ in read_corpus(data, name, kind).examples]


@pytest.mark.parametrize("save", [as_csv, as_semicolons, as_xlsx])
@settings(max_examples=100)
@given(st.lists(texts, min_size=1, max_size=5))
@example(["@user na gode", "'@user", "'yan Najeriya", "''", "=1+1", "007", "'007", "a,positive\nb", "text"])
def test_any_text_survives_the_trip(save, originals):
    assert texts_in(write_work_order({"hau": originals}, "label"), "order.csv", "text") == originals
    assert texts_in(*save(filled(originals))) == originals
    tagged = filled(originals, lambda text: " ".join("O" for _ in text.split()))
    assert texts_in(*save(tagged), "ner") == [" ".join(text.split()) for text in originals]


def test_a_spreadsheet_may_take_the_apostrophes_off_itself():
    originals = ["@user sannu", "-to", "'@user na gode"]
    rows = [[cell.removeprefix("'") for cell in row] for row in filled(originals)]
    assert texts_in(*as_csv(rows)) == originals


@pytest.mark.parametrize("kind", ["classification", "text"])
def test_another_corpus_keeps_its_apostrophes(kind):
    rows = [["language", "text", "label"], ["tir", "'@user ሰላም", "a"], ["hau", "'yan Najeriya", "b"]]
    assert texts_in(*as_csv(rows), kind) == ["'@user ሰላም", "'yan Najeriya"]
