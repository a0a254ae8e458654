"""One task's part of a plan: its cells, and the examples that each trains on."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import product

import numpy as np

from budgetxfer.artifacts import keys, layout
from budgetxfer.artifacts.records import Cell, LeftOut, Sample, Similarity
from budgetxfer.artifacts.runs import Run, load_examples, save_examples
from budgetxfer.artifacts.store import Store
from budgetxfer.errors import InputError, unknown
from budgetxfer.files.matrix import read_matrix
from budgetxfer.pipeline.free_labels import FreeLabels, Rows, digests_of
from budgetxfer.selection.candidates import Candidates
from budgetxfer.selection.measures import COSINE_GAP, TEXT_OVERLAP, Measure
from budgetxfer.selection.overlap import Overlap
from budgetxfer.selection.prices import Unit
from budgetxfer.selection.sampling import shuffled
from budgetxfer.selection.sources import Sources, without_copies
from budgetxfer.study.strategies import StrategyConfig
from budgetxfer.tasks import Example

MOST_UNLABELLED = 20_000  # sentences of a target, from which the built-in model takes its n-grams


def save_unlabelled(store: Store, text: Sequence[str], target: str) -> str:
    rows = shuffled(text, target, seed=0)[:MOST_UNLABELLED]
    return save_examples(store, [Example(text[row], "") for row in rows])


def _texts(examples: Iterable[Example]) -> list[str]:
    return [example.text for example in examples]


class _Target:
    """What one target may draw on. No copy of a test sentence is among it."""

    def __init__(
        self,
        name: str,
        sources: Sources,
        for_sale: np.ndarray,
        unit: Unit,
        training: list[Example],
        test: list[Example],
    ) -> None:
        self.name, self.sources, self.unit, self.test = name, sources, unit, test
        self._training_text = _texts(training)
        self._allowed = for_sale & sources.outside(_texts(test)) & ~sources.of_language(name)
        self._candidates: dict[tuple[int, bool], Candidates] = {}

    @cached_property
    def text(self) -> tuple[str, ...]:
        """All that may be read of the target."""
        if not (kept := without_copies(self._training_text, _texts(self.test))):
            raise InputError(
                f"This study's strategies read the target's training text, and '{self.name}' has none outside its "
                "test set. Add some, or leave out that target."
            )
        return tuple(kept)

    @cached_property
    def _own(self) -> tuple[Sources, np.ndarray]:
        usable = set(self.text)
        allowed = np.array([text in usable for text in self._training_text])
        return Sources(self.sources.kind, {self.name: self._training_text}), allowed

    def candidates(self, seed: int, *, own: bool) -> Candidates:
        """The target's own sentences, or else the other languages'."""
        if (seed, own) not in self._candidates:
            sources, allowed = self._own if own else (self.sources, self._allowed)
            self._candidates[seed, own] = Candidates(sources, sources.shuffled(seed, allowed), self.name, self.unit)
        return self._candidates[seed, own]

    def forget_candidates(self) -> None:
        self._candidates.clear()


class TaskPlan:
    def __init__(self, run: Run, name: str) -> None:
        self.run, self.name, self.task = run, name, run.study.tasks[name]
        corpora, targets = run.corpora(name), run.study.targets_of(name)
        self.languages = sorted({corpus.language for corpus in corpora})
        self.fingerprints = {(c.language, c.split): c.fingerprint for c in corpora if c.examples}
        for language in self.task.sources or ():
            if language not in self.languages:
                raise InputError(f"Task '{name}': {unknown('source', language, self.languages)}")
        sources = self.task.sources or self.languages
        training = {language: self._load(language, "train") for language in {*sources, *targets}}
        self.sources = Sources(self.task.kind, {code: _texts(training[code]) for code in sources if training[code]})
        self.digests = {language: keys.example_digests(examples) for language, examples in training.items()}
        self._training = training
        for_sale = np.ones(len(self.sources.sentences), bool)
        if self.task.free_labels:
            for_sale[self._free.positions] = False
        self.targets = {
            code: _Target(code, self.sources, for_sale, self.task.unit, training[code], self._test(code))
            for code in targets
        }
        self.measures = {pair: self._measure(*pair) for pair in product(run.study.models, run.study.measures)}
        self._picks: dict[tuple, np.ndarray] = {}
        self.bases = {name: self._free.base(name, self.digests) for name in run.study.models if self.task.free_labels}

    @cached_property
    def _free(self) -> FreeLabels:
        tested = [text for code in self.run.study.kept_from_base for text in _texts(self._load(code, "test"))]
        return FreeLabels(self.run, self.name, self.sources, tested)

    @property
    def base_sample(self) -> Sample:
        return self._sample(self._free.rows)

    def cells(self) -> Iterator[Cell]:
        study, store, kind = self.run.study, self.run.store, self.task.kind
        save_text = cache(lambda target: save_unlabelled(store, self.targets[target].text, target))
        for model, target in product(study.models, self.targets):
            inputs = keys.fingerprint(_texts(self._scored(target)))
            base = self.bases[model].training if self.bases else None
            frozen = self.run.manifest.models[model]
            for budget, config, seed in product(self.task.budgets, study.strategies, study.seeds):
                rows, words = self._select(model, target, budget, config, seed)
                unlabelled = save_text(target) if target in rows and frozen.is_built_in else None
                digests = digests_of(rows, self.digests)
                training = keys.training_key(kind, digests, frozen.fingerprint, study.training, seed, base, unlabelled)
                yield Cell(
                    task=self.name,
                    model=model,
                    target=target,
                    budget=budget,
                    strategy=config.label,
                    seed=seed,
                    allocation={language: len(picked) for language, picked in rows.items()},
                    words=words,
                    training=training,
                    prediction=keys.prediction_key(training, inputs),
                    entities=self._entities(rows) if self.task.kind == "ner" else None,
                    base=base,
                    unlabelled=unlabelled,
                )
            self.targets[target].forget_candidates()

    def _entities(self, rows: Rows) -> int:
        return sum(int(self._entity_counts[language][picked].sum()) for language, picked in rows.items())

    @cached_property
    def _entity_counts(self) -> dict[str, np.ndarray]:
        return {
            code: np.array([f" {tags}".count(" B-") for _, tags in rows], int) for code, rows in self._training.items()
        }

    def sample(self, cell: Cell) -> Sample:
        config = next(config for config in self.run.study.strategies if config.label == cell.strategy)
        rows, _ = self._select(cell.model, cell.target, cell.budget, config, cell.seed)
        return self._sample(rows)

    def _sample(self, rows: Rows) -> Sample:
        return Sample(corpora={code: self.fingerprints[code, "train"] for code in rows}, rows=rows)

    def save_tests(self) -> dict[str, str]:
        return {target: save_examples(self.run.store, self._scored(target)) for target in self.targets}

    def similarities(self) -> Iterator[Similarity]:
        for (model, name), measure in self.measures.items():
            values = {target: dict(column) for target, column in measure.whole.items()}
            yield Similarity(task=self.name, model=model, measure=name, values=values)

    def left_out(self) -> Iterator[LeftOut]:
        for language in self.languages:
            for reason in dict.fromkeys(self._reasons_to_leave_out(language)):
                yield LeftOut(task=self.name, language=language, reason=reason)

    def _reasons_to_leave_out(self, language: str) -> Iterator[str]:
        targets = [target for target in self.targets if target != language]
        if not targets:
            return
        if language not in (self.task.sources or self.languages):
            yield "not among the task's sources"
        elif language not in self.sources.texts:
            yield "no training rows, so it is never a source"
        else:
            yield from filter(
                None, (measure.reason_to_leave_out(language, targets) for measure in self.measures.values())
            )

    def _load(self, language: str, split: str) -> list[Example]:
        fingerprint = self.fingerprints.get((language, split))
        return load_examples(self.run.store, fingerprint) if fingerprint else []

    def _test(self, target: str) -> list[Example]:
        if not (test := self._load(target, "test")):
            tested = [language for language, split in self.fingerprints if split == "test"]
            raise InputError(f"Task '{self.name}' has no test set for this {unknown('target', target, tested)}")
        return test

    def _scored(self, target: str) -> list[Example]:
        """The test examples within the task's limit, which no seed and no label changes."""
        test = self.targets[target].test
        return [test[row] for row in sorted(shuffled(_texts(test), target, seed=0)[: self.task.test_limit])]

    def _select(self, model: str, target: str, budget: int, config: StrategyConfig, seed: int) -> tuple[Rows, int]:
        """The rows of each language's corpus, and their words."""
        strategy, measure = config.strategy, self.run.study.measure_of(config)
        candidates = self.targets[target].candidates(seed, own="target_labels" in strategy.needs)
        if not len(candidates) and "free_labels" not in strategy.needs:
            if self.bases:
                problem = "the base model already has all the other languages' sentences. Lower free_labels"
            else:
                problem = "no other language has examples. Add one"
            fix = "or label the target itself with target-random or target-picked"
            raise InputError(f"{strategy.name} has no source for '{target}': {problem}, {fix}.")
        place = (model if measure else None, target, budget, config.label, seed)
        picks = self._picks.get(place)
        if picks is None:
            text = self.targets[target].text if "target_text" in strategy.needs else None
            matrix = self.measures[model, measure].towards(target) if measure else None
            picks = strategy.select(candidates.showing(text, matrix), budget, seed, config.options)
            if not picks.size and not self.bases:
                raise InputError(f"The strategy '{config.label}' picked nothing for '{target}' at {budget:,}.")
            if not strategy.counts:  # an allocation is quick to repeat, and always gives the same rows
                self._picks[place] = picks
        return candidates.corpus_rows(picks), int(candidates.words[picks].sum())

    def _measure(self, model: str, name: str) -> Measure:
        if name == TEXT_OVERLAP:
            return self._overlap
        store = self.run.store
        if name == COSINE_GAP:
            matrix = store.load(layout.similarity(self.run.similarity_key(model)), dict[str, dict[str, float]])
        else:
            matrix = read_matrix(store.load_bytes(layout.raw(self.run.manifest.matrices[name])), name)
        return Measure(name, dict.fromkeys(self.targets, matrix))

    @cached_property
    def _overlap(self) -> Measure:
        overlap = Overlap(self.sources.texts or {name: target.text for name, target in self.targets.items()})
        return Measure(
            TEXT_OVERLAP, {name: overlap.towards(name, target.text) for name, target in self.targets.items()}
        )
