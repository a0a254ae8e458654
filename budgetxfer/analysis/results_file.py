"""results.csv, written and read back."""

import json
import re
from collections.abc import Mapping, Sequence

from pydantic import PositiveInt, TypeAdapter, ValidationError

from budgetxfer.analysis.results import CELL, Result, Results
from budgetxfer.errors import InputError, unknown
from budgetxfer.files.safe_csv import unescape, write_csv
from budgetxfer.files.table import Row, read_table
from budgetxfer.study.schema import MAX_CELLS
from budgetxfer.study.strategies import DEFAULT_BASELINE

LEADING = (*CELL, "f1", "examples")
# Named so that a column in somebody else's table is unlikely to be taken for one of ours.
EXTRA = (
    *("words", "strategy_kind", "is_baseline", "has_collapsed", "guessing_f1", "majority_f1"),
    *("allocation_json", "training_key", "missing_because", "budget_unit", "entity_count"),
)
_BLANKS = {"", "na", "n/a", "#n/a", "nan", "-", "–", "—"}
_UNITS = ("sentences", "words")
_NAME = re.compile(r"[^\x00-\x1f\x7f-\x9f]{1,80}")
_ALLOCATION = TypeAdapter(dict[str, PositiveInt])


def write_results(results: Results) -> bytes:
    rows = (
        (
            *(*cell.place, cell.f1, cell.examples),
            *(cell.words, results.kinds[cell.strategy], int(cell.strategy == results.baseline), int(cell.collapsed)),
            *(cell.guessing, cell.majority),
            json.dumps(cell.allocation, ensure_ascii=False) if cell.allocation else "",
            *(cell.training, " ".join(cell.missing_because.split()), cell.unit, cell.entities),
        )
        for cell in results.cells
    )
    return write_csv((*LEADING, *EXTRA), rows)


def read_results(data: bytes, name: str, baseline: str | None = None) -> Results:
    """Only the leading columns are needed. A blank F1 is a missing cell."""
    rows = read_table(data, name, {column: [column] for column in (*LEADING, *EXTRA)}, EXTRA)
    if not rows:
        raise InputError(f"{name}: there is no row under the header. Add a row for each cell.")
    _check_spelling(rows)
    lines: dict[tuple, int] = {}
    kinds: dict[str, str] = {}
    cells, marked = [], None
    for row in rows:
        cell = _cell(row)
        if cell.place in lines:
            raise row.error(f"this repeats the {', '.join(CELL)} of line {lines[cell.place]}. Keep one of the two.")
        lines[cell.place] = row.line
        kinds.setdefault(cell.strategy, row["strategy_kind"] or _kind(cell.strategy))
        marked = marked or (cell.strategy if _whole(row, "is_baseline", 0, 1) else None)
        cells.append(cell)
    results = Results(cells, kinds, _baseline(kinds, baseline or marked))
    if results.size > MAX_CELLS:
        raise InputError(
            f"{name}: the rows span {results.size:,} cells and the limit is {MAX_CELLS:,}. Split the file."
        )
    return results


def _check_spelling(rows: Sequence[Row]) -> None:
    """In a table that somebody typed, NER and ner are a slip that would silently split one task in two."""
    for column in ("task", "model", "target", "strategy"):
        first: dict[str, Row] = {}
        for row in rows:
            other = first.setdefault(row[column].casefold(), row)
            if other[column] != row[column] and not row["training_key"]:
                spellings = f"'{_name(row, column)}' is '{other[column]}' on line {other.line}"
                raise row.error(f"the {column} {spellings}. Spell it one way.")


def _cell(row: Row) -> Result:
    budget, seed = _whole(row, "budget", 1, 10**9), _whole(row, "seed", 0, 2**32)
    if budget is None or seed is None:
        raise row.error(f"the {'budget' if budget is None else 'seed'} is missing. Fill it in.")
    f1, unit = _f1(row, "f1"), row["budget_unit"].lower() or "sentences"
    if unit not in _UNITS:
        raise row.error(unknown("budget_unit", unit, _UNITS))
    return Result(
        *(_name(row, "task"), _name(row, "model"), _name(row, "target"), budget, _name(row, "strategy"), seed),
        f1=f1,
        examples=_whole(row, "examples", 0, budget),
        words=_whole(row, "words", 0, 10**12),
        allocation=_allocation(row),
        training=row["training_key"],
        collapsed=bool(_whole(row, "has_collapsed", 0, 1)),
        guessing=_f1(row, "guessing_f1"),
        majority=_f1(row, "majority_f1"),
        missing_because="" if f1 is not None else unescape(row["missing_because"]) or "its F1 is blank",
        unit=unit,
        entities=_whole(row, "entity_count", 0, 10**12),
    )


def _name(row: Row, column: str) -> str:
    name = unescape(row[column])
    if not _NAME.fullmatch(name):
        raise row.error(f"the {column} needs a name of 1 to 80 characters, on one line.")
    return name


def _f1(row: Row, column: str) -> float | None:
    if row[column].lower() in _BLANKS:
        return None
    if not 0 <= (f1 := row.number(column)) <= 1:
        raise row.error(f"{column} is {row[column]}, and must lie between 0 and 1. Write 64.3% as 0.643.")
    return f1


def _whole(row: Row, column: str, least: int, most: int) -> int | None:
    if row[column].lower() in _BLANKS:
        return None
    if not (value := row.number(column)).is_integer() or not least <= value <= most:
        raise row.error(f"{column} is {row[column]}, and must be a whole number from {least} to {most}.")
    return int(value)


def _allocation(row: Row) -> Mapping[str, int]:
    try:
        return _ALLOCATION.validate_json(row["allocation_json"] or "{}")
    except ValidationError:
        raise row.error('allocation_json must look like {"swa": 300, "kin": 200}. Correct it or clear it.') from None


def _kind(label: str) -> str:
    """The paper writes top-k-proportional as Top-5-Proportional."""
    return "-".join("k" if word.isdigit() else word for word in re.findall(r"[a-z]+|\d+", label.lower()))


def _baseline(kinds: Mapping[str, str], wanted: str | None) -> str:
    if wanted is None:
        return next((label for label, kind in kinds.items() if kind == DEFAULT_BASELINE), next(iter(kinds)))
    if wanted not in kinds:
        raise InputError(unknown("baseline", wanted, kinds))
    return wanted
