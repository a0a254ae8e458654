"""`budgetxfer campaign`: from raw text, through annotators, to a model."""

import json
from pathlib import PurePath
from typing import Annotated

import typer

from budgetxfer.cli.options import AsJson
from budgetxfer.cli.recommend import Task

campaign = typer.Typer(help="Run an annotation campaign, from raw text to a model.", no_args_is_help=True)

Address = Annotated[str, typer.Argument(metavar="DIR", help="The campaign's folder, or an s3:// prefix.")]


@campaign.command()
def init(
    address: Address,
    task: Annotated[Task, typer.Option(help="What the labels are for.", case_sensitive=False)] = Task.NER,
) -> None:
    """Write a commented campaign.yaml to edit. Overwrites nothing."""
    from budgetxfer.annotation.campaign.config import FILE, starter
    from budgetxfer.annotation.campaign.folder import RETURNED, Folder

    folder = Folder(address)
    if folder.store.existing([FILE]):
        print(f"Kept {folder.store.location(FILE)}, which exists already.")
        return
    folder.store.write(FILE, starter(PurePath(folder.address).name, "ner" if task is Task.NER else "classification"))
    folder.make("raw", RETURNED)
    print(f"Wrote {folder.store.location(FILE)}\nEdit it and put your text in raw/. Then run the campaign.")


@campaign.command()
def run(
    address: Address,
    next_batch: Annotated[bool, typer.Option("--next", help="Write a batch even if the last is not all back.")] = False,
    as_json: AsJson = False,
) -> None:
    """Read what came back, train, score, and write the next batch. It is always safe to repeat."""
    from budgetxfer.annotation.campaign.display import printout
    from budgetxfer.annotation.campaign.flow import advance
    from budgetxfer.annotation.campaign.folder import Folder
    from budgetxfer.settings import load_settings

    folder = Folder(address)
    status = advance(folder, load_settings(), force_batch=next_batch)
    typer.echo(json.dumps(status.summary(), indent=2, ensure_ascii=False) if as_json else printout(status, folder))
