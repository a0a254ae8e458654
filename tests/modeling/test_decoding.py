from itertools import pairwise, product

import numpy as np
import pytest

from budgetxfer.modeling.decoding import best_labels

LABELS = ["I-LOC", "O", "B-PER", "I-PER", "B-LOC"]


@pytest.mark.parametrize("seed", range(20))
def test_viterbi_finds_the_likeliest_valid_tags(seed):
    scores = np.random.default_rng(seed).normal(size=(1 + seed % 4, len(LABELS)))
    valid = (
        tags
        for tags in product(LABELS, repeat=len(scores))
        if all(tag[0] != "I" or tag[2:] == before[2:] for before, tag in pairwise(["O", *tags]))
    )
    best = max(valid, key=lambda tags: sum(row[LABELS.index(tag)] for row, tag in zip(scores, tags, strict=True)))
    assert best_labels([scores], LABELS, "viterbi") == [" ".join(best)]
    assert best_labels([scores], LABELS) == [" ".join(LABELS[row.argmax()] for row in scores)]
