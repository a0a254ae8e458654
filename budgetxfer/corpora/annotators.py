"""Several columns of tags in one file: which of them are annotators', and what their majority says."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from budgetxfer.corpora.corpus import Corpus
from budgetxfer.corpora.tags import Token, parse_tag, refuse_tag

TaggedWord = tuple[int, str, list[str]]  # line, word, each annotator's tag

_CHUNKS = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "NC", "VC", "PC"}
_PARTS_OF_SPEECH = {"NOUN", "PROPN", "VERB", "ADJ", "ADV", "ADP", "PRON", "PUNCT", "NN", "NNP", "VB", "VBD"}


def entity_columns(columns: Mapping[int, Sequence[str]]) -> list[int]:
    """Of these columns of tags, the annotators'. Columns that share no entity type are layers, and the last is read."""
    types = {at: [_entity(tag) for tag in tags if _entity(tag)] for at, tags in columns.items()}
    users = Counter(entity for found in types.values() for entity in set(found))
    shared = {entity for entity, times in users.items() if times > 1} - _CHUNKS - _PARTS_OF_SPEECH

    def is_syntax(at: int) -> bool:
        """Chunks go by well-known names, or else give themselves away by covering nearly every word."""
        named = sum(entity in _CHUNKS or entity in _PARTS_OF_SPEECH for entity in types[at])
        covers_text = len(types[at]) > 2 / 3 * len(columns[at])
        return 2 * named > len(types[at]) or (covers_text and at != max(columns) and shared.isdisjoint(types[at]))

    candidates = [at for at in columns if not is_syntax(at)] or list(columns)
    if shared:
        return candidates
    return ([at for at in candidates if types[at]] or candidates)[-1:]


def majority(sentence: Sequence[TaggedWord], corpus: Corpus, name: str) -> Iterator[Token]:
    """Each word gets the entity type that most annotators gave it. A tie goes to the leftmost of those who tie."""
    corpus.note("sentences with a column for each annotator, read by majority vote", sentence[0][0])
    left_open = [""] * len(sentence[0][2])  # the entity that each annotator's last tag leaves open
    previous = ""
    for line, word, tags in sentence:
        parsed = [parse_tag(tag) or refuse_tag(name, line, word, tag) for tag in tags]
        types = [_entity(tag) for tag in tags]
        (winner, votes), *others = Counter(types).most_common()
        if others and others[0][1] == votes:
            corpus.note("words on which the annotators tie, given the leftmost one's tag", line)
        continues = Counter(
            prefix in "IMEL" and opened == winner
            for (prefix, entity), opened in zip(parsed, left_open, strict=True)
            if entity == winner
        )
        if not winner:
            yield line, word, "O"
        elif winner == previous and continues.most_common(1)[0][0]:
            yield line, word, f"I-{winner}"
        else:
            yield line, word, f"B-{winner}"
        left_open = [entity if prefix in "BIM" else "" for prefix, entity in parsed]
        previous = winner


def _entity(tag: str) -> str:
    _, entity = parse_tag(tag) or ("O", "")
    return "" if entity == "O" else entity
