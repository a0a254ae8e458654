"""The sentences that strategies pick from. Labels never reach this far, so no selection can depend on one."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import filterfalse, islice

from budgetxfer.errors import InputError
from budgetxfer.selection.coverage import by_coverage
from budgetxfer.selection.overlap import Overlap
from budgetxfer.selection.sampling import shuffled
from budgetxfer.tasks import Kind, gist

Rows = dict[str, list[int]]  # language -> its rows in sampling order; the languages in selection order


class Sources:
    """One task's source text, and what all its targets can share of the work on it."""

    def __init__(self, kind: Kind, texts: Mapping[str, Sequence[str]]) -> None:
        self.kind = kind
        self.texts = dict(sorted(texts.items()))
        self.gists = {language: list(map(gist, sentences)) for language, sentences in self.texts.items()}
        self._orders: dict[tuple[str, int], list[int]] = {}

    def order(self, language: str, seed: int) -> list[int]:
        if (language, seed) not in self._orders:
            self._orders[language, seed] = shuffled(self.texts[language], language, seed)
        return self._orders[language, seed]

    @cached_property
    def overlap(self) -> Overlap:
        return Overlap(self.texts)


class Pool:
    """What one target may draw on: the other languages, less any sentence of its test set."""

    def __init__(self, sources: Sources, target: str, training_text: Sequence[str], test_text: Sequence[str]) -> None:
        self.sources = sources
        self.target = target
        test, test_gists = set(test_text), set(map(gist, test_text)) - {""}
        self.target_text = [text for text in training_text if text not in test and gist(text) not in test_gists]
        self._barred = {
            language: {row for row, essence in enumerate(gists) if essence in test_gists}
            for language, gists in sources.gists.items()
            if language != target
        }
        self.available = {language: len(sources.texts[language]) - len(rows) for language, rows in self._barred.items()}

    def sample(self, allocation: Mapping[str, int], seed: int) -> Rows:
        return {
            language: list(
                islice(filterfalse(self._barred[language].__contains__, self.sources.order(language, seed)), count)
            )
            for language, count in allocation.items()
        }

    def cover(self, budget: int, seed: int) -> Rows:
        if not any(self.available.values()):
            raise InputError(f"coverage has no source for '{self.target}': no other language has examples. Add one.")
        places = [(language, row) for language, rows in self.sample(self.available, seed).items() for row in rows]
        texts = [self.sources.texts[language][row] for language, row in places]
        picked = list(islice(by_coverage(self.sources.kind, texts, self.target_text), budget))
        rows: Rows = {places[index][0]: [] for index in picked}
        for language, row in (places[index] for index in sorted(picked)):
            rows[language].append(row)
        return rows
