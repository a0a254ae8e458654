"""A similarity measure as one task's strategies see it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from budgetxfer.errors import InputError
from budgetxfer.selection.overlap import Overlap
from budgetxfer.selection.pool import Pool, Sources
from budgetxfer.selection.strategies import Matrix
from budgetxfer.study.schema import COSINE_GAP, TEXT_OVERLAP


@dataclass(frozen=True)
class Measure:
    name: str
    matrix: Matrix
    # Columns that replace the matrix's for their own target alone, so that no target's plan depends on the others.
    own_columns: Matrix = field(default_factory=dict)

    @property
    def whole(self) -> Matrix:
        return {**self.matrix, **self.own_columns}

    def towards(self, target: str) -> Matrix:
        if column := self.whole.get(target):
            return {**self.matrix, target: column}
        lack = "no parallel text, which cosine gap needs" if self.name == COSINE_GAP else f"no values in {self.name}"
        raise InputError(f"The target '{target}' has {lack}. Add that, or set 'similarity: {TEXT_OVERLAP}'.")

    def objection(self, source: str, targets: Iterable[str]) -> str | None:
        """Why this source cannot be picked for some of the targets, if so."""
        unscored = [target for target in targets if source not in self.towards(target)[target]]
        if not unscored:
            return None
        if self.name == COSINE_GAP:
            return "no parallel text, so strategies that use cosine gap cannot pick it"
        return f"no value for {', '.join(unscored)} in {self.name}, so strategies that use it cannot pick it"


def text_overlap(sources: Sources, pools: Mapping[str, Pool]) -> Measure:
    """Each target's column leaves out its test sentences."""
    overlap = Overlap(sources.texts)
    columns = {target: overlap.towards(pool.target_text) for target, pool in pools.items()}
    return Measure(TEXT_OVERLAP, overlap.matrix(), columns)
