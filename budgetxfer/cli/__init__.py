"""The command line. Commands import what they need when they run, so that `--help` is instant."""

import gc
import sys

import typer

from budgetxfer.cli.campaign import campaign
from budgetxfer.cli.check import check
from budgetxfer.cli.download import download, show
from budgetxfer.cli.export import export
from budgetxfer.cli.init import init
from budgetxfer.cli.plan import plan
from budgetxfer.cli.predict import predict
from budgetxfer.cli.recommend import recommend
from budgetxfer.cli.report import report
from budgetxfer.cli.run import run, work
from budgetxfer.errors import InputError, WorkFailed

app = typer.Typer(
    help="Which languages to label, and how much of each, on a fixed annotation budget.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (run, plan, check, recommend, show, download, report, export, predict, init):
    app.command()(command)
app.command(hidden=True)(work)
app.add_typer(campaign, name="campaign")


@app.callback()
def _before_any_command() -> None:
    from budgetxfer.progress import show_log

    show_log()


def main() -> None:
    # torch and Great Expectations make millions of lasting objects, and searching them for cycles slows their loading.
    gc.set_threshold(50_000)
    try:
        app()
    except (InputError, WorkFailed, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
