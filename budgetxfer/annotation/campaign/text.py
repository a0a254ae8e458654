"""Raw text to the sentences that can be bought."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

import regex

from budgetxfer.annotation.campaign.config import Campaign
from budgetxfer.annotation.campaign.folder import File
from budgetxfer.annotation.campaign.records import Sentence
from budgetxfer.artifacts import keys
from budgetxfer.corpora.readers import read_with_columns
from budgetxfer.corpora.sentences import split_sentences
from budgetxfer.errors import InputError
from budgetxfer.study.schema import Columns
from budgetxfer.words import MENTION_OR_LINK, squeezed

MOST_SENTENCES = 1_000_000
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ufffe\uffff]")  # a spreadsheet cannot hold these
_NOT_WORDS = regex.compile(r"\W+")
_LETTER = regex.compile(r"\p{L}")
_DOCUMENTS = (".doc", ".docx", ".odt", ".pdf", ".rtf")


def copy_key(text: str) -> str:
    """What two copies of a sentence share, whatever their case, spacing, punctuation, mentions and links."""
    return _NOT_WORDS.sub("", unicodedata.normalize("NFC", MENTION_OR_LINK.sub("", text).casefold()))


def read_text(files: Sequence[File], campaign: Campaign) -> tuple[dict[str, Sentence], int]:
    """The distinct sentences by their `copy_key`, and how many were dropped as copies or for having no letter."""
    distinct: dict[str, Sentence] = {}
    count = 0
    for file in files:
        for text, line, row_id in _units(file, campaign):
            count += 1
            if (key := copy_key(text)) not in distinct and _LETTER.search(key):
                name = "s-" + keys.sha256(squeezed(text).encode())[:12]
                distinct[key] = Sentence(id=name, text=text, source=f"{file.name}, line {line}", row_id=row_id)
            if count > MOST_SENTENCES:
                raise InputError(f"The campaign's text has over {MOST_SENTENCES:,} sentences. Give it a sample.")
    if not distinct:
        raise InputError(f"{files[0].name} has no text to label. Add some, or correct the campaign's 'text'.")
    return distinct, count - len(distinct)


def _units(file: File, campaign: Campaign) -> Iterator[tuple[str, int, str]]:
    if file.name.lower().endswith(_DOCUMENTS):
        raise InputError(f"{file.name} is a formatted document. Save it as plain UTF-8 text.")
    if not file.data.strip():
        return
    corpus = read_with_columns(file.data, file.name, "text", Columns(text=campaign.columns.text))
    texts, ids = corpus.exact or [text for text, _ in corpus.examples], corpus.ids or [""] * len(corpus.lines)
    for text, line, row_id in zip(texts, corpus.lines, ids, strict=True):
        clean = _CONTROL.sub(" ", text.replace("\r\n", "\n")).strip()
        if campaign.task != "ner":
            yield clean, line, row_id
        else:
            yield from ((each, line, row_id) for part in clean.split("\n") for each in split_sentences(part.strip()))
