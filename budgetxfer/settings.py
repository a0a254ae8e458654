"""Settings say where and how to run. They come from `BUDGETXFER_*` variables and never change a result."""

from typing import Literal

from pydantic import Field, ValidationError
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
    study: str = "demo"
    """The study that scheduled runs use, and the trigger form's default."""
    runner: Literal["local", "kubernetes"] = "local"
    """Where similarity and training run."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """`cuda` fails where there is no GPU; `auto` then takes the CPU."""
    max_tasks: int = Field(512, gt=0)
    """Past this many trainings, several share one Airflow task."""


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        first = error.errors()[0]
        variable = "".join(f"BUDGETXFER_{name}: ".upper() for name in first["loc"][:1])
        raise InputError(f"{variable}{first['msg'].removeprefix('Value error, ')}") from None
