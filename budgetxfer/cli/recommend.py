"""`budgetxfer recommend`: what to annotate for a target under a budget."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from budgetxfer.cli.options import AsJson

SOURCE_HELP = (
    "A catalogued dataset, a text file named after its language, NAME=FILE, a folder of such files, or a path with "
    "{language}. Repeatable. By default masakhaner2 for ner, and afrisenti otherwise."
)
FORMAT_HELP = (
    "The target text's format: text, conll, csv, tsv, xlsx, json, jsonl or parquet. By default its extension decides."
)
STRATEGY_HELP = "A built-in strategy or your own. By default the one that the evidence supports."
LABELLED_HELP = "Labels that you already have. The plan counts them, and does not buy them again. Repeatable."


class Task(StrEnum):
    NER = "ner"
    SENTIMENT = "sentiment"
    CLASSIFICATION = "classification"


def recommend(
    target_text: Annotated[str, Argument(help="Unlabelled text in the target language, one sentence a line.")],
    task: Annotated[Task, Option(help="What the labels are for.", case_sensitive=False)],
    sentences: Annotated[str | None, Option(metavar="N", help="A budget in sentences.")] = None,
    words: Annotated[str | None, Option(metavar="N", help="A budget in words.")] = None,
    money: Annotated[str | None, Option(metavar="N", help="A budget in the price sheet's currency.")] = None,
    prices: Annotated[str | None, Option(help="A CSV, TSV or xlsx sheet of prices, set-up costs and caps.")] = None,
    sources: Annotated[list[str] | None, Option("--source", help=SOURCE_HELP)] = None,
    target: Annotated[str | None, Option(help="The target's name or code; by default its file's name.")] = None,
    labelled: Annotated[list[str] | None, Option(metavar="FILE", help=LABELLED_HELP)] = None,
    text_column: Annotated[str | None, Option(help="The text's header, if it is not a usual one.")] = None,
    text_format: Annotated[str | None, Option("--format", help=FORMAT_HELP)] = None,
    strategy: Annotated[str | None, Option(help=STRATEGY_HELP)] = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1)] = 42,
    to: Annotated[Path | None, Option(help="A folder for the plan, the work order and a study to test them.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier plan's files in that folder.")] = False,
    as_json: AsJson = False,
) -> None:
    """Say which sentences to label for a target language, within a budget. It needs no model and no GPU."""
    from budgetxfer.annotation.advice import advise
    from budgetxfer.annotation.outputs import summary, write_files
    from budgetxfer.annotation.printout import printout
    from budgetxfer.annotation.request import read_budget, read_request
    from budgetxfer.settings import load_settings

    request = read_request(
        "ner" if task is Task.NER else "classification",
        target_text,
        read_budget({"sentences": sentences, "words": words, "money": money}),
        load_settings(),
        target=target,
        text_format=text_format,
        sources=sources or (),
        price_sheet=prices,
        strategy=strategy,
        seed=seed,
        labelled_files=labelled or (),
        text_column=text_column,
    )
    advice = advise(request)
    files = write_files(request, advice, to.expanduser(), overwrite=overwrite) if to else []
    plan = summary(request, advice, files)
    echo(json.dumps(plan, indent=2, ensure_ascii=False) if as_json else printout(request, advice, files))
