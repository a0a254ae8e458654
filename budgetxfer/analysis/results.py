"""The results table: one row a cell, and the grid that those rows lay out."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from statistics import fmean, stdev
from typing import Any, NamedTuple

CELL = ("task", "model", "target", "budget", "strategy", "seed")
# Scores this close differ only by floating-point rounding.
TIE = 1e-12


@dataclass(frozen=True)
class Result:
    """One cell. What follows `examples` is known only for a run, or from the results file that a run wrote."""

    task: str
    model: str
    target: str
    budget: int
    strategy: str
    seed: int
    f1: float | None
    examples: int | None
    words: int | None = None
    allocation: Mapping[str, int] = field(default_factory=dict)
    training: str = ""
    collapsed: bool = False
    guessing: float | None = None
    majority: float | None = None
    missing_because: str = ""
    unit: str = "sentences"  # of the budget
    entities: int | None = None

    @property
    def spent(self) -> int | None:
        return self.words if self.unit == "words" else self.examples

    @property
    def place(self) -> tuple:
        return self.task, self.model, self.target, self.budget, self.strategy, self.seed

    @property
    def is_at_floor(self) -> bool:
        return is_at_floor([self])


class Panel(NamedTuple):
    """A task and a model, the unit that gets a table or a figure of its own."""

    task: str
    model: str
    slug: str  # safe in a file name

    @property
    def title(self) -> str:
        return f"{self.task} with {self.model}"


class Average(NamedTuple):
    mean: float | None
    sd: float | None  # over seeds
    seeds: int


@dataclass(frozen=True)
class Results:
    cells: list[Result]
    kinds: Mapping[str, str]  # each strategy's label -> the strategy that it names
    baseline: str
    _groups: dict[tuple[str, ...], dict[tuple, list[Result]]] = field(default_factory=dict, compare=False, repr=False)

    def where(self, **values: object) -> list[Result]:
        """The cells that have these values. Each set of fields is indexed once."""
        fields = tuple(values)
        if fields not in self._groups:
            self._groups[fields] = group(self.cells, *fields)
        return self._groups[fields].get(tuple(values.values()), [])

    @property
    def strategies(self) -> list[str]:
        return list(self.kinds)

    def unit(self, task: str) -> str:
        return self.where(task=task)[0].unit

    def labelled(self, kind: str) -> list[str]:
        return [label for label, its_kind in self.kinds.items() if its_kind == kind]

    @cached_property
    def tasks(self) -> list[str]:
        return distinct(self.cells, "task")

    @cached_property
    def models(self) -> list[str]:
        return distinct(self.cells, "model")

    @cached_property
    def targets(self) -> dict[str, list[str]]:
        return {task: distinct(self.where(task=task), "target") for task in self.tasks}

    @cached_property
    def budgets(self) -> dict[str, list[int]]:
        return {task: sorted(distinct(self.where(task=task), "budget")) for task in self.tasks}

    @cached_property
    def seeds(self) -> dict[str, list[int]]:
        return {task: distinct(self.where(task=task), "seed") for task in self.tasks}

    @cached_property
    def panels(self) -> list[Panel]:
        pairs = list(product(self.tasks, self.models))
        return [Panel(*pair, slug) for pair, slug in zip(pairs, slugs(map("-".join, pairs)), strict=True)]

    @property
    def size(self) -> int:
        """The cells in the whole grid, with or without a row."""
        places = sum(len(self.targets[task]) * len(self.budgets[task]) * len(self.seeds[task]) for task in self.tasks)
        return places * len(self.models) * len(self.kinds)

    @cached_property
    def missing(self) -> list[Result]:
        present = {cell.place for cell in self.cells}
        absent = [
            Result(*place, f1=None, examples=None, missing_because="the results table has no row for it")
            for task in self.tasks
            for place in product(
                [task], self.models, self.targets[task], self.budgets[task], self.strategies, self.seeds[task]
            )
            if place not in present
        ]
        return [cell for cell in self.cells if cell.f1 is None] + absent

    def conditions(self) -> Iterator[tuple[Panel, int]]:
        return ((panel, budget) for panel in self.panels for budget in self.budgets[panel.task])

    def arm(self, panel: Panel, budget: int, strategy: str) -> list[Result]:
        """One strategy's cells under one condition, over targets and seeds."""
        return self.where(task=panel.task, model=panel.model, budget=budget, strategy=strategy)

    def average(self, panel: Panel, budget: int, strategy: str) -> Average:
        return average(self.arm(panel, budget, strategy), len(self.targets[panel.task]))


def average(cells: Iterable[Result], targets: int = 1) -> Average:
    """The mean of the targets' means. There is none if a target has no score: losing a hard one would be a gain."""
    scored = [cell for cell in cells if cell.f1 is not None]
    by_target = group(scored, "target").values()
    if len(by_target) < targets:
        return Average(None, None, 0)
    by_seed = [fmean(scores(cells)) for cells in group(scored, "seed").values() if len(cells) == targets]
    mean = fmean(fmean(scores(cells)) for cells in by_target)
    return Average(mean, stdev(by_seed) if len(by_seed) > 1 else None, len(by_seed))


def scores(cells: Iterable[Result]) -> list[float]:
    return [cell.f1 for cell in cells if cell.f1 is not None]


def mean_of(items: Iterable[object], name: str) -> float | None:
    known = [value for item in items if (value := getattr(item, name)) is not None]
    return fmean(known) if known else None


def floor_of(cells: Sequence[Result]) -> float | None:
    """The mean of each cell's floor: the F1 of guessing or of a constant answer, whichever is higher on its target."""
    known = ([floor for floor in (cell.guessing, cell.majority) if floor is not None] for cell in cells)
    floors = [max(both) for both in known if both]
    return fmean(floors) if floors else None


def is_at_floor(cells: Sequence[Result]) -> bool:
    f1, floor = mean_of(cells, "f1"), floor_of(cells)
    return f1 is not None and floor is not None and f1 <= floor + TIE


def count_trainings(cells: Iterable[Result]) -> int | None:
    return len({cell.training for cell in cells if cell.training}) or None


def group(items: Iterable[Any], *fields: str) -> dict[tuple, list[Any]]:
    groups = defaultdict(list)
    for item in items:
        groups[tuple(getattr(item, name) for name in fields)].append(item)
    return dict(groups)


def distinct(items: Iterable[object], name: str) -> list[Any]:
    return list(dict.fromkeys(getattr(item, name) for item in items))


def slugs(names: Iterable[str]) -> list[str]:
    """A distinct file name for each name. Only a numbered one holds an underscore, so none can clash."""
    found: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        slug = "-".join(re.findall(r"[a-z0-9]+", name.lower()))[:60]
        found[f"{slug}_{number}" if not slug or slug in found else slug] = None
    return list(found)
