"""What a reader makes of one file."""

import unicodedata
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

import regex

from budgetxfer.files.text import tidy
from budgetxfer.tasks import Example

_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")


@dataclass
class Corpus:
    examples: list[Example] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)  # where each example begins
    notes: dict[str, list[int]] = field(default_factory=dict)  # an oddity that the reader mended -> its lines
    ids: list[str] = field(default_factory=list)  # of parallel sentences and of unlabelled rows, if the file has them
    exact: list[str] = field(default_factory=list)  # unlabelled lines and rows, before they were made NFC
    unit: Literal["example", "row", "line"] = "example"  # a row or a line of unlabelled text may be several sentences

    def add(self, line: int, text: str, label: str = "") -> None:
        self.examples.append(Example(text, label))
        self.lines.append(line)

    def note(self, oddity: str, line: int) -> None:
        self.notes.setdefault(oddity, []).append(line)


@lru_cache(maxsize=4096)
def canonical_label(kind: str, label: str) -> str:
    """Neither case nor an invisible mark tells labels apart. Entity types are upper case and classes lower case."""
    visible = " ".join(_INVISIBLE.sub("", label).split())
    return unicodedata.normalize("NFC", visible.upper() if kind == "ner" else visible.lower())


def label_name(kind: str, name: object) -> str:
    """A person's name for a class or an entity type, as we write it. A tag cannot hold a space."""
    label = canonical_label(kind, tidy(name))
    return label.replace(" ", "_") if kind == "ner" else label
