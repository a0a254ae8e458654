"""How sure a score on a small test sample is, and what more labels should add to it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtrit

from budgetxfer.tasks import METRICS, Kind, Tally

DRAWS = 1000
FEWEST_POINTS = 3  # of a learning curve
# The error falls as words ** -slope. On the tuning targets the slope was near this, for NER and for sentiment.
USUAL_SLOPE, SLOPE_SPREAD = 0.10, 0.04
_Z = 1.96


class Estimate(NamedTuple):
    """A value and its 95% range."""

    value: float
    low: float
    high: float


class Bootstrap:
    """One model's F1 on many resamples of the test sentences. Test sets of one size get the same resamples."""

    def __init__(self, kind: Kind, gold: Sequence[str], predicted: Sequence[str]) -> None:
        self.metric = METRICS[kind]
        self.tallies = self.metric.tally(gold, predicted)
        columns = {label: column for column, label in enumerate(self.tallies)}
        # Two more sentences, one right and one wrong, keep a sample that is all right or all wrong from looking sure.
        counts = np.zeros((len(gold) + 2, max(1, len(columns)), 3))
        counts[-2], counts[-1] = (1, 1, 1), (0, 1, 1)
        for row, (truth, guess) in enumerate(zip(gold, predicted, strict=True)):
            for label, tally in self.metric.tally([truth], [guess]).items():
                counts[row, columns[label]] = tally
        size, rng = len(counts), np.random.default_rng(0)
        weights = (np.bincount(rng.integers(size, size=size), minlength=size) for _ in range(DRAWS))
        self._totals = np.array([np.tensordot(times, counts, 1) for times in weights])
        self.draws = np.array([self.metric.average([Tally(*row) for row in total]) for total in self._totals.tolist()])
        # Plain percentiles are too narrow for a small sample, so they are widened as a t interval is.
        self._tail = float(ndtr(math.sqrt(size / (size - 1)) * stdtrit(size - 1, 0.025)))

    @property
    def f1(self) -> Estimate:
        return self._estimate(self.metric.average(list(self.tallies.values())), self.draws)

    def by_label(self) -> dict[str, Estimate]:
        return {
            label: self._estimate(tally.f1, np.array([Tally(*row).f1 for row in self._totals[:, column].tolist()]))
            for column, (label, tally) in enumerate(self.tallies.items())
        }

    def _estimate(self, value: float, draws: np.ndarray) -> Estimate:
        low, high = np.quantile(draws, [self._tail, 1 - self._tail]).tolist()
        return Estimate(value, min(low, value), max(high, value))


def forecast(words: Sequence[int], scores: Sequence[Bootstrap], more_words: float) -> Estimate | None:
    """The F1 that the last model would gain from `more_words`. None with too short a learning curve.

    A few noisy points say little, so their slope is averaged with the usual one, each weighted by its precision.
    """
    if len(words) < FEWEST_POINTS or words[-1] < 2 * words[0]:
        return None
    errors = np.log(np.maximum(1 - np.array([score.draws for score in scores]), 0.01))
    slopes = -np.polyfit(np.log(words), errors, 1)[0]
    own, usual = 1 / max(slopes.var(), 1e-6), SLOPE_SPREAD**-2
    slope = (own * slopes.mean() + usual * USUAL_SLOPE) / (own + usual)
    # The curve may also bend, which no number of test sentences would show.
    spread = math.sqrt(1 / (own + usual) + (SLOPE_SPREAD / 2) ** 2)
    error, growth = 1 - scores[-1].f1.value, 1 + more_words / words[-1]
    return Estimate(*(error * (1 - growth ** -max(0, slope + z * spread)) for z in (0, -_Z, _Z)))
