"""Which of the labels that exist a base model trains on."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from budgetxfer.artifacts import keys
from budgetxfer.artifacts.records import Base
from budgetxfer.artifacts.runs import Run
from budgetxfer.errors import InputError
from budgetxfer.selection.candidates import Candidates
from budgetxfer.selection.sources import Sources

Rows = dict[str, list[int]]  # language -> its rows in sampling order; the languages in the order of picking


class FreeLabels:
    """Equal random samples of the languages that are no target, without any copy of `kept_out`."""

    def __init__(self, run: Run, task: str, sources: Sources, kept_out: Collection[str]) -> None:
        self.run, self.task = run, task
        allowed = sources.outside(kept_out)
        for code in run.study.kept_from_base:
            allowed &= ~sources.of_language(code)
        if not allowed.any():
            raise InputError(
                f"Task '{task}' has free_labels, but no language other than the study's targets has training "
                "examples. Add such a language, or remove free_labels."
            )
        wanted = run.study.tasks[task].free_labels
        self.positions = sources.shuffled(Base.seed, allowed)[: wanted if isinstance(wanted, int) else None]
        chosen = Candidates(sources, self.positions, target="")
        self.rows: Rows = chosen.corpus_rows(np.arange(len(chosen)))
        self.words = int(chosen.words.sum())

    def base(self, model: str, digests: Mapping[str, Sequence[bytes]]) -> Base:
        study, frozen = self.run.study, self.run.manifest.models[model].fingerprint
        kind, recipe = study.tasks[self.task].kind, study.training.for_base()
        return Base(
            task=self.task,
            model=model,
            allocation={language: len(picked) for language, picked in self.rows.items()},
            words=self.words,
            training=keys.training_key(kind, digests_of(self.rows, digests), frozen, recipe, Base.seed),
        )


def digests_of(rows: Rows, digests: Mapping[str, Sequence[bytes]]) -> list[bytes]:
    """In the order in which a sample is loaded."""
    return [digests[language][row] for language in sorted(rows) for row in rows[language]]
