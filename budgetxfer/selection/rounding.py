"""Whole counts from weights."""

from collections.abc import Mapping
from fractions import Fraction


def apportion(budget: int, weights: Mapping[str, float], available: Mapping[str, int]) -> dict[str, int]:
    """Share `budget` by weight. What a source cannot supply is shared again among the others, until nothing moves."""
    full: dict[str, int] = {}
    while True:
        others = {source: weight for source, weight in weights.items() if source not in full}
        quotas = _quotas(budget - sum(full.values()), others)
        capped = {source: available[source] for source, quota in quotas.items() if quota > available[source]}
        if not capped:
            counts = full | _largest_remainder(quotas)
            return {source: counts[source] for source in weights}
        full |= capped


def _quotas(total: int, weights: Mapping[str, float]) -> dict[str, Fraction]:
    """Exact shares. A weight at or below zero gets nothing, unless all are, and then they share equally."""
    parts = {source: Fraction(max(weight, 0)) for source, weight in weights.items()}
    whole = sum(parts.values())
    return {source: total * part / whole if whole else Fraction(total, len(parts)) for source, part in parts.items()}


def _largest_remainder(quotas: Mapping[str, Fraction]) -> dict[str, int]:
    spare = int(sum(quota % 1 for quota in quotas.values()))
    rounded_up = sorted(quotas, key=lambda source: (-(quotas[source] % 1), source))[:spare]
    return {source: int(quota) + (source in rounded_up) for source, quota in quotas.items()}
