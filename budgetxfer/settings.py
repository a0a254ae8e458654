"""Settings say where and how to run. They come from `BUDGETXFER_*` variables, and never from a study."""

from typing import Literal, Self

from pydantic import Field, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from budgetxfer.errors import InputError


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="BUDGETXFER_", env_ignore_empty=True, frozen=True)

    store: str = "./artifacts"
    """A folder or `s3://bucket/prefix`."""
    mirror: str | None = None
    """A folder or `s3://` prefix that holds the catalogued datasets."""
    checks: str | None = None
    """A folder of Great Expectations suites to use in place of the bundled ones."""
    plugins: str | None = None
    """A Python file that defines strategies of your own."""
    study: str = "demo"
    """The study that scheduled runs use, and the trigger form's default."""
    runner: Literal["local", "kubernetes"] = "local"
    """Where similarity and training run."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """`cuda` fails where there is no GPU; `auto` then takes the CPU."""
    max_tasks: int = Field(default=512, gt=0)
    """Past this many trainings, several share one Airflow task."""
    retries: int = Field(default=2, ge=0)
    """How often Airflow tries a failed task again. Bad input is never retried."""
    watch_schedule: str = "@daily"
    """When `budgetxfer_watch` looks for changed data, as a cron expression."""
    campaigns: str | None = None
    """A folder or `s3://` prefix with a folder for each campaign that Airflow runs."""
    campaign_schedule: str = "*/15 * * * *"
    """When `budgetxfer_campaign` looks for returned files, as a cron expression."""

    pod_image: str | None = None
    """The worker image."""
    pod_namespace: str = "budgetxfer"
    pod_gpus: int = Field(default=1, ge=0, le=1)
    """A training uses one GPU, or with 0 the CPU."""
    pod_template: str | None = None
    """A Pod manifest with the cluster's particulars: tolerations, a node selector, memory, a model cache."""
    pod_secret: str = "budgetxfer-credentials"
    """The Secret whose entries become the pods' environment, if it exists."""
    pod_service_account: str = "budgetxfer-worker"
    pod_queue_hours: float = Field(default=12, gt=0)
    """How long a pod may wait for a node."""
    pod_run_hours: float = Field(default=24, gt=0)
    """How long a pod may run before Kubernetes stops it."""
    max_pods: int = Field(default=4, gt=0)
    """How many trainings run at once."""

    @model_validator(mode="after")
    def _suits_pods(self) -> Self:
        if self.runner == "kubernetes" and not self.store.startswith("s3://"):
            raise ValueError(f"Pods cannot reach the folder {self.store}. Set BUDGETXFER_STORE to s3://bucket/prefix.")
        if self.runner == "kubernetes" and not self.pod_image:
            raise ValueError("The kubernetes runner needs an image. Set BUDGETXFER_POD_IMAGE to the worker image.")
        return self


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        first = error.errors()[0]
        variable = "".join(f"BUDGETXFER_{name}: ".upper() for name in first["loc"][:1])
        raise InputError(f"{variable}{first['msg'].removeprefix('Value error, ')}") from None
