"""CSV, TSV and xlsx tables, as people save them."""

from budgetxfer.sheets.matrix import read_matrix
from budgetxfer.sheets.table import Row, read_sheet

__all__ = ["Row", "read_matrix", "read_sheet"]
