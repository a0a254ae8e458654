"""Refuses a file whose letters were destroyed by a program that opened or saved it in the wrong encoding."""

import regex

from budgetxfer.corpora.corpus import Corpus
from budgetxfer.files.text import error_at, excerpt

# The share of the texts beyond ASCII that may be garbled, since scraped text always has a few. In the last two
# encodings an honest text passes for UTF-8 more often, as l’école does.
_ENCODINGS = {"Windows-1252": 0.2, "Latin-1": 0.2, "MacRoman": 0.8, "Windows-1256": 0.8}
_SAMPLE = 50  # texts
_FEWEST_CHARACTERS = 4  # fewer may pass for UTF-8 by chance
_MOST_LOST = 0.2  # the share of all texts that may have a ? where a letter belongs
_QUERY = regex.compile(r"\?\w+=")
_LOST_LETTER = regex.compile(r"\?\p{Ll}|(?<!\S)\?+\p{L}|(?<!\S)\?{2,}\W+\?{2}|^\W*\?{3}\W*$")


def refuse_garbled(corpus: Corpus, name: str) -> None:
    texts = [text for text, _ in corpus.examples]

    def refuse(text: str, cause: str) -> None:
        fix = "Go back to the original file. In a spreadsheet, import it as UTF-8 and save it as xlsx or CSV UTF-8."
        raise error_at(name, corpus.lines[texts.index(text)], f"{excerpt(text)} is garbled. {cause} {fix}")

    sample = _sample([text for text in texts if not text.isascii()])
    for encoding, most in _ENCODINGS.items():
        garbled = [text for text in sample if _was_utf8(text, encoding)]
        if len(garbled) > most * len(sample) and _beyond_ascii("".join(garbled)) >= _FEWEST_CHARACTERS:
            refuse(garbled[0], f"A program opened this UTF-8 file as {encoding} and saved it again.")
    sample = _sample(texts)
    lost = [text for text in sample if _has_lost_letters(text)]
    if len(lost) > max(1, _MOST_LOST * len(sample)):
        refuse(lost[0], "A program replaced the letters that it could not save with question marks.")


def _sample(texts: list[str]) -> list[str]:
    return texts[:: max(1, len(texts) // _SAMPLE)]


def _was_utf8(text: str, encoding: str) -> bool:
    """Whether the round trip mends most of the text. The rest allows for bytes that the encoding could not keep."""
    mended = text.encode(encoding, "replace").decode("utf-8", "ignore")
    mended_bytes = len(mended.encode()) - len(mended.encode("ascii", "ignore"))
    return 2 * mended_bytes > _beyond_ascii(text)


def _beyond_ascii(text: str) -> int:
    return len(text) - len(text.encode("ascii", "ignore"))


def _has_lost_letters(text: str) -> bool:
    if "\ufffd" in text:
        return True
    # A character that Windows-1252 lacks shows that this text was never saved in it.
    if "?" not in text or len(text.encode("Windows-1252", "ignore")) < len(text):
        return False
    return bool(_LOST_LETTER.search(_QUERY.sub("", text)))
