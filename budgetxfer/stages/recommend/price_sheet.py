"""Reads what annotation costs in each language."""

import logging
from collections.abc import Collection
from decimal import Decimal

from budgetxfer.errors import InputError, unknown
from budgetxfer.selection.market import LARGEST_AMOUNT, Price
from budgetxfer.sheets import Row, read_sheet

log = logging.getLogger(__name__)

COLUMNS = {
    "language": ("language", "lang", "code", "language code"),
    "price_per_sentence": ("price_per_sentence", "per sentence", "cost per sentence", "sentence price"),
    "price_per_word": ("price_per_word", "per word", "cost per word", "word price"),
    "setup_cost": ("setup_cost", "setup", "setup costs", "setup fee", "fixed cost"),
    "max_sentences": ("max_sentences", "cap sentences", "sentence cap", "maximum sentences"),
    "max_words": ("max_words", "cap words", "word cap", "maximum words"),
    "cap": ("cap", "max", "maximum", "limit"),
}
_CAPS = ("max_sentences", "max_words", "cap")


def read_prices(data: bytes, name: str, languages: Collection[str]) -> dict[str, Price]:
    known = {language.casefold(): language for language in languages}
    prices = {}
    rows = read_sheet(data, name, COLUMNS, optional=COLUMNS.keys() - {"language"})
    if not rows:
        raise InputError(f"{name}: the sheet has no prices. Add a row for each language.")
    # A misspelt header would otherwise overspend, or pass a cap, unseen.
    for columns in ("setup_cost",), _CAPS:
        if rows[0].cells.keys().isdisjoint(columns):
            log.warning("%s has no %s column, so the plan assumes none", name, columns[0])
    for row in rows:
        language = known.get(row["language"].casefold())
        if language is None:
            raise row.error(f"{unknown('language', row['language'], languages)} The target is named by --target.")
        if language in prices:
            raise row.error(f"'{language}' is priced twice. Keep one row.")
        prices[language] = _price(row)
    return prices


def _price(row: Row) -> Price:
    per_sentence, per_word = _amount(row, "price_per_sentence"), _amount(row, "price_per_word")
    if (per_sentence and per_word) or not (row["price_per_sentence"] or row["price_per_word"]):
        raise row.error("give either a price_per_sentence or a price_per_word. Write 0 for text that has labels.")
    caps = [column for column in _CAPS if row[column]]
    if len(caps) > 1:
        raise row.error(f"both {caps[0]} and {caps[1]} are given. Keep one.")
    if caps == ["cap"] and per_word:
        raise row.error("this cap could be in sentences or in words. Head the column max_sentences or max_words.")
    cap = _amount(row, caps[0]) if caps else None
    if cap and cap % 1:
        raise row.error(f"{caps[0]} must be a whole number, not {row[caps[0]]}.")
    return Price(
        per_sentence, per_word, _amount(row, "setup_cost"), None if cap is None else int(cap), "max_words" in caps
    )


def _amount(row: Row, column: str) -> Decimal:
    amount = row.number(column) if row[column] else 0
    if not 0 <= amount <= LARGEST_AMOUNT:
        raise row.error(f"{column} must be between 0 and {LARGEST_AMOUNT:,}, not {row[column]}.")
    return Decimal(f"{amount:.15g}")
