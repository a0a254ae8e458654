"""Random orders that come from hashes, so they ignore labels, the order of a file and every other language."""

import hashlib
from collections import Counter
from collections.abc import Sequence


def shuffled(texts: Sequence[str], language: str, seed: int) -> list[int]:
    """Every row, in sampling order. A sample is a prefix, so a smaller one nests in a larger one."""
    copies: dict[str, int] = {}
    hashes = []
    for text in texts:
        copies[text] = copy = copies.get(text, -1) + 1
        hashes.append(_hash(f"{seed}\0{language}\0{text}\0{copy}"))
    return sorted(range(len(texts)), key=hashes.__getitem__)


def hold_out(texts: Sequence[str], fraction: float, seed: int) -> tuple[list[int], list[int]]:
    """The training rows and the validation rows. Copies of one text stay together, and training is never empty."""
    room = min(round(fraction * len(texts)), len(texts) - 1)
    copies = Counter(texts)
    held = set()
    for text in sorted(copies, key=lambda text: _hash(f"{seed}\0{text}")):
        if copies[text] <= room:
            held.add(text)
            room -= copies[text]
    training = [row for row, text in enumerate(texts) if text not in held]
    return training, [row for row, text in enumerate(texts) if text in held]


def _hash(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()
