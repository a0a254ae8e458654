"""Budgets, and what annotation costs in each language."""

import math
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from budgetxfer.errors import InputError

LARGEST_AMOUNT = 10**9
# Money is counted in whole millionths. Up to the largest amount a float holds those exactly, so no sum is rounded.
_MILLIONTHS = 10**6

Unit = Literal["sentences", "words", "money"]


@dataclass(frozen=True)
class Budget:
    amount: Decimal
    unit: Unit

    def __post_init__(self) -> None:
        if not (self.amount.is_finite() and 0 < self.amount <= LARGEST_AMOUNT):
            raise InputError(f"The budget must be above 0 and at most {LARGEST_AMOUNT:,}, not {self.amount}.")

    @property
    def limit(self) -> int:
        """The amount, in the unit of the candidates' costs."""
        return math.floor(self.amount * _MILLIONTHS if self.unit == "money" else self.amount)


@dataclass(frozen=True)
class Price:
    per_sentence: Decimal = Decimal(0)
    per_word: Decimal = Decimal(0)
    setup: Decimal = Decimal(0)
    cap: int | None = None
    caps_words: bool = False  # rather than sentences

    @property
    def is_free(self) -> bool:
        """Whether the sentences are labelled already."""
        return not (self.per_sentence or self.per_word)

    def of(self, sentences: int, words: int) -> Decimal:
        return self.per_sentence * sentences + self.per_word * words

    def charges(self, unit: Unit) -> tuple[int, ...]:
        """What a sentence, a word and the set-up take out of a budget in this unit."""
        if unit == "money":
            return tuple(math.ceil(amount * _MILLIONTHS) for amount in (self.per_sentence, self.per_word, self.setup))
        if self.is_free:
            return (0, 0, 0)
        return (1, 0, 0) if unit == "sentences" else (0, 1, 0)


UNPRICED = Price(per_sentence=Decimal(1))  # counts against a budget in sentences or words
