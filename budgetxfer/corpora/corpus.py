"""What a reader makes of one file."""

from dataclasses import dataclass, field

from budgetxfer.tasks import Example


@dataclass
class Corpus:
    examples: list[Example] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)  # where each example begins
    notes: dict[str, list[int]] = field(default_factory=dict)  # an oddity that the reader mended -> its lines
    ids: list[str] = field(default_factory=list)  # of parallel sentences, if the file has them

    def add(self, line: int, text: str, label: str = "") -> None:
        self.examples.append(Example(text, label))
        self.lines.append(line)

    def note(self, oddity: str, line: int) -> None:
        self.notes.setdefault(oddity, []).append(line)


def canonical_label(kind: str, label: str) -> str:
    """Case never tells labels apart: entity types are upper case and classes lower case."""
    return label.upper() if kind == "ner" else " ".join(label.lower().split())
