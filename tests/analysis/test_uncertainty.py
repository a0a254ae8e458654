import random

import pytest

from budgetxfer.analysis.uncertainty import Bootstrap, forecast
from budgetxfer.tasks import METRICS


def classified(count, accuracy, seed):
    rng = random.Random(seed)
    gold = rng.choices("abc", [5, 3, 1], k=count)
    return gold, [label if rng.random() < accuracy else rng.choice("abc".replace(label, "")) for label in gold]


@pytest.mark.parametrize("accuracy", [0.5, 0.95])
def test_the_interval_of_a_small_sample_holds_the_true_f1(accuracy):
    truth = METRICS["classification"].score(*classified(50_000, accuracy, "all"))
    estimates = [Bootstrap("classification", *classified(15, accuracy, seed)).f1 for seed in range(60)]
    assert sum(low <= truth <= high for _, low, high in estimates) >= 54


def test_the_interval_narrows_with_the_root_of_the_sample():
    _, low, high = Bootstrap("classification", *classified(2500, 0.8, 0)).f1
    assert high - low == pytest.approx(2 * 1.96 * (0.8 * 0.2 / 2500) ** 0.5, rel=0.15)


def curve(accuracies):
    gold, rng = classified(3000, 1, 0)[0], random.Random(1)
    luck = [rng.random() for _ in gold]
    answers = (
        [label if draw < accuracy else "abc"["cab".index(label)] for label, draw in zip(gold, luck, strict=True)]
        for accuracy in accuracies
    )
    return [Bootstrap("classification", gold, predicted) for predicted in answers]


def test_the_forecast_follows_a_clear_curve_and_needs_three_points():
    words = [1000, 2000, 4000]
    rising, flat = curve([0.5, 0.6, 0.68]), curve([0.68] * 3)
    assert forecast(words, rising, 4000).value == pytest.approx(0.32 * 0.2, abs=0.01)
    assert forecast(words, flat, 4000).value == pytest.approx(0, abs=0.002)
    assert forecast(words[:2], rising[:2], 4000) is None and forecast([1000, 1100, 1200], rising, 4000) is None
