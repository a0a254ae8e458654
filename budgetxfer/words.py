"""Splits text of any script into words, with no model and no knowledge of the language."""

import re
import unicodedata
from itertools import islice

import regex

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}]"
_WORD = regex.compile(rf"[\w--{_UNSPACED}]+", regex.VERSION1)
_PAIR = regex.compile(rf"{_UNSPACED}{{2}}")
_NOT_LANGUAGE = ("@", "http://", "https://")
MENTION_OR_LINK = re.compile(r"@\w+|https?://\S+")
_LETTERS = re.compile(r"[^\W\d_]+")
_FRAGMENT_WORDS = 2

_LETTER = rf"[[\w\p{{Cf}}]--{_UNSPACED}]"
_TOKEN = regex.compile(
    rf"""https?://\S*[\w/]
    | (?:\p{{Lu}}\.){{2,}}(?!\w)                # U.S.
    | (?:[@\#]|(?<!\w)['‘’](?=[yY]))? {_LETTER}++   # @user, or the Hausa 'yan
      (?: (?:['‘’`] | (?<=\d)[.,:/](?=\d) | (?<=\p{{L}})-(?=\d)) {_LETTER}++ )*   # ng'ombe, 3.5, Covid-19
    | \.{{2,}} | ፡፡ | ::
    | [^\s\x1c-\x1f] (?:[\p{{M}}\p{{Emoji_Modifier}}] | \u200d\p{{So}})*""",
    regex.VERSION1 | regex.VERBOSE,
)
_SPACED = re.compile(r"\S+")
_WORD_SPACE = re.compile(r"(?<=\w)፡(?=\w)")  # older Ethiopic text has this mark in place of a space

Place = tuple[int, int]  # a start and an end, in code points


def word_places(text: str) -> list[Place]:
    """Where each word and each punctuation mark of running text stands. They are parted as in MasakhaNER."""
    return [token.span() for token in _TOKEN.finditer(text)]


def spaced_places(text: str) -> list[Place]:
    """The same, for text whose words are already parted by spaces."""
    return [token.span() for token in _SPACED.finditer(text)]


def with_spaces(text: str) -> str:
    """The text as its words are counted and paid for."""
    return _WORD_SPACE.sub(" ", text)


def is_punctuation(word: str) -> bool:
    return not any(map(str.isalnum, word))


def squeezed(text: str) -> str:
    """What is left of a text after any tool has spaced and normalised it in its own way."""
    return unicodedata.normalize("NFD", "".join(text.split()))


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
