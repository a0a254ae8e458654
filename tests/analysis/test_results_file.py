import csv
import io
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from budgetxfer.analysis.results import Results
from budgetxfer.analysis.results_file import read_results, write_results
from budgetxfer.errors import InputError
from budgetxfer.files.safe_csv import unescape, write_csv
from budgetxfer.pipeline.stages.report import report_from_file
from tests.analysis import made_up
from tests.command_line import budgetxfer

HEADER = "task,model,target,budget,strategy,seed,f1,examples\n"
TABLE = HEADER + "ner,m,hau,100,Random-5,1,0.5,100\nner,m,hau,100,Top-5-Proportional,1,0.625,90\n"


@given(st.text(alphabet="'=+-@ \t\r\n\",aẹ"))
def test_csv_text_is_never_a_formula_and_comes_back(text):
    _, (written, number) = csv.reader(io.StringIO(write_csv("ab", [[text, -1.5]]).decode("utf-8-sig"), newline=""))
    assert not written.lstrip().startswith(tuple("=+-@"))
    assert (unescape(written), number) == (text, "-1.5")


def test_our_own_file_reads_back_whole():
    names = ["=1+1", "'=x", "a_b&c", "Yorùbá"]
    first, second, *rest = made_up.results(strategies=names, targets=["-x", "NA"]).cells
    cells = [
        replace(first, f1=None, missing_because="=out of memory", training="ab12"),
        replace(second, f1=1e-05, words=7, allocation={"ẹ": 2, "a": 1}, collapsed=True, guessing=0.125, majority=0.0),
        *rest,
    ]
    results = Results(cells, dict.fromkeys(names, "random-k"), "a_b&c")
    assert read_results(write_results(results), "results.csv") == results


def test_the_baseline_is_found_under_the_papers_name_or_chosen():
    assert read_results(TABLE.encode(), "r.csv").baseline == "Top-5-Proportional"
    assert read_results(TABLE.encode(), "r.csv", "Random-5").baseline == "Random-5"
    with pytest.raises(InputError, match="Did you mean 'Random-5'"):
        read_results(TABLE.encode(), "r.csv", "random")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("ner,m,hau,100,Random-5,1,0.4,100", "repeats .* line 2"),
        ("ner,m,hau,100,Random-5,2,64.3,100", "between 0 and 1"),
        ("ner,m,hau,100,Random-5,2,-0.1,100", "between 0 and 1"),
        ("ner,m,hau,100,Random-5,2,inf,100", "not a number"),
        ("ner,m,hau,0,Random-5,2,0.4,0", "budget is 0"),
        ("ner,m,hau,100,Random-5,2,0.4,101", "examples is 101"),
        ("ner,m,hau,100,Random-5,2.5,0.4,100", "whole number"),
        ("ner,m,hau,100,Random-5,,0.4,100", "seed is missing"),
        ("NER,m,hau,100,Random-5,2,0.4,100", "Spell it one way"),
        ("ner,m,,100,Random-5,2,0.4,100", "target needs a name"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(row, message):
    with pytest.raises(InputError, match=f"r.csv, line 4: .*{message}"):
        read_results(f"{TABLE}{row}\n".encode(), "r.csv")


def test_a_grid_past_the_limit_is_refused():
    rows = "".join(f"ner,m,t{n},100,s{n},{n},0.5,100\n" for n in range(50))
    with pytest.raises(InputError, match="125,000 cells"):
        read_results((HEADER + rows).encode(), "r.csv")


def test_a_report_replaces_only_its_own_files(tmp_path):
    table, notes = tmp_path / "results.csv", tmp_path / "tables" / "notes.csv"
    notes.parent.mkdir()
    notes.write_text("mine")
    table.write_text(TABLE)
    budgetxfer("report", "--results", str(table), "--to", str(tmp_path))
    table.write_text(edited := TABLE.replace("ner", "pos"))
    report_from_file(table, tmp_path)
    assert (table.read_text(), notes.read_text()) == (edited, "mine")
    assert [path.name for path in tmp_path.glob("tables/f1-*.csv")] == ["f1-pos-m.csv"]


def test_a_users_file_of_the_same_name_stops_the_report(tmp_path):
    (tmp_path / "new.csv").write_text(TABLE)
    (tmp_path / "results.csv").write_text("last year's")
    with pytest.raises(InputError, match="would replace"):
        report_from_file(tmp_path / "new.csv", tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["new.csv", "results.csv"]
