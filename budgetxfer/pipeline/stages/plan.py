"""Turns a study into cells: which examples each trains on, and which trainings the store still lacks."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from itertools import product

from budgetxfer.artifacts import keys, layout
from budgetxfer.artifacts.records import Cell, LeftOut, Plan, Sample, Similarity
from budgetxfer.artifacts.runs import Run, load_examples, save_examples
from budgetxfer.artifacts.store import Missing, Store
from budgetxfer.errors import InputError, unknown
from budgetxfer.files.matrix import read_matrix
from budgetxfer.selection.measures import Measure, text_overlap
from budgetxfer.selection.pool import Pool, Rows, Sources
from budgetxfer.selection.sampling import shuffled
from budgetxfer.selection.strategies import allocate
from budgetxfer.study.schema import COSINE_GAP, TEXT_OVERLAP, Strategy
from budgetxfer.tasks import Example

log = logging.getLogger(__name__)

WRITERS = 8


def plan(run: Run) -> Plan:
    """Make and store the run's plan. A retry returns the stored one."""
    with suppress(Missing):
        return run.plan
    tasks = [_TaskPlan(run, name) for name in run.study.tasks]
    cells = [cell for task in tasks for cell in task.cells()]
    made = Plan(
        cells=cells,
        pending=_pending(run.store, cells),
        tests={task.name: task.save_tests() for task in tasks},
        similarities=[similarity for task in tasks for similarity in task.similarities()],
        left_out=[entry for task in tasks for entry in task.left_out()],
    )
    _save_samples(run.store, made, {task.name: task for task in tasks})
    run.save("plan.json.gz", made)
    trainings = len(made.trainings())
    log.info("Planned %d cells that share %d trainings, %d still to do", len(cells), trainings, len(made.pending))
    return run.plan


def _pending(store: Store, cells: Sequence[Cell]) -> list[str]:
    stored = store.existing({layout.prediction(cell.prediction) for cell in cells})
    stored |= store.existing({layout.training(cell.training) for cell in cells})
    lacking = (c for c in cells if not {layout.prediction(c.prediction), layout.training(c.training)} <= stored)
    return list(dict.fromkeys(cell.training for cell in lacking))


def _save_samples(store: Store, made: Plan, tasks: Mapping[str, "_TaskPlan"]) -> None:
    """Those of finished trainings are only listed, so a cached plan asks nothing cell by cell."""
    cells = {layout.sample(training): sharing[0] for training, sharing in made.trainings().items()}
    settled = store.existing(cells.keys() - map(layout.sample, made.pending))
    with ThreadPoolExecutor(WRITERS) as writers:
        list(writers.map(lambda key: tasks[cells[key].task].save_sample(cells[key]), cells.keys() - settled))


def _texts(examples: Iterable[Example]) -> list[str]:
    return [example.text for example in examples]


class _TaskPlan:
    """One task's part of the plan."""

    def __init__(self, run: Run, name: str) -> None:
        self.run, self.name, self.task = run, name, run.study.tasks[name]
        corpora = run.corpora(name)
        self.languages = sorted({corpus.language for corpus in corpora})
        self.fingerprints = {(c.language, c.split): c.fingerprint for c in corpora if c.examples}
        for language in self.task.sources or ():
            if language not in self.languages:
                raise InputError(f"Task '{name}': {unknown('source', language, self.languages)}")
        training = {language: self._load(language, "train") for language in self.task.sources or self.languages}
        self.sources = Sources(self.task.kind, {code: _texts(rows) for code, rows in training.items() if rows})
        self.digests = {language: keys.example_digests(examples) for language, examples in training.items()}
        self.words = {code: [len(example.text.split()) for example in rows] for code, rows in training.items()}
        self.tests = {target: self._load(target, "test") for target in run.study.targets_of(name)}
        self.pools = {target: self._pool(target) for target in self.tests}
        self.measures = {pair: self._measure(*pair) for pair in product(run.study.models, run.study.measures)}
        self._covers: dict[tuple[str, int], dict[int, Rows]] = {}

    def cells(self) -> Iterator[Cell]:
        study = self.run.study
        inputs = {target: keys.fingerprint(_texts(self._scored(target))) for target in self.tests}
        frozen = {name: model.fingerprint for name, model in self.run.manifest.models.items()}
        grid = product(study.models, self.tests, self.task.budgets, study.strategies, study.seeds)
        for model, target, budget, strategy, seed in grid:
            rows = self._select(model, target, budget, strategy, seed)
            digests = [self.digests[language][row] for language in sorted(rows) for row in rows[language]]
            training = keys.training_key(self.task.kind, digests, frozen[model], study.training, seed)
            yield Cell(
                task=self.name,
                model=model,
                target=target,
                budget=budget,
                strategy=strategy.label,
                seed=seed,
                allocation={language: len(picked) for language, picked in rows.items()},
                words=sum(sum(map(self.words[code].__getitem__, picked)) for code, picked in rows.items()),
                training=training,
                prediction=keys.prediction_key(training, inputs[target]),
            )

    def save_sample(self, cell: Cell) -> None:
        """Selects the rows again, which is cheaper than holding every cell's."""
        strategy = next(strategy for strategy in self.run.study.strategies if strategy.label == cell.strategy)
        rows = self._select(cell.model, cell.target, cell.budget, strategy, cell.seed)
        sample = Sample(corpora={code: self.fingerprints[code, "train"] for code in rows}, rows=rows)
        store, key = self.run.store, layout.sample(cell.training)
        with suppress(Missing):
            if store.load(key)["corpora"] == sample.corpora:
                return
        # An earlier sample may find the same examples in corpora that this run has not checked for damage.
        store.save(key, sample.model_dump(), replace=True)

    def save_tests(self) -> dict[str, str]:
        return {target: save_examples(self.run.store, self._scored(target)) for target in self.tests}

    def similarities(self) -> Iterator[Similarity]:
        for (model, name), measure in self.measures.items():
            values = {target: dict(column) for target, column in measure.whole.items()}
            yield Similarity(task=self.name, model=model, measure=name, values=values)

    def left_out(self) -> Iterator[LeftOut]:
        for language in self.languages:
            for reason in dict.fromkeys(self._reasons_to_leave_out(language)):
                yield LeftOut(task=self.name, language=language, reason=reason)

    def _reasons_to_leave_out(self, language: str) -> Iterator[str]:
        targets = [target for target in self.tests if target != language]
        if not targets:
            return
        if language not in (self.task.sources or self.languages):
            yield "not among the task's sources"
        elif language not in self.sources.texts:
            yield "no training rows, so it is never a source"
        else:
            yield from filter(None, (measure.objection(language, targets) for measure in self.measures.values()))

    def _load(self, language: str, split: str) -> list[Example]:
        fingerprint = self.fingerprints.get((language, split))
        return load_examples(self.run.store, fingerprint) if fingerprint else []

    def _pool(self, target: str) -> Pool:
        if not self.tests[target]:
            tested = [language for language, split in self.fingerprints if split == "test"]
            raise InputError(f"Task '{self.name}' has no test set for this {unknown('target', target, tested)}")
        return Pool(self.sources, target, _texts(self._load(target, "train")), _texts(self.tests[target]))

    def _scored(self, target: str) -> list[Example]:
        """The test examples within the task's limit, which no seed and no label changes."""
        test = self.tests[target]
        return [test[row] for row in sorted(shuffled(_texts(test), target, seed=0)[: self.task.test_limit])]

    def _select(self, model: str, target: str, budget: int, strategy: Strategy, seed: int) -> Rows:
        if strategy.name == "coverage":
            if (target, seed) not in self._covers:
                self._covers[target, seed] = self.pools[target].cover(self.task.budgets, seed)
            return self._covers[target, seed][budget]
        measure = self.run.study.measure_of(strategy)
        allocation = allocate(
            strategy.name,
            target=target,
            budget=budget,
            available=self.pools[target].available,
            similarity=self.measures[model, measure].towards(target) if measure else None,
            k=strategy.k,
            alpha=strategy.alpha,
            seed=seed,
        )
        return self.pools[target].sample(allocation, seed)

    def _measure(self, model: str, name: str) -> Measure:
        store = self.run.store
        if name == TEXT_OVERLAP:
            return self._overlap
        if name == COSINE_GAP:
            return Measure(name, store.load(layout.similarity(self.run.similarity_key(model))))
        return Measure(name, read_matrix(store.load_bytes(layout.raw(self.run.manifest.matrices[name])), name))

    @cached_property
    def _overlap(self) -> Measure:
        return text_overlap(self.sources, self.pools)
