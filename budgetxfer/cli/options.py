"""Arguments that several commands share."""

from typing import Annotated

from typer import Argument, Option

StudyName = Annotated[str, Argument(metavar="STUDY", help="A bundled study, such as demo, quick or paper, or a file.")]
Targets = Annotated[list[str] | None, Option("--target", help="Only this target. Repeatable.")]
Models = Annotated[list[str] | None, Option("--model", help="Only this model. Repeatable.")]
Strategies = Annotated[list[str] | None, Option("--strategy", help="Only this strategy. Repeatable.")]
Seeds = Annotated[list[int] | None, Option("--seed", help="Only this seed. Repeatable.")]
RunId = Annotated[str | None, Argument(metavar="[RUN]", help="A run's id; by default the newest complete run.")]
OfStudy = Annotated[str | None, Option("--study", help="Take this study's latest complete run: its name or file.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
