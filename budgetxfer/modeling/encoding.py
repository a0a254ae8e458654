"""Text to subword sequences, each with the places where the head reads a label."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np
from transformers import PreTrainedTokenizerFast

from budgetxfer.tasks import Kind, units

_IMPOSSIBLE = np.float32(-30)  # as a log-probability


class Piece(NamedTuple):
    """One sequence for the model: a whole sentence, or a window of a long one."""

    ids: list[int]
    reads: list[int]  # the positions that feed the head
    sentence: int
    units: list[int]  # which of the sentence's words each read labels; [0] for a whole-sentence label
    truncated: bool = False


def encode(tokenizer: PreTrainedTokenizerFast, kind: Kind, texts: Sequence[str], max_length: int) -> list[Piece]:
    """A long text is truncated for classification. For NER it is split into windows that label every word once."""
    if not texts:
        return []
    if kind == "classification":
        rows = tokenizer(list(texts), truncation=True, max_length=max_length, return_attention_mask=False).encodings
        return [Piece(row.ids, [0], sentence, [0], bool(row.overflowing)) for sentence, row in enumerate(rows)]

    sentences = [text.split(" ") for text in texts]
    subwords = _subwords(tokenizer, list(dict.fromkeys(chain.from_iterable(sentences))))
    before, after = _special_tokens(tokenizer)
    room = max_length - len(before) - len(after)
    pieces = []
    for sentence, words in enumerate(sentences):
        parts = [subwords[word] for word in words]
        ids = list(chain.from_iterable(parts))
        starts = accumulate(map(len, parts), initial=0)
        word_at = {start: word for word, (part, start) in enumerate(zip(parts, starts, strict=False)) if part}
        for start, owned in _windows(len(ids), room):
            if firsts := [position for position in owned if position in word_at]:
                reads = [len(before) + position - start for position in firsts]
                labelled = [word_at[position] for position in firsts]
                pieces.append(Piece([*before, *ids[start : start + room], *after], reads, sentence, labelled))
    return pieces


def scores_by_text(
    kind: Kind, texts: Sequence[str], pieces: Iterable[Piece], reads: np.ndarray, labels: Sequence[str]
) -> list[np.ndarray]:
    """Sorts the log-probabilities of the pieces' reads into an array for each text, with a row for each unit."""
    starts = np.cumsum([0, *(len(units(kind, text)) for text in texts)])
    # A word that has no subwords, such as a lone zero-width space, is outside any entity.
    scores = np.tile(np.where(np.array(labels) == "O", 0, _IMPOSSIBLE), (starts[-1], 1))
    scores[[starts[piece.sentence] + unit for piece in pieces for unit in piece.units]] = reads
    return [scores[start:end] for start, end in pairwise(starts)]


def _subwords(tokenizer: PreTrainedTokenizerFast, words: list[str]) -> dict[str, list[int]]:
    """A pre-split word is encoded without regard to its neighbours, so each distinct one is encoded once."""
    rows = tokenizer(
        [[word] for word in words],
        is_split_into_words=True,
        add_special_tokens=False,
        return_attention_mask=False,
        verbose=False,
    )
    return dict(zip(words, rows["input_ids"], strict=True))


def _special_tokens(tokenizer: PreTrainedTokenizerFast) -> tuple[list[int], list[int]]:
    probe = tokenizer("a")
    text = [position for position, sequence in enumerate(probe.sequence_ids()) if sequence is not None]
    return probe["input_ids"][: text[0]], probe["input_ids"][text[-1] + 1 :]


def _windows(length: int, room: int) -> Iterator[tuple[int, range]]:
    """Each window's start and the positions that it labels. Windows overlap, so that no word lacks context."""
    margin = room // 8
    start = done = 0
    while start + room < length:
        yield start, range(done, start + room - margin)
        done = start + room - margin
        start = done - margin
    yield start, range(done, length)
