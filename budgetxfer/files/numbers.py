"""Numbers as people type them, in either decimal convention."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

from budgetxfer.files.text import excerpt, tidy

_CURRENCY = re.compile(r"[$€£¥₦₵₹]")
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[\s'’](?=\d{3}(?!\d))")
_SHAPES = {
    point: re.compile(rf"[+-]?(?:[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+|\d*)(?:[{point}]\d*)?(?:[eE][+-]?\d+)?")
    for point, group in (".,", ",.")
}


@dataclass(frozen=True)
class Notation:
    """How one table writes its numbers. Its clear cells settle the ones like 1,250 that could be read two ways."""

    points: frozenset[str]
    currencies: frozenset[str]

    @classmethod
    def of(cls, cells: Iterable[object]) -> Notation:
        texts = {cell for cell in cells if isinstance(cell, str)}
        readings = {text: found for text in texts if (found := _readings(text))}
        points = {point for found in readings.values() if len(found) == 1 for point in found}
        currencies = {sign for text in readings for sign in _CURRENCY.findall(text)}
        return cls(frozenset(points), frozenset(currencies))

    def read(self, cell: object, *, may_be_thousands: bool = False) -> float:
        """Raises ValueError with the cause and the fix.

        With `may_be_thousands`, 25.000 is never 25: people group a large sum with dots even beside a price of 1.20.
        """
        if isinstance(cell, int | float) and not isinstance(cell, bool):
            return float(cell)
        text = tidy(cell)
        readings = _readings(text)
        if not readings:
            raise ValueError(f"{excerpt(text)} is not a number." if text else "the number is missing. Fill it in.")
        if len(self.currencies) > 1 and _CURRENCY.search(text):
            raise ValueError(f"the table mixes {' and '.join(sorted(self.currencies))}. Use one currency.")
        if len(set(readings.values())) == 1:
            return next(iter(readings.values()))
        small, large = sorted(readings.values(), key=abs)
        if len(self.points) == 1:
            value = readings[min(self.points)]
            if value == large or not may_be_thousands:
                return value
        clear = f"{small:g}" if round(small, 2) == small else f"{small:.4f}"
        raise ValueError(f"{excerpt(text)} could mean {small:g} or {large:g}. Write it as {clear} or as {large:g}.")


def _readings(text: str) -> dict[str, float]:
    """The value under each decimal mark that could have written it."""
    bare = _SPACED_THOUSANDS.sub("", _CURRENCY.sub("", text).replace("−", "-").strip())
    digits = bare.removesuffix("%").rstrip()
    values = {}
    for point, shape in _SHAPES.items():
        if shape.fullmatch(digits) and re.match(r"[+-]?[.,]?\d", digits):
            value = float(digits.replace("," if point == "." else ".", "").replace(",", "."))
            values[point] = value / 100 if bare.endswith("%") else value
    return {point: value for point, value in values.items() if math.isfinite(value)}


def is_number(text: str) -> bool:
    return bool(_readings(text))
