"""The sentences that strategies pick from. Labels never reach this far, so no selection can depend on one."""

import logging
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain, islice

import numpy as np

from budgetxfer.errors import InputError
from budgetxfer.selection.coverage import Coverage, index_for
from budgetxfer.selection.sampling import in_turns, shuffled
from budgetxfer.selection.terms import TermIndex
from budgetxfer.tasks import Kind
from budgetxfer.words import duplicate_key as gist

log = logging.getLogger(__name__)

Rows = dict[str, list[int]]  # language -> its rows in sampling order; the languages in selection order


class Sources:
    """One task's source text, and the work on it that all its targets share."""

    def __init__(self, kind: Kind, texts: Mapping[str, Sequence[str]]) -> None:
        self.kind = kind
        self.texts = dict(sorted(texts.items()))
        self.gists = {language: list(map(gist, sentences)) for language, sentences in self.texts.items()}
        self._orders: dict[tuple[str, int], np.ndarray] = {}

    def order(self, language: str, seed: int) -> np.ndarray:
        if (language, seed) not in self._orders:
            self._orders[language, seed] = np.array(shuffled(self.texts[language], language, seed), np.int32)
        return self._orders[language, seed]

    @cached_property
    def index(self) -> TermIndex:
        return index_for(self.kind, chain(*self.texts.values()))

    @cached_property
    def positions(self) -> dict[str, range]:
        """Where each language's sentences stand in the index."""
        ends = np.cumsum([len(sentences) for sentences in self.texts.values()])
        return {code: range(end - len(self.texts[code]), end) for code, end in zip(self.texts, ends, strict=True)}


class Pool:
    """What one target may draw on: the other languages, less any sentence of its test set."""

    def __init__(self, sources: Sources, target: str, training_text: Sequence[str], test_text: Sequence[str]) -> None:
        self.sources = sources
        self.target = target
        self._training_text = training_text
        self._test = set(test_text)
        self._test_gists = set(map(gist, test_text)) - {""}
        self._allowed = {
            language: np.array([essence not in self._test_gists for essence in gists], bool)
            for language, gists in sources.gists.items()
            if language != target
        }
        self.available = {language: int(allowed.sum()) for language, allowed in self._allowed.items()}

    @cached_property
    def target_text(self) -> list[str]:
        """All that may be read of the target: its training text, less its test sentences."""
        kept = [text for text in self._training_text if text not in self._test and gist(text) not in self._test_gists]
        if not kept:
            raise InputError(
                f"coverage and text-overlap read the target's training text, and '{self.target}' has none outside its "
                "test set. Add some, or leave out that target."
            )
        return kept

    def sample(self, allocation: Mapping[str, int], seed: int) -> Rows:
        orders = {language: self.sources.order(language, seed) for language in allocation}
        return {code: order[self._allowed[code][order]][: allocation[code]].tolist() for code, order in orders.items()}

    def cover(self, budgets: Sequence[int], seed: int) -> dict[int, Rows]:
        """Coverage's picks at each budget. A smaller budget's nest in a larger one's."""
        sources, in_order = self.sources, self.sample(self.available, seed)
        places = {sources.positions[language][row]: (language, row) for language, row in in_turns(in_order)}
        if not places:
            raise InputError(f"coverage has no source for '{self.target}': no other language has examples. Add one.")
        first_copies: dict[str, int] = {}
        for position, (language, row) in places.items():
            first_copies.setdefault(sources.texts[language][row], position)
        distinct = list(first_copies.values())
        useful = list(
            islice(Coverage(sources.index, self.target_text, seed).best_first(np.array(distinct)), max(budgets))
        )
        if not useful:
            log.warning("No source shares a word with '%s', so coverage can only sample at random", self.target)
        # Once nothing adds to the coverage, the rest of the budget is a random sample, with repeated texts last.
        ranked = dict.fromkeys(chain(useful, distinct, places))
        picks = [places[position] for position in ranked]
        return {budget: _by_language(picks[:budget], in_order) for budget in budgets}


def _by_language(picks: Sequence[tuple[str, int]], in_order: Rows) -> Rows:
    picked = set(picks)
    languages = dict.fromkeys(language for language, _ in picks)
    return {language: [row for row in in_order[language] if (language, row) in picked] for language in languages}
