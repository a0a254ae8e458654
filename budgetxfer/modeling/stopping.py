"""Early stopping that acts only on a validation score that shows some learning."""

from collections.abc import Sequence

from budgetxfer.tasks import Kind, Scorer, units


def constant_score(kind: Kind, labels: Sequence[str], scorer: Scorer) -> float:
    """The best score of a model that gives everything one class, or finds no entity."""
    answers = {"O"} if kind == "ner" and labels else set(labels)
    constants = ([" ".join([answer] * len(units(kind, label))) for label in labels] for answer in answers)
    return max((scorer(labels, constant) for constant in constants), default=0.0)


def can_validate(kind: Kind, labels: Sequence[str], scorer: Scorer) -> bool:
    """Whether right answers would beat a constant one. That takes an entity, or two classes."""
    return scorer(labels, labels) > constant_score(kind, labels, scorer)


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
