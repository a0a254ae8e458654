"""Sends the model work to the Airflow worker or to pods, as `BUDGETXFER_RUNNER` says."""

from typing import Any, Literal

from budgetxfer.orchestration import operators
from budgetxfer.settings import Settings


def model_work(stage: Literal["similarity", "base", "train"], run: Any, jobs: Any, settings: Settings) -> Any:
    """One mapped task for each job."""
    if settings.runner == "local":
        return getattr(operators, stage).partial(run=run).expand(job=jobs)
    from budgetxfer.orchestration.pods import WorkerPod, pod_arguments  # the provider takes seconds to import

    return WorkerPod.partial(task_id=stage, run=run, **pod_arguments(settings)).expand(job=jobs)
