"""NER in a table: a sentence on each row, or a word on each row."""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

from budgetxfer.corpora.corpus import Corpus
from budgetxfer.corpora.tags import Token, add_sentence
from budgetxfer.corpora.work_order import is_work_order
from budgetxfer.files.table import Row
from budgetxfer.files.text import tidy

_NUMPY_GAP = re.compile(r"""('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")\s*,?""")


def read_tagged_rows(rows: Sequence[Row], name: str) -> Corpus:
    corpus = Corpus()
    if is_work_order(rows) or _are_sentences(rows):
        for row in rows:
            if isinstance(spans := row.cells["label"], list) and any(isinstance(span, list | dict) for span in spans):
                raise row.error("these are spans, which need their sentence as one text. Put it under the key 'text'.")
            words, tags = items(row.cells["text"], row["label"].startswith("[")), items(row.cells["label"], True)
            if words and len(words) == len(tags):
                add_sentence(corpus, ((row.line, word, tag) for word, tag in zip(words, tags, strict=True)), name)
            else:
                corpus.add(row.line, " ".join(words), " ".join(tags))  # for the data checks to report
    else:
        for sentence in _group_words(rows):
            add_sentence(corpus, sentence, name)
    return corpus


def items(cell: Any, may_be_printed: bool) -> list[str]:
    """A list, the list as Python or NumPy prints it into a CSV, or items with spaces between them."""
    text = "" if isinstance(cell, list) else tidy(cell)
    if may_be_printed and re.match(r"""\[\s*['"]""", text):
        with suppress(ValueError, SyntaxError, TypeError), warnings.catch_warnings(action="ignore"):
            cell = ast.literal_eval(_NUMPY_GAP.sub(r"\1,", text))
    return list(map(tidy, cell)) if isinstance(cell, list) else text.split()


def _are_sentences(rows: Sequence[Row]) -> bool:
    """One slip in a column of single tags does not make it a column of sentences."""
    sample = rows[:200]
    return 10 * sum(" " in row["label"] or row["label"].startswith("[") for row in sample) >= len(sample)


def _group_words(rows: Sequence[Row]) -> Iterator[list[Token]]:
    """A sentence ends where the sentence id changes or, if there are no ids, at a blank row."""
    ids = [row["sentence"] for row in rows]
    # A column headed just "id" may number the words, and then no two neighbours share one.
    if not any(ids) and any(before["id"] == after["id"] for before, after in pairwise(rows)):
        ids = [row["id"] for row in rows]
    has_ids = any(ids)
    sentence: list[Token] = []
    current = ""
    for row, sentence_id in zip(rows, ids, strict=True):
        if sentence and (sentence_id not in ("", current) if has_ids else row.line > sentence[-1][0] + 1):
            yield sentence
            sentence = []
        current = sentence_id or current
        if row["text"] != "-DOCSTART-":
            sentence.append((row.line, row["text"], row["label"]))
    yield sentence
