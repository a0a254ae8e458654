import csv
import io

import openpyxl
import pytest

from budgetxfer.errors import InputError
from budgetxfer.files import text as files
from budgetxfer.files.matrix import read_matrix
from budgetxfer.files.table import read_table

COLUMNS = {"language": ["language"], "price": ["price", "cost"]}
MATRIX = {"hau": {"yor": 0.25, "ibo": -0.5}, "yor": {"hau": 0.125, "ibo": 0.0004}}


def prices(text):
    return [row.number("price") for row in read_table(text.encode(), "prices.csv", COLUMNS)]


def workbook(*sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "language,price\nhau,0.15\nyor,1250\n",
        "Rates, 2026\n\nLanguage;Cost (USD)\nhau;0,15\n;\nyor;1.250",
        'language,price\nhau,$0.15\nyor,"$1,250"\n',
        "language\tprice\t\nhau\t15%\t\nyor\t1\u00a0250\n",
        "sep=;\r\nprice;language\r\n1,5e-1;hau\r\nprice;language\r\n1'250,00;yor\r\n",
    ],
)
def test_numbers_are_read_in_the_tables_own_notation(text):
    assert prices(text) == pytest.approx([0.15, 1250])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("language;price\nhau;1,250\n", "line 2: price: '1,250' could mean 1.25 or 1250"),
        ("language;price\nhau;1.250\n", "line 2: price: '1.250' could mean"),
        ("language,price\nhau,25.000\nyor,150\n", "'25.000' could mean 25 or 25000. Write it as 25 or as 25000"),
        ("language,price\nhau,0,15\nyor,2\n", "line 2: this row has 3 cells and the header has 2"),
        ("language,price\nhau,$1\nyor,€2\n", "mixes"),
        ("language,price\nhau,inf\n", "'inf' is not a number"),
        ("language,price\n\nhau,\n", "line 3: price: the number is missing"),
        ("language,price,Price\nhau,1,2\n", "two columns are headed"),
        ("language,amount\nhau,1\n", "found no price column among 'language', 'amount'"),
    ],
)
def test_a_doubtful_table_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        prices(text)


def test_a_workbook_is_searched_for_the_sheet_with_the_table():
    table = [["Rates"], [], ["Language", "Price"], ["hau", 1.234], ["yor", "0,5"]]
    rows = read_table(workbook([["Read me"]], table), "prices.xlsx", COLUMNS)
    assert [(row.line, row.number("price")) for row in rows] == [(4, 1.234), (5, 0.5)]
    with pytest.raises(InputError, match="both hold such a table"):
        read_table(workbook(table, table), "prices.xlsx", COLUMNS)
    with pytest.raises(InputError, match="not a readable xlsx"):
        read_table(workbook(table)[:900], "prices.xlsx", COLUMNS)


@pytest.mark.parametrize(
    "data",
    [
        b",hau,yor\nhau,,0.125\nyor,0.25,\nibo,-0.5,4e-4\n",
        b"Similarity, ours\n\nsource;HAU;YOR;Remarks\nhau;-;0,125;new\nyor;0,25;NA;\nibo;-0,5;0,0004;\n",
        workbook(
            [[None, None, "hau", "yor"], [None, "hau", None, 0.125], [None, "yor", 0.25], [None, "ibo", -0.5, 4e-4]]
        ),
    ],
    ids=["plain", "semicolons", "workbook"],
)
def test_a_matrix_has_sources_down_and_targets_across(data):
    assert read_matrix(data, "ours.csv") == MATRIX


def test_the_csv_module_cannot_read_quoted_cells_beside_bare_quotes():
    text = 'language\tprice\n"ya ce ""to"""\t1\n"Wai haka\t2\nlafiya\t3\n'
    expected = ['ya ce "to"', '"Wai haka', "lafiya"]
    assert [row["language"] for row in read_table(text.encode(), "a.tsv", COLUMNS)] == expected

    def by_csv(**dialect):
        return [row["language"] for row in csv.DictReader(io.StringIO(text), delimiter="\t", **dialect)]

    assert by_csv() == [expected[0], "Wai haka\t2\nlafiya\t3\n"]
    assert by_csv(quoting=csv.QUOTE_NONE) == ['"ya ce ""to"""', *expected[1:]]
    with pytest.raises(csv.Error):
        by_csv(strict=True)


def test_limits_are_refused_before_parsing(monkeypatch):
    with pytest.raises(InputError, match="line 2: a line may hold at most 100,000"):
        prices("language,price\n" + "x" * 100_001)
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 10)
    with pytest.raises(InputError, match="a file may hold at most"):
        prices("language,price\nhau,1\n")
