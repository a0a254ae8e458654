"""CoNLL: a word and its tag on each line, and a blank line between sentences."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from budgetxfer.corpora.corpus import Corpus
from budgetxfer.corpora.tags import Token, add_sentence, parse_tag
from budgetxfer.sheets.files import error_at

Fields = tuple[int, list[str]]  # a line's number and its columns

_SAMPLE = 200  # sentences, from which the columns are told apart
_SETTING = re.compile(r"#\s*[\w.]+( \w+)?\s*[=:]\s")


class _Layout(NamedTuple):
    width: int
    word: int
    tag: int


def split_lines(text: str) -> Iterator[Fields]:
    """Where a line has tabs they alone divide it, so a word may hold a space."""
    for number, line in enumerate(text.split("\n"), 1):
        fields = line.split()
        if len(fields) == 1 and line[0].isspace() and parse_tag(fields[0]):
            fields = ["", *fields]
        elif len(fields) > 2 and ("\t" in line.strip() or "\xa0" in line):
            fields = [field.strip() for field in re.split("\t" if "\t" in line.strip() else " ", line) if field.strip()]
        yield number, fields


def read_conll(lines: Iterable[Fields], name: str) -> Corpus:
    sentences = _sentences(lines)
    sample = list(islice(sentences, _SAMPLE))
    layout = _layout(sample)
    corpus = Corpus()
    for sentence in chain(sample, sentences):
        add_sentence(corpus, _tokens(sentence, layout, name), name)
    return corpus


def looks_tagged(lines: Iterable[Fields]) -> bool:
    """Whether most lines are a word and its tag."""
    sample = [fields for sentence in _sentences(islice(lines, _SAMPLE)) for _, fields in sentence]
    return 2 * sum(len(fields) <= 12 and any(map(parse_tag, fields[1:][-3:])) for fields in sample) > len(sample)


def _sentences(lines: Iterable[Fields]) -> Iterator[list[Fields]]:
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
    return bool(_SETTING.match(text)) or (" " in text and not parse_tag(fields[-1]) and text[1] in " #")


def _layout(sample: Sequence[list[Fields]]) -> _Layout:
    rows = [fields for sentence in sample for _, fields in sentence]
    widths = Counter(len(fields) for fields in rows if any(map(parse_tag, fields[1:])))
    width = max(widths, key=lambda size: (widths[size], -size), default=2)
    full = [fields for fields in rows if len(fields) == width]
    tagged = [at for at in range(1, width) if 2 * sum(bool(parse_tag(fields[at])) for fields in full) > len(full)]
    tag = max(tagged, default=width - 1)
    numbered = tag > 1 and all(fields[0].isdecimal() for fields in full)
    return _Layout(width, int(numbered), tag)


def _tokens(sentence: list[Fields], layout: _Layout, name: str) -> Iterator[Token]:
    width, word, tag = layout
    for line, fields in sentence:
        if len(fields) == width:
            yield line, fields[word], fields[tag]
        elif len(fields) == 1:
            is_tag = len(fields[0]) > 1 and fields[0].isupper() and parse_tag(fields[0])  # a lone O may be a word
            yield (line, "", fields[0]) if is_tag else (line, fields[0], "")
        elif not parse_tag(fields[-1]) or not fields[0]:
            yield line, fields[0], fields[-1]
        else:
            problem = f"this line has {len(fields)} columns and most have {width}."
            raise error_at(name, line, f"{problem} Give each word a line of its own, with its tag last.")
