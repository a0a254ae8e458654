"""`budgetxfer predict`: labels new text."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

_TABLES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".parquet")


def predict(
    model: Annotated[str, Argument(help="A campaign's folder, its model/ folder, or an exported model.")],
    file: Annotated[str, Argument(help="A text file, a table with a text column, or - for standard input.")],
    text_column: Annotated[str | None, Option(help="The text's header, if it is not a usual one.")] = None,
    pretokenized: Annotated[
        bool, Option("--pretokenized", help="Each line is one sentence, with spaces around its punctuation.")
    ] = False,
    as_json: Annotated[bool, Option("--json", help="Print JSON Lines, as it does by default.")] = False,
) -> None:
    """Find the entities in each line of a file, or give each line a class. Prints one JSON object for each line."""
    from budgetxfer.pipeline.predict import predict

    texts, ids = _read(file, text_column)
    for row, prediction in enumerate(predict(model, texts, pretokenized=pretokenized)):
        named = {"id": ids[row]} if ids else {}
        sys.stdout.buffer.write(json.dumps(named | prediction, ensure_ascii=False).encode() + b"\n")


def _read(file: str, text_column: str | None) -> tuple[Iterable[str], list[str]]:
    """The texts, and their ids if the file is a table that has any."""
    from io import BytesIO

    from budgetxfer.corpora import download
    from budgetxfer.corpora.readers import read_corpus
    from budgetxfer.errors import InputError
    from budgetxfer.files.addresses import public
    from budgetxfer.files.text import stream_lines
    from budgetxfer.study.schema import Columns

    if file == "-":
        return stream_lines(sys.stdin.buffer, "standard input"), []
    if text_column or download.suffix(file) in _TABLES:
        corpus = read_corpus(
            download.fetch(file), public(file), "text", Columns(text=text_column), download.suffix(file)
        )
        return corpus.exact or [text for text, _ in corpus.examples], corpus.ids if any(corpus.ids) else []
    if "://" in file:
        return stream_lines(BytesIO(download.fetch(file)), public(file)), []
    try:
        return stream_lines(Path(file).expanduser().open("rb"), file), []
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}. Check the path.") from None
