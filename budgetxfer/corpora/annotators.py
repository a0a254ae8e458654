"""Several annotators: which columns of a file are theirs, and what their majority says."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import repeat

from budgetxfer.corpora.corpus import Corpus
from budgetxfer.corpora.tags import Token, parse_tag, refuse_tag
from budgetxfer.tasks import Kind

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
    """A tie goes to the leftmost of those who tie."""
    corpus.note("sentences with a column for each annotator, read by majority vote", sentence[0][0])
    parsed = ([parse_tag(tag) or refuse_tag(name, line, word, tag) for tag in tags] for line, word, tags in sentence)
    for (line, word, _), (tag, is_tie) in zip(sentence, _votes(parsed), strict=True):
        if is_tie:
            corpus.note("words on which the annotators tie, given the leftmost one's tag", line)
        yield line, word, tag


def settle(kind: Kind, labels: Sequence[str]) -> str | None:
    """The majority of several people's labels for one text, or None if they tie on any part of it."""
    if kind != "ner":
        label, is_tie = _winner(labels)
        return None if is_tie else label
    words = zip(*(label.split() for label in labels), strict=True)
    votes = list(_votes([(tag[0], tag[2:]) for tag in tags] for tags in words))
    return None if any(is_tie for _, is_tie in votes) else " ".join(tag for tag, _ in votes)


def _votes(words: Iterable[Sequence[tuple[str, str]]]) -> Iterator[tuple[str, bool]]:
    """Each word gets the entity type that most annotators gave it. Those who gave it decide where the entity begins."""
    left_open: Iterable[str] = repeat("")  # the entity that each annotator's last tag leaves open
    previous = ""
    for parsed in words:
        winner, is_tie = _winner(["" if entity == "O" else entity for _, entity in parsed])
        continues = False
        if winner and winner == previous:
            pairs = zip(parsed, left_open, strict=False)
            views = [prefix in "IMEL" and opened == winner for (prefix, entity), opened in pairs if entity == winner]
            continues, is_split = _winner(views)
            is_tie |= is_split
        yield f"{'I' if continues else 'B'}-{winner}" if winner else "O", is_tie
        left_open = [entity if prefix in "BIM" else "" for prefix, entity in parsed]
        previous = winner


def _winner[Vote](votes: Sequence[Vote]) -> tuple[Vote, bool]:
    """The commonest vote, and whether another is as common."""
    (winner, most), *others = Counter(votes).most_common()
    return winner, bool(others) and others[0][1] == most


def _entity(tag: str) -> str:
    _, entity = parse_tag(tag) or ("O", "")
    return "" if entity == "O" else entity
