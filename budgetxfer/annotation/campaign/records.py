"""What a campaign stores in its folder. A new field needs a default, so that older folders still open."""

from datetime import datetime
from decimal import Decimal
from typing import Literal

from budgetxfer.artifacts.records import Record
from budgetxfer.corpora.spans import model_text
from budgetxfer.tasks import Kind
from budgetxfer.words import with_spaces

# Raise this, and add a tested migration, for any change that would stop an older folder from opening whole.
FORMAT = 1


class Sentence(Record):
    """What is labelled and paid for as one: a sentence in NER, and a line or a row in classification."""

    id: str
    text: str  # exactly as its file has it
    source: str  # the file and the line
    row_id: str = ""  # the user's own, if the file is a table with ids

    @property
    def words(self) -> int:
        return len(with_spaces(self.text).split())

    def for_model(self, kind: Kind) -> str:
        return model_text(self.text) if kind == "ner" else model_text(self.text, [(0, len(self.text))])


class Sent(Sentence):
    role: Literal["train", "test"]
    annotators: list[str]


class Batch(Record):
    number: int
    campaign: str
    kind: Kind
    price_per_word: Decimal | None
    price_per_sentence: Decimal | None
    sentences: list[Sent]

    @property
    def words(self) -> int:
        """With every copy, since each is paid for."""
        return sum(each.words * len(each.annotators) for each in self.sentences)

    @property
    def copies(self) -> int:
        return sum(len(each.annotators) for each in self.sentences)


class Point(Record):
    """One model of the learning curve. It has predicted the sentences that may join the test sample later."""

    setup: str  # the fingerprint of all that shaped it, apart from its examples
    made: datetime
    words: int
    predictions: dict[str, str]  # by the fingerprint of the text
