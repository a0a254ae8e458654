"""CoNLL: a word and its tag on each line, and a blank line between sentences."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from budgetxfer.corpora.annotators import TaggedWord, entity_columns, majority
from budgetxfer.corpora.corpus import Corpus
from budgetxfer.corpora.tags import add_sentence, parse_tag
from budgetxfer.files.text import error_at
from budgetxfer.tasks import Example

Fields = tuple[int, list[str]]  # a line's number and its columns

_SAMPLE = 200  # sentences, from which the columns are told apart
_SAMPLE_CHARACTERS = 20_000
_REGULAR = re.compile(r"(?:\S++[ \t](?:O\n|B-(?!O\n)([A-Z]++)\n(?:\S++[ \t]I-\1\n)*))+")
_SETTING = re.compile(r"# ?[\w. ]+ = ")
_SPREADSHEET_QUOTED = re.compile(r'"[^"]*(""[^"]*)+"')


class _Layout(NamedTuple):
    width: int
    word: int
    tags: list[int]  # one column, or one for each annotator


def read_text(text: str, name: str) -> Corpus:
    usual = _usual_width(text)
    layout = _layout(list(islice(sentences(first_lines(text)), _SAMPLE)))
    corpus, number = Corpus(), 1
    for block in text.split("\n\n"):
        if layout.width == 2 and _REGULAR.fullmatch(block + "\n") and "-DOCSTART-" not in block and '""' not in block:
            fields = block.split()  # most sentences need no mending, and whole ones are read several times faster
            corpus.add(number, unicodedata.normalize("NFC", " ".join(fields[::2])), " ".join(fields[1::2]))
        else:
            for sentence in sentences(_split(block, number, usual)):
                _add(corpus, sentence, layout, name)
        number += block.count("\n") + 2
    return corpus


def write_text(examples: Iterable[Example]) -> bytes:
    pairs = (zip(text.split(" "), tags.split(" "), strict=True) for text, tags in examples)
    return "\n".join("".join(f"{word} {tag}\n" for word, tag in sentence) for sentence in pairs).encode()


def read_cells(lines: Iterable[Fields], name: str) -> Corpus:
    """CoNLL that was pasted into a spreadsheet."""
    found = list(sentences(lines))
    layout, corpus = _layout(found[:_SAMPLE]), Corpus()
    for sentence in found:
        _add(corpus, sentence, layout, name)
    return corpus


def first_lines(text: str) -> Iterator[Fields]:
    return _split(_head(text), 1, _usual_width(text))


def _head(text: str) -> str:
    return text[: text.find("\n", _SAMPLE_CHARACTERS) + 1 or None]


def _usual_width(text: str) -> int:
    widths = Counter(len(line.split()) for line in _head(text).split("\n") if line.strip())
    return max(widths, key=lambda width: (widths[width], -width), default=2)


def _split(text: str, start: int, usual: int) -> Iterator[Fields]:
    """Any white space divides a line, unless that gives it too many columns and its tabs alone do not."""
    for number, line in enumerate(text.split("\n"), start):
        fields = line.split()
        if len(fields) == 1 and line[0].isspace() and parse_tag(fields[0]):
            fields = ["", *fields]
        elif len(fields) > usual:
            wider = [field for field in map(str.strip, line.split("\t" if "\t" in line.strip() else " ")) if field]
            fields = wider if len(wider) == usual else fields
        if '""' in line and "\t" in line and _SPREADSHEET_QUOTED.fullmatch(fields[0]):
            fields[0] = fields[0][1:-1].replace('""', '"')
        yield number, fields


def looks_tagged(lines: Iterable[Fields]) -> bool:
    """Whether most lines have the same columns, with a tag in the same one."""
    sample = [fields for sentence in sentences(islice(lines, _SAMPLE)) for _, fields in sentence]
    tags = [(len(fields), at, field) for fields in sample for at, field in enumerate(fields) if at and parse_tag(field)]
    if all(field == "o" and width > 2 for width, _, field in tags):  # a word that ends many a Pidgin sentence
        return False
    places = Counter((width, at) for width, at, _ in tags)
    return 2 * max(places.values()) > len(sample)


def sentences(lines: Iterable[Fields]) -> Iterator[list[Fields]]:
    sentence: list[Fields] = []
    for line in chain(lines, [(0, [])]):
        fields = line[1]
        if not fields or fields[0] == "-DOCSTART-":
            if sentence:
                yield sentence
            sentence = []
        elif sentence or not _is_comment(fields):
            sentence.append(line)


def _is_comment(fields: list[str]) -> bool:
    """Real words begin with # too, but they have a tag."""
    text = " ".join(fields)
    if not text.startswith("#"):
        return False
    return bool(_SETTING.match(text)) or (" " in text and text[1] in " #" and not any(map(parse_tag, fields[1:])))


def _layout(sample: Sequence[list[Fields]]) -> _Layout:
    rows = [fields for sentence in sample for _, fields in sentence]
    widths = Counter(len(fields) for fields in rows if any(map(parse_tag, fields[1:])))
    width = max(widths, key=lambda size: (widths[size], -size), default=2)
    full = [fields for fields in rows if len(fields) == width]
    tagged = [at for at in range(1, width) if 2 * sum(bool(parse_tag(fields[at])) for fields in full) > len(full)]
    tags = entity_columns({at: [fields[at] for fields in full] for at in tagged or [width - 1]})
    numbered = tags[0] > 1 and all(fields[0].isdecimal() for fields in full)
    return _Layout(width, int(numbered), tags)


def _add(corpus: Corpus, sentence: list[Fields], layout: _Layout, name: str) -> None:
    words = list(_tagged_words(sentence, layout, name))
    if len(layout.tags) > 1:
        add_sentence(corpus, majority(words, corpus, name), name)
    else:
        add_sentence(corpus, ((line, word, tag) for line, word, [tag] in words), name)


def _tagged_words(sentence: list[Fields], layout: _Layout, name: str) -> Iterator[TaggedWord]:
    width, word, tags = layout
    for line, fields in sentence:
        if len(fields) == width:
            yield line, fields[word], [fields[at] for at in tags]
        elif len(fields) == 1:
            is_tag = len(fields[0]) > 1 and fields[0].isupper() and parse_tag(fields[0])  # a lone O may be a word
            text, tag = ("", fields[0]) if is_tag else (fields[0], "")
            yield line, text, [tag] * len(tags)
        elif not parse_tag(fields[-1]) or not fields[0]:
            yield line, fields[0], [fields[-1]] * len(tags)
        else:
            problem = f"this line has {len(fields)} columns and most have {width}."
            raise error_at(name, line, f"{problem} Give each word a line of its own, with its tag last.")
