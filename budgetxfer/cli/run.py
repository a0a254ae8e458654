"""`run`, and the `work` command that pods call."""

from typing import Literal

from budgetxfer.cli.options import Models, Seeds, Strategies, StudyName, Targets


def run(
    study: StudyName, targets: Targets = None, models: Models = None, strategies: Strategies = None, seeds: Seeds = None
) -> None:
    """Run a study from its data to its report, training only what the store lacks."""
    from budgetxfer.pipeline.flow import run_study

    outcome = run_study(study, targets=targets, models=models, strategies=strategies, seeds=seeds)
    print(f"{outcome.headline}\n\nReport: {outcome.report}")


def work(stage: Literal["similarity", "base", "train"], run_id: str, keys: list[str]) -> None:
    """Do one job of a run that is under way."""
    from budgetxfer.artifacts.runs import Run
    from budgetxfer.artifacts.store import open_store
    from budgetxfer.pipeline.stages import base, similarity, train
    from budgetxfer.settings import load_settings

    settings = load_settings()
    {"similarity": similarity.measure, "base": base.train, "train": train.train}[stage](
        Run(open_store(settings.store), run_id), keys, settings
    )
