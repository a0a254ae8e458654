"""What a run knows beyond its results table."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from budgetxfer.analysis.results import Results
from budgetxfer.artifacts.records import Finding, Manifest, Plan, Similarity, TrainingRecord
from budgetxfer.study.schema import Study
from budgetxfer.study.strategies import names_that_need
from budgetxfer.tasks import Tally


@dataclass(frozen=True)
class Details:
    run_id: str
    manifest: Manifest
    plan: Plan
    findings: list[Finding]
    trainings: Mapping[str, TrainingRecord]  # by key; a failed training has none
    tallies: Mapping[tuple, Mapping[str, Tally]]  # by a scored cell's place
    previous: Manifest | None  # None also when that run can no longer be read
    reported: datetime

    @property
    def study(self) -> Study:
        return self.manifest.study

    @property
    def similarities(self) -> list[Similarity]:
        """Cosine gaps are measured for all tasks at once. Each matrix here keeps its own task's sources."""
        narrowed = []
        for matrix in self.plan.similarities:
            own = {file.language for file in self.manifest.datasets[matrix.task].files}
            values = {
                target: {source: value for source, value in column.items() if source in own and source != target}
                for target, column in matrix.values.items()
                if target in self.study.targets_of(matrix.task)
            }
            narrowed.append(matrix.model_copy(update={"values": values}))
        return narrowed


def strategies_that_need(
    need: Literal["target_text", "target_labels"], results: Results, details: Details | None
) -> list[str]:
    """The paper's strategies read nothing of the target, so the report marks those that do."""
    if details is None:
        return [label for name in names_that_need(need) for label in results.labelled(name)]
    return details.manifest.strategies_that_need(need)
