"""The sentences on offer, and what each takes out of a budget."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

import numpy as np

from budgetxfer.errors import InputError
from budgetxfer.selection.sampling import in_turns, shuffled

LARGEST_AMOUNT = 10**9
# Amounts are whole millionths. Up to the largest amount a float holds those exactly, so no sum is ever rounded.
_MILLIONTHS = 10**6

Unit = Literal["sentences", "words", "money"]


@dataclass(frozen=True)
class Budget:
    amount: Decimal
    unit: Unit

    def __post_init__(self) -> None:
        if not (self.amount.is_finite() and 0 < self.amount <= LARGEST_AMOUNT):
            raise InputError(f"The budget must be above 0 and at most {LARGEST_AMOUNT:,}, not {self.amount}.")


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


class Market:
    """Each distinct sentence is a row. The rows are in the seed's random order."""

    def __init__(
        self, texts: Mapping[str, Sequence[str]], prices: Mapping[str, Price], budget: Budget, seed: int
    ) -> None:
        self.budget = budget
        self.limit = float(math.floor(budget.amount * _MILLIONTHS))
        self.languages = sorted(texts)
        offers = {language: prices.get(language, Price()) for language in self.languages}
        # A sentence that several languages hold is offered once, where it is cheapest.
        dearest_first = sorted(offers, key=lambda language: offers[language].of(1, 20), reverse=True)
        owners = {text: language for language in dearest_first for text in texts[language]}
        own = {code: [text for text in dict.fromkeys(texts[code]) if owners[text] == code] for code in offers}
        places = in_turns({language: shuffled(sentences, language, seed) for language, sentences in own.items()})
        numbers = {language: number for number, language in enumerate(self.languages)}

        self.texts = [own[language][row] for language, row in places]
        self.language = np.array([numbers[language] for language, _ in places], int)
        self.words = np.array([len(text.split()) for text in self.texts], int)
        # How much of its language's cap a row takes, and all of that language's rows.
        self.shares = np.where(np.array([price.caps_words for price in offers.values()])[self.language], self.words, 1)
        self.sizes = np.bincount(self.language, self.shares, len(offers))
        self.caps = np.minimum(self.sizes, [LARGEST_AMOUNT if p.cap is None else p.cap for p in offers.values()])
        per_sentence, per_word, self.setups = np.array([_charges(price, budget) for price in offers.values()], float).T
        self.costs = per_sentence[self.language] + per_word[self.language] * self.words

    def rows_of(self, languages: Iterable[int]) -> np.ndarray:
        return np.flatnonzero(np.isin(self.language, list(languages)))

    def given(self) -> list[int]:
        """The languages that every plan has in full, since nothing limits them."""
        charged = np.bincount(self.language, self.costs, len(self.languages)) + self.setups
        return np.flatnonzero((charged == 0) & (self.caps == self.sizes)).tolist()

    def spend(self, rows: Sequence[int]) -> float:
        picked = np.array(rows, int)
        return self.costs[picked].sum() + self.setups[np.unique(self.language[picked])].sum()


def _charges(price: Price, budget: Budget) -> list[int]:
    """What a sentence, a word and a new language take out of the budget."""
    charged = {"sentences": Price(per_sentence=Decimal(1)), "words": Price(per_word=Decimal(1)), "money": price}
    rates = charged[budget.unit]
    return [math.ceil(amount * _MILLIONTHS) for amount in (rates.per_sentence, rates.per_word, rates.setup)]


class Basket:
    """Takes sentences for as long as the budget and the caps allow. The set-up of `opened` is paid first."""

    def __init__(self, market: Market, opened: Iterable[int]) -> None:
        self.market = market
        self.left = market.limit - market.setups[list(opened)].sum()
        self.room = market.caps.copy()
        self.rows: list[int] = []

    def fits(self, rows: Any) -> Any:
        """For one row, or for an array of them."""
        market = self.market
        return (market.costs[rows] <= self.left) & (market.shares[rows] <= self.room[market.language[rows]])

    def take(self, rows: Iterable[int]) -> None:
        for row in filter(self.fits, rows):
            self.left -= self.market.costs[row]
            self.room[self.market.language[row]] -= self.market.shares[row]
            self.rows.append(row)
