"""How numbers and lists read, the same way everywhere. What cannot be computed is a dash."""

from collections.abc import Iterable

DASH = "–"


def number(value: float | None, spec: str = ".3f") -> str:
    return DASH if value is None else format(value, spec).replace("-", "−")


def signed(value: float | None, digits: int = 3) -> str:
    return number(value, f"+z.{digits}f")


def points(f1: float | None) -> str:
    """A difference in F1, in hundredths."""
    return DASH if f1 is None else number(f1 * 100, "z.1f")


def whole(value: float | None) -> str:
    return number(value, ",.0f")


def percent(share: float | None) -> str:
    return number(share, ".0%")


def interval(low: float | None, high: float | None) -> str:
    return DASH if low is None else f"[{signed(low)}, {signed(high)}]"


def p_value(p: float | None) -> str:
    return "<0.001" if p is not None and p < 0.001 else number(p)


def stars(p: float | None) -> str:
    return "" if p is None else "*" * sum(p < level for level in (0.05, 0.01, 0.001))


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"


def count(n: int, noun: str, plural: str = "") -> str:
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def series(names: Iterable[str], most: int = 6) -> str:
    """'a, b and c', cut short if there are many."""
    items = list(dict.fromkeys(names))
    if len(items) > most:
        items[most - 1 :] = [f"{len(items) - most + 1:,} others"]
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def short(name: str, most: int = 26) -> str:
    """Keeps both ends, since labels often differ only in their last characters."""
    return name if len(name) <= most else f"{name[: most // 2]}…{name[-(most // 2 - 1) :]}"
