"""Splits text of any script into words, with no model and no knowledge of the language."""

import regex

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}]"
_WORD = regex.compile(rf"[\w--{_UNSPACED}]+", regex.VERSION1)
_PAIR = regex.compile(rf"{_UNSPACED}{{2}}")
_NOT_LANGUAGE = ("@", "http://", "https://")


def terms(chunk: str) -> list[str]:
    """The words in a run of text that has no spaces. In a script that writes none, each two characters are a term."""
    if chunk.isascii() and chunk.isalnum():
        return [chunk]
    return [] if chunk.startswith(_NOT_LANGUAGE) else _WORD.findall(chunk) + _PAIR.findall(chunk, overlapped=True)
