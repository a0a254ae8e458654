"""`budgetxfer recommend`: what to annotate for a target under a budget."""

import json
import textwrap
from decimal import Decimal
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option, echo

from budgetxfer.cli.options import AsJson
from budgetxfer.errors import InputError

SOURCE_HELP = (
    "A catalogued dataset, a text file named after its language, NAME=FILE, a folder of such files, or a path with "
    "{language}. Repeatable. By default masakhaner2 for ner, and afrisenti otherwise."
)
STRATEGY_HELP = "coverage, or one of the paper's. By default the one that the evidence supports for the task."


class Task(StrEnum):
    NER = "ner"
    SENTIMENT = "sentiment"
    CLASSIFICATION = "classification"


def recommend(
    target_text: Annotated[str, Argument(help="Unlabelled text in the target language, one sentence a line.")],
    task: Annotated[Task, Option(help="What the labels are for.", case_sensitive=False)],
    sentences: Annotated[int | None, Option(help="A budget in sentences.")] = None,
    words: Annotated[int | None, Option(help="A budget in words.")] = None,
    money: Annotated[float | None, Option(help="A budget in the price sheet's currency.")] = None,
    prices: Annotated[str | None, Option(help="A CSV, TSV or xlsx sheet of prices, set-up costs and caps.")] = None,
    sources: Annotated[list[str] | None, Option("--source", help=SOURCE_HELP)] = None,
    target: Annotated[str | None, Option(help="The target's name or code; by default its file's name.")] = None,
    strategy: Annotated[str | None, Option(help=STRATEGY_HELP)] = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1)] = 42,
    to: Annotated[Path | None, Option(help="A folder for the plan, the work order and a study to test them.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier plan's files in that folder.")] = False,
    as_json: AsJson = False,
) -> None:
    """Say which sentences to label for a target language, within a budget. It needs no model and no GPU."""
    from budgetxfer.selection.advice import advise
    from budgetxfer.selection.market import Budget
    from budgetxfer.settings import load_settings
    from budgetxfer.stages.recommend.inputs import read_request
    from budgetxfer.stages.recommend.outputs import summary, write_files

    amounts: dict[Literal["sentences", "words", "money"], float | None]
    amounts = {"sentences": sentences, "words": words, "money": money}
    budgets = [Budget(Decimal(str(amount)), unit) for unit, amount in amounts.items() if amount is not None]
    if len(budgets) != 1:
        raise InputError("Give exactly one budget: --sentences, --words or --money.")
    request = read_request(
        "ner" if task is Task.NER else "classification",
        target_text,
        budgets[0],
        load_settings(),
        target=target,
        sources=sources or (),
        price_sheet=prices,
        strategy=strategy,
        seed=seed,
    )
    advice = advise(request)
    files = write_files(request, advice, to.expanduser(), overwrite=overwrite) if to else []
    plan = summary(request, advice) | {"files": list(map(str, files))}
    echo(json.dumps(plan, indent=2, ensure_ascii=False) if as_json else "\n".join(_describe(plan)))


def _describe(plan: dict[str, Any]) -> list[str]:
    rows = [*plan["languages"], plan | {"language": "Total", "reason": f"{plan['coverage']:.1%} coverage"}]
    width = max(len("Language"), *(len(row["language"]) for row in rows))

    def line(language: str, sentences: str, words: str, cost: str, reason: str) -> str:
        return f"{language:<{width}} {sentences:>10} {words:>10}{f' {cost:>12}' * (plan['cost'] is not None)}  {reason}"

    return [
        f"Plan for {plan['target']} by {plan['strategy']}\n",
        line("Language", "Sentences", "Words", "Cost", "Why"),
        *(
            line(
                row["language"], f"{row['sentences']:,}", f"{row['words']:,}", f"{row['cost'] or 0:,.2f}", row["reason"]
            )
            for row in rows
        ),
        "",
        *(textwrap.fill(note, 100, initial_indent="- ", subsequent_indent="  ") for note in plan["notes"]),
        "",
        *([f"Wrote {path}" for path in plan["files"]] or ["Add --to FOLDER for the work order and a study."]),
    ]
