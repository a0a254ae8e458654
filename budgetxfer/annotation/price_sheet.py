"""Reads what annotation costs in each language."""

from collections.abc import Collection, Sequence
from decimal import Decimal
from difflib import get_close_matches
from itertools import zip_longest

import regex

from budgetxfer.errors import InputError, unknown
from budgetxfer.files.grids import grids
from budgetxfer.files.table import Header, Row, body, choose_header, find_columns, first_rows, rows_under
from budgetxfer.files.text import error_at, excerpt, tidy
from budgetxfer.selection.prices import LARGEST_AMOUNT, Price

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
_AMOUNT = regex.compile(
    r"(?:[A-Z]{3}|[A-Z]{0,2}\p{Sc}|[KTU]?[Ss]hs?|[NR])?\s*(?:\d[\d\s.,'’]*|[.,]\d+)"
    r"(?:[A-Z]{3,4}|\p{Sc}|[kK%]|/=|sentences|words)?"
)
_DATE = regex.compile(r"\d\d?\.\d\d?\.\d\d(?:\d\d)?")
_NOT_AMOUNTS = regex.compile(
    r"#|no\.?|nr|s/?n|row|index|(?:.*[\W_])?(?:id|year|date|phone|tel|notes?|remarks?|comments?)"
)


def read_prices(data: bytes, name: str, languages: Collection[str]) -> dict[str, Price]:
    known = {language.casefold(): language for language in languages}
    prices = {}
    header = choose_header(first_rows(grids(data, name), COLUMNS), name, COLUMNS, COLUMNS.keys() - {"language"})
    rows = rows_under(header, name)
    if not rows:
        raise InputError(f"{name}: the sheet has no prices. Add a row for each language.")
    _check_units(header, name, rows)
    _refuse_unknown_amounts(header, name)
    for row in rows:
        language = known.get(row["language"].casefold())
        if language is None:
            raise row.error(f"{unknown('language', row['language'], languages)} The target is named by --target.")
        if language in prices:
            raise row.error(f"'{language}' is priced twice. Keep one row.")
        prices[language] = _price(row)
    return prices


def _check_units(header: Header, name: str, rows: Sequence[Row]) -> None:
    """A unit that went unread would make the plan overspend, or pass a cap."""
    line, titles, positions = header.line, list(map(tidy, header.cells)), header.positions
    currencies = {row["currency"].upper() for row in rows}
    currencies |= {sign for row in rows for column in _MONEY for sign in regex.findall(r"\p{Sc}", row[column])}
    for column in (column for column in (*_MONEY, *_CAPS) if column in positions):
        title = titles[positions[column]]
        # In "cap (words)" the brackets hold a part of the column's name.
        if not (match := _UNIT.search(title)) or column in find_columns([title[:-1]], COLUMNS):
            continue
        if column in _CAPS or not _CURRENCY.fullmatch(unit := match[1].strip().upper()):
            fix = (
                f"Convert the {column} values and remove the unit. Only a currency, such as (USD), may be in brackets."
            )
            raise error_at(name, line, f"the unit in {excerpt(title)} cannot be applied. {fix}")
        currencies.add(unit)
    if len(codes := sorted({_SIGNS.get(currency, currency) for currency in currencies if currency})) > 1:
        raise InputError(f"{name}: the sheet mixes {' and '.join(map(excerpt, codes))}. Convert it to one currency.")


def _refuse_unknown_amounts(header: Header, name: str) -> None:
    """A column that we do not know may be a cost or a cap, which the plan would then ignore."""
    rows = [cells for _, cells in body(header.grid, (header.line, header.cells), name)]
    names = {title: column for column in (*_MONEY, *_CAPS[:2]) for title in COLUMNS[column]}
    for position, column in enumerate(zip_longest(header.cells, *rows)):
        title, *cells = map(tidy, column)
        if position in header.positions.values() or not _holds_amounts(title, cells):
            continue
        nearest = get_close_matches(title.casefold(), names, n=1, cutoff=0.5)
        hint = f"Did you mean '{names[nearest[0]]}'?" if nearest else f"It knows {', '.join(_MONEY + _CAPS[:2])}."
        problem = f"the column {excerpt(title)} holds amounts, but the plan does not know this column."
        fix = "If it is neither a cost nor a cap, delete it or head it 'notes'."
        raise error_at(name, header.line, f"{problem} {hint} {fix}")


def _holds_amounts(title: str, cells: Sequence[str]) -> bool:
    numbers_the_rows = any(list(cells) == [str(at + first) for at in range(len(cells))] for first in (0, 1))
    if _NOT_AMOUNTS.fullmatch(title.casefold()) or (numbers_the_rows and title in ("", "Unnamed: 0")):
        return False
    if regex.search(r"cost|price|fee|set.?up|max|cap|limit", title.casefold()):
        return any(regex.search(r"\d", cell) for cell in cells)
    return any(_AMOUNT.fullmatch(cell) and not _DATE.fullmatch(cell) for cell in cells)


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
    is_rate = column in ("price_per_sentence", "price_per_word")  # only a rate is ever given to three decimals
    amount = row.number(column, may_be_thousands=not is_rate) if row[column] else 0
    if not 0 <= amount <= LARGEST_AMOUNT:
        raise row.error(f"{column} must be between 0 and {LARGEST_AMOUNT:,}, not {row[column]}.")
    return Decimal(f"{amount:.15g}")
