"""A similarity measure as one task's strategies see it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from budgetxfer.errors import InputError
from budgetxfer.selection.candidates import Matrix

COSINE_GAP, TEXT_OVERLAP = "cosine-gap", "text-overlap"


@dataclass(frozen=True)
class Measure:
    name: str
    matrices: Mapping[str, Matrix]  # one for each target, so that no target's plan depends on the others

    @property
    def whole(self) -> Matrix:
        own_columns = {target: matrix[target] for target, matrix in self.matrices.items() if target in matrix}
        return {**next(iter(self.matrices.values())), **own_columns}

    def towards(self, target: str) -> Matrix:
        if self.matrices[target].get(target):
            return self.matrices[target]
        lack = "no parallel text, which cosine gap needs" if self.name == COSINE_GAP else f"no values in {self.name}"
        raise InputError(f"The target '{target}' has {lack}. Add that, or set 'similarity: {TEXT_OVERLAP}'.")

    def reason_to_leave_out(self, source: str, targets: Iterable[str]) -> str | None:
        """Why this source cannot be picked for some of the targets, if so."""
        unscored = [target for target in targets if source not in self.towards(target)[target]]
        if not unscored:
            return None
        if self.name == COSINE_GAP:
            return "no parallel text, so strategies that use cosine gap cannot pick it"
        return f"no value for {', '.join(unscored)} in {self.name}, so strategies that use it cannot pick it"
