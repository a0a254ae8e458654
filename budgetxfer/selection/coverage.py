"""The coverage strategy: pick the source sentences that hold the target's words."""

import heapq
import math
from collections import Counter
from collections.abc import Iterator, Sequence

from budgetxfer.tasks import Kind


def by_coverage(kind: Kind, candidates: Sequence[str], target_text: Sequence[str]) -> Iterator[int]:
    """Every candidate's index, best first."""

    def terms(text: str) -> list[str]:
        return [w for w in text.split() if w[0].isupper() or w[0].isdigit()] if kind == "ner" else text.lower().split()

    counts = Counter(term for text in target_text for term in terms(text))
    worth = {term: math.log1p(count) for term, count in counts.items()}
    held = [sorted(worth.keys() & terms(text)) for text in candidates]

    def entry(index: int) -> tuple[float, int]:
        return -sum(worth[term] for term in held[index]) / (len(candidates[index].split()) + 15), index

    heap = sorted(map(entry, range(len(candidates))))
    while heap:
        fresh = entry(heapq.heappop(heap)[1])
        if heap and fresh > heap[0]:
            heapq.heappush(heap, fresh)
            continue
        for term in held[fresh[1]]:
            worth[term] *= 0.3
        yield fresh[1]
