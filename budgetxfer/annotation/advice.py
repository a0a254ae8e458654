"""What to label for a new language, with the reason for each part and what a reader should know before paying."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from budgetxfer.errors import InputError
from budgetxfer.selection.candidates import Candidates, Selection
from budgetxfer.selection.coverage import Coverage, index_for
from budgetxfer.selection.overlap import Overlap
from budgetxfer.selection.prices import UNPRICED, Budget, Price
from budgetxfer.selection.registry import find_strategy
from budgetxfer.selection.sources import Sources
from budgetxfer.tasks import Kind

FEWEST_WORDS, ENOUGH_WORDS = 10, 2000  # of target text
LITTLE_SHARED = 0.02
NEARLY_ALL = 0.95
_WHY_LABEL_THE_TARGET: dict[Kind, str] = {
    "ner": "In our NER studies, a few thousand words of the target raised F1 far above other languages' labels alone.",
    "classification": "In our sentiment study, a small model trained on other languages seldom beat guessing.",
}
_TYPICAL_WORDS = 20  # of a sentence


@dataclass(frozen=True)
class Request:
    kind: Kind
    target: str
    target_text: Sequence[str]
    sources: Mapping[str, Sequence[str]]  # the target among them, if it may be labelled
    prices: Mapping[str, Price]  # without a sheet, only the free sources have one
    has_sheet: bool
    budget: Budget
    strategy: str
    seed: int
    testbed: str | None  # a dataset that has labels of the target, on which a study can test the plan
    labelled: Sequence[str] = ()  # sentences that have labels already, and are in no source
    notes: Sequence[str] = ()  # on the inputs
    published: Collection[str] = ()  # the sources whose dataset has labels, whatever their price
    # What a campaign needs to read the same input.
    files: Sequence[str] = ()  # the target text, and then the labelled files
    labels: Sequence[str] = ()  # those of the labelled files
    text_column: str | None = None

    def is_labelled(self, language: str) -> bool:
        return language in self.prices and self.prices[language].is_free


class Line(NamedTuple):
    language: str
    sentences: list[str]  # in the order they were picked
    words: int
    cost: Decimal | None  # with its set-up; None without a price sheet
    reason: str
    is_free: bool
    gain: float  # the coverage that would be lost without it


class Advice(NamedTuple):
    lines: list[Line]
    coverage: float
    notes: list[str]

    @property
    def to_label(self) -> list[Line]:
        return [line for line in self.lines if not line.is_free]

    @property
    def free(self) -> list[Line]:
        return [line for line in self.lines if line.is_free]


def advise(request: Request) -> Advice:
    size = int(index_for(request.kind, request.target_text).lengths.sum())
    if size < FEWEST_WORDS:
        words = "word" if size == 1 else "words"
        problem = f"too small: it has only {size} {words}" if size else "empty"
        raise InputError(f"The target text is {problem}. Give {ENOUGH_WORDS:,} words or more, one sentence a line.")
    candidates = _candidates(request)
    coverage = candidates.coverage(request.target_text, request.seed)
    if all(term.isdigit() for term in coverage.terms) and request.target not in request.sources:
        raise InputError(
            "The target text shares no word with the sources, so nothing shows which would help. "
            f"Add a source in the same script, or give '{request.target}' itself a price."
        )
    rows = _pick(request, candidates, coverage)
    if not rows and not any(request.sources.values()):
        raise InputError("Every sentence has labels already. Give more text.")
    if not rows:
        raise InputError("The budget buys no useful sentence at these prices and caps. Raise it, or add a source.")
    lines = sorted(
        _lines(request, candidates, coverage, np.array(rows)),
        key=lambda line: (line.is_free, -line.gain if line.is_free else -len(line.sentences)),
    )
    return Advice(lines, coverage.value(rows), [*request.notes, *_notes(request, candidates, coverage, rows, size)])


def _candidates(request: Request) -> Candidates:
    """As in a study, but no text is paid for twice: it is offered once, in the language where it costs least."""
    sources = Sources(request.kind, request.sources)
    positions = sources.shuffled(request.seed)
    rates = np.array([float(request.prices.get(code, UNPRICED).of(1, _TYPICAL_WORDS)) for code in sources.codes])
    cheapest_first = np.argsort(rates[sources.language_ids[positions]], kind="stable")
    kept = np.sort(cheapest_first[sources.first_copies(positions[cheapest_first])])
    return Candidates(sources, positions[kept], request.target, request.budget.unit, request.prices, request.labelled)


def _pick(request: Request, candidates: Candidates, coverage: Coverage) -> list[int]:
    strategy = find_strategy(request.strategy)
    if "target_labels" in strategy.needs:
        return _pick_from_target(request, candidates)
    matrix = None
    if "similarity" in strategy.needs:
        matrix = Overlap(request.sources).towards(request.target, request.target_text)
    tries = [dict(strategy.options())]
    if strategy.counts and "k" in tries[0] and candidates.setups.any():
        tries = [{"k": k} for k in range(1, tries[0]["k"] + 1)]  # set-up costs can make fewer languages the better buy
    shown = candidates.showing(request.target_text if "target_text" in strategy.needs else None, matrix)
    plans = (strategy.select(shown, request.budget.limit, request.seed, options).tolist() for options in tries)
    return max(plans, key=coverage.value)


def _pick_from_target(request: Request, candidates: Candidates) -> list[int]:
    """As in a study, the strategy sees only the target's sentences. The free ones of other languages are added."""
    strategy, target = find_strategy(request.strategy), candidates.codes.index(request.target)
    rows = candidates.rows_by_language[target]
    own = Candidates(
        candidates.sources,
        candidates.positions[rows],
        request.target,
        candidates.unit,
        request.prices,
        request.labelled,
    )
    shown = own.showing(request.target_text if "target_text" in strategy.needs else None, None)
    picks = rows[strategy.select(shown, request.budget.limit, request.seed, {})] if rows.size else rows
    return [*picks.tolist(), *candidates.rows_of(set(candidates.free_languages) - {target}).tolist()]


def _lines(request: Request, candidates: Candidates, coverage: Coverage, rows: np.ndarray) -> Iterator[Line]:
    is_sampled = find_strategy(request.strategy).counts is not None
    uncovered = coverage.uncovered(rows.tolist())
    for number in np.unique(candidates.language_ids[rows]):
        language, is_own = candidates.codes[number], candidates.language_ids[rows] == number
        own, price = rows[is_own], request.prices.get(candidates.codes[number])
        words = int(candidates.words[own].sum())
        added = coverage.uncovered(rows[~is_own].tolist()) - uncovered
        gain = float(added.sum() / coverage.whole)
        examples = [coverage.terms[term] for term in np.argsort(-added, kind="stable")[:3] if added[term] > 0]
        others = np.setdiff1d(candidates.rows_of([number]), own)
        is_exhausted = (candidates.cap_use[others] > candidates.caps[number] - candidates.cap_use[own].sum()).all()
        is_capped = candidates.caps[number] < candidates.sizes[number]
        facts = {
            "the target itself": language == request.target,
            "already labelled": request.is_labelled(language),
            f"chosen by {request.strategy}": is_sampled and not request.is_labelled(language),
            f"adds {100 * gain:.2f} points of coverage ({', '.join(examples)})": examples,
            "fills the budget": not examples and not request.is_labelled(language),
            "all that its cap allows" if is_capped else "all of its text": is_exhausted,
        }
        cost = price.setup + price.of(len(own), words) if price and request.has_sheet else None
        reason = "; ".join(fact for fact, holds in facts.items() if holds)
        yield Line(
            language, [candidates.texts[row] for row in own], words, cost, reason, request.is_labelled(language), gain
        )


def _notes(request: Request, candidates: Candidates, coverage: Coverage, rows: list[int], size: int) -> Iterator[str]:
    if size < ENOUGH_WORDS:
        yield f"The target text is small, at {size:,} words, so the plan is rough. Give {ENOUGH_WORDS:,} or more."
    sources = candidates.rows_of(number for number, code in enumerate(candidates.codes) if code != request.target)
    if sources.size and (shared := coverage.value(sources.tolist())) < LITTLE_SHARED:
        yield f"The sources share almost nothing with the target text ({shared:.1%}), so expect little from them."
    if request.labelled:
        yield f"{len(request.labelled):,} sentences have labels already. The plan counts them and buys none again."
    if (unspent := 1 - candidates.cost(rows) / request.budget.limit) > 0.05:
        yield f"{unspent:.0%} of the budget is left: the strategy finds nothing more that helps and fits the caps."
    chosen = {candidates.codes[number] for number in np.unique(candidates.language_ids[rows])}
    if passed_over := [language for language in candidates.codes if language not in chosen]:
        yield f"Considered and not chosen: {', '.join(passed_over)}."
    if published := sorted(code for code in chosen if code in request.published and not request.is_labelled(code)):
        yield (
            f"The dataset already has labels for the plan's sentences in {', '.join(published)}. "
            "The work order lists them, but pay to label them only if you need other labels than the dataset's."
        )
    yield from _target_notes(request, candidates, rows)
    own_text = list(dict.fromkeys(request.target_text))
    whole = Coverage(index_for(request.kind, own_text), request.target_text, request.seed).value(range(len(own_text)))
    yield (
        "Coverage measures how often the plan's sentences contain the target's words. One sentence earns only part of "
        f"a word's weight, so the whole target text itself scores {whole:.1%}. Coverage does not predict F1."
    )


def _target_notes(request: Request, candidates: Candidates, rows: list[int]) -> Iterator[str]:
    target = request.target
    numbers = [number for number, code in enumerate(candidates.codes) if code == target]
    offered = candidates.rows_of(numbers)
    taken = np.intersect1d(offered, rows)
    if not taken.size:
        if not numbers:
            step = f"To let the plan consider '{target}', give it a row in the price sheet"
        elif not offered.size:
            step = f"All the '{target}' text has labels already, so give more text"
        elif Selection(candidates, request.budget.limit).fits(offered).any():
            step = "To compare, make another plan with --strategy target-picked"
        else:
            step = f"But this budget buys none of the '{target}' text, given its set-up cost, price and cap"
        yield f"The plan labels no '{target}' text. {_WHY_LABEL_THE_TARGET[request.kind]} {step}."
    elif taken.size >= NEARLY_ALL * offered.size and not request.is_labelled(target):
        cap = request.prices[target].cap if target in request.prices else None
        has_room = cap is None or cap > candidates.cap_use[offered].sum()
        if has_room and candidates.cost(offered.tolist()) + candidates.costs[offered].mean() <= request.budget.limit:
            yield (
                f"The '{target}' text runs out before the budget does: the plan takes {taken.size:,} of its "
                f"{offered.size:,} sentences. Give more '{target}' text and plan again."
            )
