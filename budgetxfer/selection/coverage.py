"""The coverage strategy: pick the source sentences that would teach a model the most of the target's words.

A set of sentences is worth the sum, over the target's terms, of

    worth(term) * (1 - the product of (1 - p(sentence)) over the sentences that hold the term)

where p is the chance that a sentence teaches a term it holds. No label of any language enters.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from budgetxfer.selection.terms import TermIndex, count_terms
from budgetxfer.tasks import Kind
from budgetxfer.words import terms

ORDINARY_WORD = 0.5  # its worth beside a name or a number
HALF_LENGTH = 15  # p is 1/2 at this many words and falls from there, so length alone wins nothing
FRAGMENT = 8  # below this many words a sentence gives too little context, and p falls again
JITTER = 0.2  # the seed moves each term's worth by up to this share, so that seeds differ in their sentences
TOLERANCE = 0.05  # each pick is within this share of the best one left
NEGLIGIBLE = 1e-4
_ALL = slice(None)


def index_for(kind: Kind, texts: Iterable[str]) -> TermIndex:
    """Capitals mark names, which matter in NER alone."""
    return TermIndex(texts, terms if kind == "ner" else lambda chunk: terms(chunk.casefold()))


class Coverage:
    """What the indexed sentences are worth to one target. Its rows are those at `positions` in the index.

    What the `labelled` sentences teach is covered before any row is picked.
    """

    def __init__(
        self,
        index: TermIndex,
        target_text: Sequence[str],
        seed: int,
        positions: np.ndarray | slice = _ALL,
        labelled: Sequence[str] = (),
    ) -> None:
        counts = count_terms(target_text, index.split)
        self.terms = sorted(counts)
        weights = np.array([1 if term[0].isupper() or term[0].isdigit() else ORDINARY_WORD for term in self.terms])
        jitter = np.random.RandomState(seed).uniform(1 - JITTER, 1 + JITTER, len(counts))
        worth = weights * jitter * np.log1p([counts[term] for term in self.terms])
        self.whole = float(worth.sum())
        if labelled:
            taught = Coverage(TermIndex(labelled, index.split), target_text, seed)
            left = dict(zip(taught.terms, taught.uncovered(range(len(labelled))), strict=True))
            worth = np.array([left.get(term, full) for term, full in zip(self.terms, worth, strict=True)])
        self.covered = self.whole - float(worth.sum())

        self.worth = worth[[term in index.columns for term in self.terms]]
        self.terms = [term for term in self.terms if term in index.columns]
        columns = [index.columns[term] for term in self.terms]
        self.holds = index.holds[:, columns][positions].sorted_indices().astype(float)
        lengths = index.lengths[positions]
        self.p = HALF_LENGTH / (HALF_LENGTH + lengths) * np.minimum(1, lengths / FRAGMENT) ** 2

    def uncovered(self, rows: Sequence[int]) -> np.ndarray:
        """The part of each term's worth that these sentences leave."""
        picked = np.array(rows, int)
        return self.worth * np.exp(np.log1p(-self.p[picked]) @ self.holds[picked])

    def value(self, rows: Sequence[int]) -> float:
        """The share of the target's worth that these sentences and the labelled ones cover."""
        return float((self.covered + (self.worth - self.uncovered(rows)).sum()) / self.whole)

    def best_first(
        self,
        rows: np.ndarray,
        costs: np.ndarray | None = None,
        fits: Callable[[Any], Any] = lambda rows: True,
        taken: Sequence[int] = (),
    ) -> Iterator[int]:
        """Take `rows` greedily by gain for cost, while any adds something. Ties keep the order given.

        `fits` says which of some rows, or whether one row, can still be taken. Rescoring every row after every pick
        would take quadratic time, so each round scores them once and takes all that stay near the best.
        """
        uncovered, holds, p = self.uncovered(taken), self.holds[rows], self.p[rows]
        p_for_cost = p if costs is None else p / np.maximum(costs[rows], 1e-9)
        waiting = np.ones(len(rows), bool)
        while True:
            waiting &= fits(rows)
            at_stake = holds @ uncovered
            rates = p_for_cost * at_stake * (waiting & (at_stake > NEGLIGIBLE))
            if not (bar := (1 - TOLERANCE) * rates.max(initial=0)):
                return
            near = np.flatnonzero(rates >= bar)
            for place in near[np.argsort(-rates[near], kind="stable")].tolist():
                held = holds.indices[holds.indptr[place] : holds.indptr[place + 1]]
                stakes = uncovered.take(held)
                if p_for_cost[place] * stakes.sum() >= bar and fits(rows[place]):
                    uncovered.put(held, stakes * (1 - p[place]))
                    waiting[place] = False
                    yield int(rows[place])
