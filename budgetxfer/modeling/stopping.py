"""Early stopping that acts only on a validation score that shows some learning."""

from collections.abc import Sequence

from budgetxfer.tasks import METRICS, Kind


def constant_score(kind: Kind, labels: Sequence[str]) -> float:
    """The best F1 of a model that gives everything one class, or finds no entity."""
    if kind == "ner":
        return 0.0
    return max((METRICS[kind].score(labels, [label] * len(labels)) for label in set(labels)), default=0.0)


def can_validate(kind: Kind, labels: Sequence[str]) -> bool:
    """Whether right answers would beat a constant one. That takes an entity, or two classes."""
    return METRICS[kind].score(labels, labels) > constant_score(kind, labels)


class EarlyStopping:
    """An epoch that scores no more than `floor` uses up no patience. Of epochs that tie, the last is the best."""

    def __init__(self, patience: int, floor: float) -> None:
        self.patience, self.floor = patience, floor
        self.best_epoch, self.best_score = 0, floor
        self.epochs_without_gain = 0

    def update(self, epoch: int, score: float | None) -> None:
        score = max(score or 0.0, self.floor)
        if score > self.best_score:
            self.epochs_without_gain = 0
        elif score > self.floor:
            self.epochs_without_gain += 1
        if score >= self.best_score:
            self.best_epoch, self.best_score = epoch, score

    @property
    def has_signal(self) -> bool:
        return self.best_score > self.floor

    @property
    def should_stop(self) -> bool:
        return self.epochs_without_gain >= self.patience
