"""Sends the model work to the Airflow worker or to pods, as `BUDGETXFER_RUNNER` says."""

from typing import Any, Literal

from budgetxfer.orchestration import operators
from budgetxfer.settings import Settings

Stage = Literal["similarity", "base", "train"]


def model_work(stage: Stage, run: Any, jobs: Any, settings: Settings) -> Any:
    """One mapped task for each job."""
    return _operator(stage, settings, run=run).expand(job=jobs)


def model_work_of_runs(stage: Stage, work: Any, settings: Settings) -> Any:
    """One mapped task for each `run` and `job`."""
    return _operator(stage, settings).expand_kwargs(work)


def _operator(stage: Stage, settings: Settings, **shared: Any) -> Any:
    if settings.runner == "local":
        return getattr(operators, stage).partial(**shared)
    from budgetxfer.orchestration.pods import WorkerPod, pod_arguments  # the provider takes seconds to import

    return WorkerPod.partial(task_id=stage, **shared, **pod_arguments(settings))
