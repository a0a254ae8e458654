import itertools
import random
from decimal import Decimal

import pytest

from budgetxfer.selection.candidates import Candidates
from budgetxfer.selection.overlap import Overlap
from budgetxfer.selection.prices import Budget, Price
from budgetxfer.selection.registry import STRATEGIES
from budgetxfer.selection.sources import Sources
from tests.tiny import PAPER_STRATEGIES

WORDS = [first + second for first in "BDKbdk" for second in "aeiou"]


def priced(texts, prices, unit, target_text, seed):
    sources = Sources("ner", texts)
    candidates = Candidates(sources, sources.shuffled(seed), "target", unit, prices)
    return candidates.showing(target_text, Overlap(texts).towards("target", target_text))


class Case:
    """Random sentences and prices, with rules of its own for what a plan costs and whether it is allowed."""

    def __init__(self, seed, languages=4, each=3, unit="money"):
        rng = random.Random(seed)

        def sentence(words):
            return " ".join(rng.choices([*words, "zz"], k=rng.randint(3, 16)))

        def price():
            rate = rng.choice([{"per_sentence": rng.randint(0, 30)}, {"per_word": rng.randint(1, 4)}])
            cap = rng.choice([{}, {}, {"cap": rng.randint(0, each)}, {"cap": 8 * each, "caps_words": True}])
            amounts = {**rate, "setup": rng.choice([0, rng.randint(1, 50), rng.randint(1, 50)])}
            return Price(**{name: Decimal(cents) / 100 for name, cents in amounts.items()}, **cap)

        vocabularies = {f"l{number}": rng.sample(WORDS, 12) for number in range(languages)}
        self.texts = {code: [sentence(words) for _ in range(each)] for code, words in vocabularies.items()}
        self.target_text = [sentence(WORDS) for _ in range(6)]
        self.prices = {language: price() for language in self.texts}
        amount = Decimal(rng.randint(10, 50 * each)) / 100 if unit == "money" else Decimal(rng.randint(1, 10 * each))
        self.budget = Budget(amount, unit)
        self.candidates, self.seed = priced(self.texts, self.prices, unit, self.target_text, seed), seed
        self.coverage = self.candidates.coverage(self.target_text, seed)

    def plan(self, strategy):
        return STRATEGIES[strategy].select(self.candidates, self.budget.limit, self.seed, {}).tolist()

    def allows(self, rows):
        spent = {"sentences": 0, "words": 0, "money": 0}
        for language, texts in self.texts.items():
            own = [self.candidates.texts[row] for row in rows if self.candidates.texts[row] in texts]
            price, words = self.prices[language], len(" ".join(own).split())
            if price.cap is not None and (words if price.caps_words else len(own)) > price.cap:
                return False
            spent["sentences"] += len(own)
            spent["words"] += words
            spent["money"] += price.setup * bool(own) + price.per_sentence * len(own) + price.per_word * words
        return len(set(rows)) == len(rows) and spent[self.budget.unit] <= self.budget.amount

    def optimum(self):
        def plans(rows, start):
            yield rows
            for row in range(start, len(self.candidates.texts)):
                if self.allows([*rows, row]):
                    yield from plans([*rows, row], row + 1)

        return max(map(self.coverage.value, plans([], 0)))


@pytest.mark.parametrize("seed", range(20))
def test_a_small_plan_is_within_five_percent_of_the_exhaustive_optimum(seed):
    case = Case(seed)
    rows = case.plan("coverage")
    assert case.allows(rows)
    assert case.coverage.value(rows) >= 0.95 * case.optimum()


@pytest.mark.parametrize(("seed", "unit"), list(itertools.product(range(3), ["sentences", "words", "money"])))
def test_no_strategy_overspends_or_passes_a_cap(seed, unit):
    case = Case(seed, languages=6, each=25, unit=unit)
    for strategy in ["coverage", *PAPER_STRATEGIES]:
        assert case.allows(case.plan(strategy))
    assert case.allows(case.candidates.fill(range(len(case.candidates)), case.budget.limit))


def bought(texts, prices, money, target_text):
    candidates = priced(texts, prices, "money", target_text, seed=1)
    rows = STRATEGIES["coverage"].select(candidates, Budget(Decimal(money), "money").limit, 1, {})
    return [candidates.texts[row] for row in rows]


NAMES = [f"Name{number}" for number in range(90)]
NAMED = [f"{name} aa bb cc dd ee ff gg" for name in NAMES]


def test_the_last_cent_is_spent_and_no_more():
    prices = {"a": Price(per_sentence=Decimal("0.1"))}
    assert [len(bought({"a": NAMED}, prices, money, NAMES)) for money in ("0.3", "0.299")] == [3, 2]


def test_money_goes_where_free_data_does_not_reach():
    texts = {"free": NAMED[:45], "paid": [f"{text} hh" for text in NAMED]}
    paid = set(bought(texts, {"free": Price(), "paid": Price(per_sentence=Decimal(1))}, 30, NAMES)) - set(NAMED[:45])
    assert len(paid) == 30
    assert paid <= set(texts["paid"][45:])


def test_one_set_up_is_paid_when_one_language_is_enough():
    texts = {"a": NAMED[:30], "b": NAMED[30:60], "c": NAMED[60:]}
    prices = dict.fromkeys(texts, Price(per_sentence=Decimal(1), setup=Decimal(10)))
    assert set(bought(texts, prices, 40, NAMES)) in map(set, texts.values())


def test_money_that_would_add_nothing_is_kept():
    assert len(bought({"a": NAMED}, {"a": Price(per_sentence=Decimal(1))}, 50, NAMES[:4])) == 4


def test_under_a_cap_spare_money_buys_the_better_sentences():
    rich = [" ".join(NAMES[3 * at : 3 * at + 3]) + " aa" * 37 for at in range(30)]
    prices = {"a": Price(per_word=Decimal(1), cap=30)}
    assert set(bought({"a": [*rich, *NAMED]}, prices, 10_000, NAMES)) == set(rich)
