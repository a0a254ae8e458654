"""Turns tagged words, in any of the usual schemes, into an IOB2 example."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from budgetxfer.corpora.corpus import Corpus, canonical_label
from budgetxfer.files.text import error_at, excerpt

Token = tuple[int, str, str]  # line, word, tag

_TAG = re.compile(r"([BIESLUM])[-_](\w\S*)")


@lru_cache(maxsize=4096)
def parse_tag(tag: str) -> tuple[str, str] | None:
    """The prefix and the entity type, or None if this is not a tag."""
    tag = canonical_label("ner", tag)
    if tag == "O":
        return "O", ""
    return (match[1], match[2]) if (match := _TAG.fullmatch(tag)) else None


def add_sentence(corpus: Corpus, tokens: Iterable[Token], name: str) -> None:
    words: list[str] = []
    tags: list[str] = []
    start, open_entity = 0, ""
    for line, word, tag in tokens:
        prefix, entity = parse_tag(tag) or refuse_tag(name, line, word, tag)
        if entity == "O":
            corpus.note("tags such as B-O and I-O, read as O", line)
            prefix, entity = "O", ""
        pieces = word.split()
        if not pieces:
            corpus.note("tags with no word, dropped", line)
            open_entity = "" if prefix in "OBSU" else open_entity
            continue
        if entity and prefix not in "BSU" and entity != open_entity:
            corpus.note("entities that open with I-, read as B-", line)
            prefix = "B" if prefix in "IM" else "S"
        tags.append(f"{'B' if prefix in 'BSU' else 'I'}-{entity}" if entity else "O")
        if len(pieces) > 1:
            if "\n" in word:
                raise error_at(name, line, 'this word runs on into the next rows. In a CSV, write the word " as """".')
            corpus.note("words that hold a space, split", line)
            tags += [f"I-{entity}" if entity else "O"] * (len(pieces) - 1)
        words += pieces
        start, open_entity = start or line, entity if prefix in "BIM" else ""
    if words:
        corpus.add(start, unicodedata.normalize("NFC", " ".join(words)), " ".join(tags))


def refuse_tag(name: str, line: int, word: str, tag: str) -> tuple[str, str]:
    problem = f"{excerpt(tag)} is not a tag" if tag.strip() else "the tag is missing"
    fix = "Give each word one tag" if not tag.isdecimal() else "Write tags by name and not by number"
    raise error_at(name, line, f"{problem} after {excerpt(word)}. {fix}, such as O, B-PER or I-PER.")
