import pytest

from budgetxfer.modeling.stopping import EarlyStopping, can_validate, constant_score
from budgetxfer.tasks import METRICS

NER, CLASSES = METRICS["ner"].score, METRICS["classification"].score


def outcome(scores, floor):
    """The last epoch that is trained, and the one that is kept."""
    stopping = EarlyStopping(patience=2, floor=floor)
    for epoch, score in enumerate(scores, 1):
        stopping.update(epoch, score)
        if stopping.should_stop:
            break
    return epoch, stopping.best_epoch


@pytest.mark.parametrize(
    ("scores", "floor", "expected"),
    [
        ([0.3, 0.6, 0.5, 0.4, 0.9], 0, (4, 2)),
        ([None, None, None, None], 0, (4, 4)),
        ([0, 0, 0, 0, 0], 0, (5, 5)),
        ([0, 0, 0, 0, 0.4, 0.7, 0.6], 0, (7, 6)),
        ([0.02, 0, 0, 0, 0.5], 0, (5, 5)),  # a lucky first epoch
        ([0.33, 0.17, 0.33, 0.33, 0.2], 0.33, (5, 5)),  # never better than one class for everything
        ([0.6, 0, 0, 0], 0, (4, 1)),
        ([0.5, 0.5, 0.5, 0.9], 0, (3, 3)),
    ],
)
def test_only_a_score_above_the_floor_stops_training_or_picks_the_epoch(scores, floor, expected):
    assert outcome(scores, floor) == expected


def test_the_floor_is_the_score_of_the_best_constant_answer():
    assert constant_score("classification", ["a", "a", "a", "b"], CLASSES) == pytest.approx(0.75 * 6 / 7)
    assert constant_score("ner", ["B-PER O"], NER) == 0


def test_validation_needs_an_entity_or_two_classes():
    assert can_validate("ner", ["O O", "B-LOC O"], NER) and can_validate("classification", ["a", "b"], CLASSES)
    assert not can_validate("ner", ["O O", "O"], NER)
    assert not can_validate("classification", ["a", "a"], CLASSES)
    assert not can_validate("classification", [], CLASSES)
