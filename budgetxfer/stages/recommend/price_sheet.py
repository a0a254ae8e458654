"""Reads what annotation costs in each language."""

import logging
from collections.abc import Collection, Sequence
from decimal import Decimal
from itertools import islice

import regex

from budgetxfer.errors import InputError, unknown
from budgetxfer.selection.market import LARGEST_AMOUNT, Price
from budgetxfer.sheets import Row, read_sheet
from budgetxfer.sheets.files import error_at, excerpt, tidy
from budgetxfer.sheets.grids import grids
from budgetxfer.sheets.table import HEADER_WITHIN, body, find_columns

log = logging.getLogger(__name__)

COLUMNS = {
    "language": ("language", "lang", "code", "language code"),
    "price_per_sentence": ("price_per_sentence", "per sentence", "cost per sentence", "sentence price"),
    "price_per_word": ("price_per_word", "per word", "cost per word", "word price"),
    "setup_cost": ("setup_cost", "setup", "setup costs", "setup fee", "fixed cost"),
    "max_sentences": ("max_sentences", "cap sentences", "sentence cap", "maximum sentences"),
    "max_words": ("max_words", "cap words", "word cap", "maximum words"),
    "cap": ("cap", "max", "maximum", "limit"),
    "currency": ("currency", "currency code"),
}
_CAPS = ("max_sentences", "max_words", "cap")
_MONEY = ("price_per_sentence", "price_per_word", "setup_cost")
_SIGNS = {"$": "USD", "US$": "USD", "€": "EUR", "£": "GBP", "₦": "NGN", "₵": "GHS", "GH₵": "GHS", "₹": "INR"}
_UNIT = regex.compile(r"[(\[]([^(\[]*)[)\]]$")
_CURRENCY = regex.compile(r"[A-Z]{3}|[A-Z]{0,2}[\p{Sc}--¢]", regex.VERSION1)


def read_prices(data: bytes, name: str, languages: Collection[str]) -> dict[str, Price]:
    known = {language.casefold(): language for language in languages}
    prices = {}
    rows = read_sheet(data, name, COLUMNS, optional=COLUMNS.keys() - {"language"})
    if not rows:
        raise InputError(f"{name}: the sheet has no prices. Add a row for each language.")
    _check_header(data, name, rows)
    for row in rows:
        language = known.get(row["language"].casefold())
        if language is None:
            raise row.error(f"{unknown('language', row['language'], languages)} The target is named by --target.")
        if language in prices:
            raise row.error(f"'{language}' is priced twice. Keep one row.")
        prices[language] = _price(row)
    return prices


def _check_header(data: bytes, name: str, rows: Sequence[Row]) -> None:
    """A unit or a column that went unread would overspend, or pass a cap, unseen."""
    grid, line, cells = next(
        (grid, line, cells)
        for grid in grids(data, name)
        for line, cells in islice(grid.lines(), HEADER_WITHIN)
        if find_columns(cells, COLUMNS).keys() == rows[0].cells.keys()
    )
    titles, positions = list(map(tidy, cells)), find_columns(cells, COLUMNS)
    currencies = {row["currency"].upper() for row in rows}
    currencies |= {sign for row in rows for column in _MONEY for sign in regex.findall(r"\p{Sc}", row[column])}
    for column in (column for column in (*_MONEY, *_CAPS) if column in positions):
        title = titles[positions[column]]
        # In "cap (words)" the brackets hold a part of the column's name.
        if not (match := _UNIT.search(title)) or column in find_columns([title[:-1]], COLUMNS):
            continue
        if column in _CAPS or not _CURRENCY.fullmatch(unit := match[1].strip().upper()):
            fix = f"Give {column} in plain units, with no brackets but for a price's currency code, such as (USD)."
            raise error_at(name, line, f"the unit in {excerpt(title)} cannot be applied. {fix}")
        currencies.add(unit)
    if len(codes := sorted({_SIGNS.get(currency, currency) for currency in currencies if currency})) > 1:
        raise InputError(f"{name}: the sheet mixes {' and '.join(map(excerpt, codes))}. Convert it to one currency.")
    lines = body(grid, (line, cells), name)
    for position, title in enumerate(titles):
        if position not in positions.values() and any(regex.match(r"\W*\d", tidy(row[position])) for _, row in lines):
            fix = "If it is a cost or a cap, put it under setup_cost, max_sentences or max_words."
            log.warning("%s: the numbers in the column %s are ignored. %s", name, excerpt(title), fix)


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
