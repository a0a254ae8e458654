"""results.csv, written and read back."""

import json

from budgetxfer.analysis.results import CELL, Results
from budgetxfer.safe_csv import write_csv

LEADING = (*CELL, "f1", "examples")
# Named so that a column in somebody else's table is unlikely to be taken for one of ours.
EXTRA = (
    *("words", "strategy_kind", "is_baseline", "has_collapsed", "guessing_f1", "majority_f1"),
    *("allocation_json", "training_key", "missing_because"),
)


def write_results(results: Results) -> bytes:
    rows = (
        (
            *(*cell.place, cell.f1, cell.examples),
            *(cell.words, results.kinds[cell.strategy], int(cell.strategy == results.baseline), int(cell.collapsed)),
            *(cell.guessing, cell.majority),
            json.dumps(cell.allocation, ensure_ascii=False) if cell.allocation else "",
            *(cell.training, " ".join(cell.missing_because.split())),
        )
        for cell in results.cells
    )
    return write_csv((*LEADING, *EXTRA), rows)
