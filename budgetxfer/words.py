"""Splits text of any script into words, with no model and no knowledge of the language."""

import re
from itertools import islice

import regex

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}]"
_WORD = regex.compile(rf"[\w--{_UNSPACED}]+", regex.VERSION1)
_PAIR = regex.compile(rf"{_UNSPACED}{{2}}")
_NOT_LANGUAGE = ("@", "http://", "https://")
MENTION_OR_LINK = re.compile(r"@\w+|https?://\S+")
_LETTERS = re.compile(r"[^\W\d_]+")
_FRAGMENT_WORDS = 2


def terms(chunk: str) -> list[str]:
    """The words in a run of text that has no spaces. In a script that writes none, each two characters are a term."""
    if chunk.isascii() and chunk.isalnum():
        return [chunk]
    return [] if chunk.startswith(_NOT_LANGUAGE) else _WORD.findall(chunk) + _PAIR.findall(chunk, overlapped=True)


def duplicate_key(text: str) -> str:
    """What two copies of a sentence share, whatever their case, punctuation, digits, mentions and links.

    Languages share short fragments by chance, so only an exact copy matches one. A text with no letter matches nothing.
    """
    bare = MENTION_OR_LINK.sub(" ", text.casefold())
    words = (word for chunk in bare.split() for word in terms(chunk) if _LETTERS.search(word))
    if len(list(islice(words, _FRAGMENT_WORDS + 1))) > _FRAGMENT_WORDS:
        return "".join(_LETTERS.findall(bare))
    return f"={text}" if _LETTERS.search(text) else ""
