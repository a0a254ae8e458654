"""From a model's scores to labels. Imports no torch."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

Decoding = Literal["argmax", "viterbi"]


def best_labels(scores: Sequence[np.ndarray], labels: Sequence[str], decoding: Decoding = "argmax") -> list[str]:
    """One label a text, in the shape of `Example.label`. A text's `scores` are log-probabilities, a row for each unit.

    `viterbi` gives the likeliest sequence in which every I- tag continues an entity of its type.
    """
    # The last row stands for the start of the sentence.
    allowed = np.array([[not tag.startswith("I-") or tag[2:] == last[2:] for tag in labels] for last in [*labels, "O"]])
    chosen = []
    for rows in scores:
        path = rows.argmax(axis=1).tolist()
        if decoding == "viterbi" and not allowed[[-1, *path[:-1]], path].all():
            path = _viterbi(rows, np.where(allowed, 0, -np.inf))
        chosen.append(" ".join(labels[label] for label in path))
    return chosen


def chances(scores: np.ndarray, labels: Sequence[str], given: Sequence[str]) -> np.ndarray:
    """The probability that the model gives to each unit's label."""
    return np.exp(scores[np.arange(len(given)), [labels.index(label) for label in given]])


def _viterbi(rows: np.ndarray, transitions: np.ndarray) -> list[int]:
    best, predecessors = transitions[-1] + rows[0], []
    for row in rows[1:]:
        paths = best[:, None] + transitions[:-1]
        predecessors.append(paths.argmax(axis=0))
        best = paths.max(axis=0) + row
    path = [int(best.argmax())]
    for before in reversed(predecessors):
        path.append(int(before[path[-1]]))
    return path[::-1]
