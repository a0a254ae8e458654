"""Chooses the next batch within the budget, and shares it among the annotators."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import combinations, cycle, takewhile
from statistics import fmean

from budgetxfer.annotation.campaign.config import Budget, Campaign
from budgetxfer.annotation.campaign.records import Batch, Sent, Sentence
from budgetxfer.selection.candidates import Candidates
from budgetxfer.selection.prices import Unit
from budgetxfer.selection.registry import find_strategy
from budgetxfer.selection.sampling import shuffled
from budgetxfer.selection.sources import Sources
from budgetxfer.words import with_spaces

TEST_SHARE = 0.25  # of a batch
OPINIONS = 3  # on an overlap sentence; the fewest that can make a majority
SMALLEST_BATCH = 0.05  # of a full one
MOST_AHEAD = 2000  # test sentences that a model predicts before they are sent


@dataclass
class Room:
    """How much more may be sent."""

    words: float = math.inf
    sentences: float = math.inf

    @classmethod
    def of(cls, amount: Decimal, unit: Unit, budget: Budget) -> Room:
        if unit != "money":
            return cls(**{unit: math.floor(amount)})
        if budget.price_per_word:
            return cls(words=math.floor(amount / budget.price_per_word))
        return cls(sentences=math.floor(amount / (budget.price_per_sentence or 1)))

    def part(self, share: float) -> Room:
        return Room(self.words * share, self.sentences * share) if share else Room(0, 0)

    def holds(self, sentence: Sentence, copies: int = 1) -> bool:
        return sentence.words * copies <= self.words and copies <= self.sentences

    def take(self, sentence: Sentence, copies: int = 1) -> bool:
        if fits := self.holds(sentence, copies):
            self.words -= sentence.words * copies
            self.sentences -= copies
        return fits

    def in_words(self, length: float) -> float:
        """With sentences of this usual length."""
        return max(0, min(self.words, self.sentences * length))


def spent(batches: Sequence[Batch], unit: Unit, budget: Budget) -> Decimal:
    """All that was sent, whether or not it is back. A batch costs what the price was when it went out."""
    if unit != "money":
        return Decimal(sum(batch.words if unit == "words" else batch.copies for batch in batches))
    total = Decimal(0)
    for batch in batches:
        prices = batch if batch.price_per_word or batch.price_per_sentence else budget
        total += (prices.price_per_word or 0) * batch.words + (prices.price_per_sentence or 0) * batch.copies
    return total


def budget_left(campaign: Campaign, batches: Sequence[Batch]) -> Room:
    budget = campaign.budget
    return Room.of(budget.size - spent(batches, budget.unit, budget), budget.unit, budget)


def full_batch(campaign: Campaign) -> Room:
    return Room.of(*campaign.batch_size, campaign.budget)


def picked_share(campaign: Campaign) -> float:
    """The part of a batch that buys new training sentences."""
    return 1 - (0 if campaign.test else TEST_SHARE) - (campaign.overlap if campaign.annotators[1:] else 0)


def usual_length(sentences: Sequence[Sentence]) -> float:
    return fmean(sentence.words for sentence in sentences[:: 1 + len(sentences) // 5000]) if sentences else 1


def in_test_order(sentences: Sequence[Sentence], campaign: Campaign) -> list[Sentence]:
    """A random order that no pick and no other sentence changes. Each test sample is the next stretch of it."""
    return [sentences[row] for row in shuffled([each.id for each in sentences], "test", campaign.seed)]


def likely_tests(pool: Sequence[Sentence], campaign: Campaign) -> list[Sentence]:
    """The sentences that the whole budget may bring into the test sample, with plenty to spare."""
    length = usual_length(pool)
    expected = TEST_SHARE * budget_left(campaign, []).in_words(length) / length
    return in_test_order(pool, campaign)[: min(MOST_AHEAD, round(2 * expected) + 50)]


def is_spent(campaign: Campaign, batches: Sequence[Batch], length: float) -> bool:
    left = budget_left(campaign, batches).in_words(length)
    return left < max(
        1, SMALLEST_BATCH * min(full_batch(campaign).in_words(length), budget_left(campaign, []).in_words(length))
    )


def next_batch(
    campaign: Campaign,
    batches: Sequence[Batch],
    text: Sequence[Sentence],
    unsent: Sequence[Sentence],
    taught: Sequence[str],
) -> Batch | None:
    """`text` is all of the campaign's, and `taught` is what the model has learnt from or soon will."""
    left, full = budget_left(campaign, batches), full_batch(campaign)
    room = Room(min(left.words, full.words), min(left.sentences, full.sentences))
    unsent = [sentence for sentence in unsent if room.holds(sentence)]
    if not unsent:
        return None
    for_overlap, for_picks = room.part(campaign.overlap), room.part(picked_share(campaign))
    picks = _pick(campaign, for_picks, text, unsent, taught) or unsent[:1]
    picks = [each for each in in_test_order(picks, campaign) if room.take(each)]

    opinions, repeated = min(OPINIONS, len(campaign.annotators)), set[str]()
    for each in picks if opinions > 1 and campaign.overlap else ():
        if (for_overlap.take(each, opinions - 1) or not repeated) and room.take(each, opinions - 1):
            repeated.add(each.id)

    # Drawn after the picks, so that it is a sample of the text that stays unlabelled. Passing over a sentence that
    # does not fit would favour short ones.
    picked = {each.id for each in picks}
    rest = [] if campaign.test else in_test_order([each for each in unsent if each.id not in picked], campaign)
    tests = list(takewhile(room.take, rest))

    # The annotators get the sentences mixed, so that work left half done still has both kinds.
    chosen = [*picks, *tests]
    mixed = [chosen[row] for row in shuffled([each.id for each in chosen], "batch", campaign.seed)]
    shares = _share(mixed, repeated, campaign.annotators, opinions, len(batches))
    return Batch(
        number=len(batches) + 1,
        campaign=campaign.name,
        kind=campaign.task,
        price_per_word=campaign.budget.price_per_word,
        price_per_sentence=campaign.budget.price_per_sentence,
        sentences=[
            Sent(**dict(each), role="train" if each.id in picked else "test", annotators=shares[each.id])
            for each in mixed
        ],
    )


def _pick(
    campaign: Campaign, room: Room, text: Sequence[Sentence], unsent: Sequence[Sentence], taught: Sequence[str]
) -> list[Sentence]:
    """The `target-picked` strategy, by the unit that the budget pays for."""
    language, seed, length = campaign.language, campaign.seed, usual_length(unsent)
    unit: Unit = "words" if budget_left(campaign, []).words < math.inf else "sentences"
    limit = math.floor(room.in_words(length) / (1 if unit == "words" else length) + 1e-9)
    sources = Sources(campaign.task, {language: [with_spaces(each.text) for each in unsent]})
    candidates = Candidates(sources, sources.shuffled(seed), language, unit, labelled=taught)
    shown = candidates.showing([with_spaces(each.text) for each in text], None)
    rows = candidates.positions[find_strategy("target-picked").select(shown, limit, seed, {})]
    # Even when the text runs out, some of it must be left for the test sample.
    most = len(unsent) if campaign.test else math.ceil((1 - TEST_SHARE) * len(unsent))
    return [unsent[row] for row in rows[:most].tolist() if room.take(unsent[row])]


def _share(
    sentences: Iterable[Sentence], repeated: set[str], annotators: Sequence[str], opinions: int, turn: int
) -> dict[str, list[str]]:
    """Each sentence's annotators. They get about equal numbers of words, and every pair meets in turn."""
    names = [*annotators[turn % len(annotators) :], *annotators[: turn % len(annotators)]]
    loads, groups, shares = dict.fromkeys(names, 0), cycle(combinations(names, opinions)), {}
    for each in sorted(sentences, key=lambda each: (each.id not in repeated, -each.words)):
        shares[each.id] = list(next(groups)) if each.id in repeated else [min(loads, key=loads.__getitem__)]
        for name in shares[each.id]:
            loads[name] += each.words
    return shares
