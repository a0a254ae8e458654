"""The stages as Airflow operators. Each imports its stage when it runs, so that parsing a DAG stays quick."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from airflow.sdk import Asset, task
from airflow.sdk.configuration import conf
from airflow.sdk.exceptions import AirflowSkipException

from budgetxfer.artifacts.records import Job
from budgetxfer.artifacts.runs import Run
from budgetxfer.artifacts.store import open_store
from budgetxfer.errors import InputError, unknown
from budgetxfer.orchestration.failures import plain_failures
from budgetxfer.pipeline.run_state import recording_stop
from budgetxfer.settings import load_settings
from budgetxfer.study.file import load_study
from budgetxfer.study.plugins import load_plugins

log = logging.getLogger(__name__)

STUDY_DATA = Asset("budgetxfer_study_data")
NARROWING = ("targets", "models", "strategies", "seeds")
JOB_LABEL = "{{ task.op_kwargs.job.label }}"
MappedJob = dict[str, Any]


def open_run(run_id: str) -> Run:
    load_plugins()
    return Run(open_store(load_settings().store), run_id)


def mapped(jobs: Iterable[Job]) -> list[MappedJob]:
    """Airflow renders mapped values as Jinja, so users' names lose their braces. It stores labels of 250 characters."""
    return [{"label": job.label.replace("{", "(").replace("}", ")")[:250], "keys": job.keys} for job in jobs]


@contextmanager
def _reading(run_id: str, stage: str) -> Iterator[Run]:
    """For a stage that can find fault with the data."""
    try:
        with recording_stop(run := open_run(run_id), stage):
            yield run
    except InputError as error:
        frozen = "This run keeps the study and the data that it started with, so clearing the task will not help."
        raise InputError(f"{error}\n{frozen} After you correct them, trigger a new run.") from None


def _dataset(run: Run, job: MappedJob) -> str:
    return sorted(run.manifest.datasets)[int(job["keys"][0])]


@task
@plain_failures()
def start(params: Mapping[str, Any] | None = None, run_id: str | None = None) -> str:
    form, valid = params or {}, ("study", *NARROWING)
    if misspelt := [name for name in form if name not in valid]:  # Airflow itself accepts any key
        raise InputError(f"The run's configuration has an {unknown('key', misspelt[0], valid)}")
    from budgetxfer.pipeline.stages.ingest import start
    from budgetxfer.pipeline.stages.train import check_precision
    from budgetxfer.pipeline.stages.watch import note_refusal

    settings, study = load_settings(), load_study(form["study"].strip())
    # The trigger form sends a list's blank lines too.
    part = study.narrowed(**{name: [line for line in form[name] or () if str(line).strip()] for name in NARROWING})
    store = open_store(settings.store)
    try:
        if settings.runner == "local":
            check_precision(part, settings)
        return start(store, part, settings, narrowed=part != study, dag_run=run_id).id
    except InputError:
        if part == study:
            note_refusal(store, study, settings)
        raise


@task
@plain_failures()
def list_datasets(run: str) -> list[MappedJob]:
    names = sorted(open_run(run).manifest.datasets)
    return mapped(Job(label=name, keys=[str(place)]) for place, name in enumerate(names))


@task(map_index_template=JOB_LABEL)
@plain_failures()
def ingest(run: str, job: MappedJob) -> None:
    from budgetxfer.pipeline.stages.ingest import ingest

    with _reading(run, f"ingest {job['keys'][0]}") as opened:
        ingest(opened, _dataset(opened, job))


@task(map_index_template=JOB_LABEL)
@plain_failures()
def validate(run: str, job: MappedJob) -> None:
    from budgetxfer.pipeline.stages.validate import validate

    with _reading(run, f"validate {job['keys'][0]}") as opened:
        validate(opened, _dataset(opened, job), load_settings())


@task
@plain_failures()
def list_models(run: str) -> list[MappedJob]:
    from budgetxfer.pipeline.stages.similarity import pending

    return mapped(pending(open_run(run)))


@task(map_index_template=JOB_LABEL, max_active_tis_per_dag=1)
@plain_failures()
def similarity(run: str, job: MappedJob) -> None:
    from budgetxfer.pipeline.stages.similarity import measure

    with recording_stop(opened := open_run(run), f"similarity {job['keys'][0]}"):
        measure(opened, job["keys"], load_settings())


@task(trigger_rule="none_failed")  # cached similarities leave an empty mapping, which Airflow marks as skipped
@plain_failures()
def plan(run: str) -> str:
    from budgetxfer.pipeline.stages.plan import plan

    with _reading(run, "plan") as opened:
        plan(opened)
    return run


@task(trigger_rule="none_failed")
@plain_failures()
def list_bases(run: str) -> list[MappedJob]:
    from budgetxfer.pipeline.stages.base import pending

    return mapped(pending(open_run(run)))


@task(map_index_template=JOB_LABEL, max_active_tis_per_dag=1)
@plain_failures()
def base(run: str, job: MappedJob) -> None:
    from budgetxfer.pipeline.stages.base import train

    train(open_run(run), job["keys"], load_settings())


@task(trigger_rule="all_done")  # a failed base must not stop the trainings that start from another
@plain_failures()
def list_trainings(run: str | None) -> list[MappedJob]:
    if run is None:
        raise AirflowSkipException("The run stopped before its plan, so there is nothing to train.")
    from budgetxfer.pipeline.stages.train import pending

    return mapped(pending(open_run(run), load_settings().max_tasks))


@task(map_index_template=JOB_LABEL, max_active_tis_per_dag=1)
@plain_failures()
def train(run: str, job: MappedJob) -> None:
    from budgetxfer.pipeline.stages.train import train

    train(open_run(run), job["keys"], load_settings())


@task(trigger_rule="all_done")  # a failed training must not cost the others their report
@plain_failures()
def report(run: str | None) -> None:
    if run is None:
        raise AirflowSkipException("The run stopped before its plan, so there is nothing to report.")
    from budgetxfer.pipeline.stages.report import report

    with recording_stop(opened := open_run(run), "report"):
        log.info("The report is at %s", report(opened))
    airflow = conf.get("api", "base_url", fallback=None) or "http://localhost:8080"
    log.info("In Airflow's UI: %s/budgetxfer/runs/%s/report.html", airflow.rstrip("/"), run)


@task(trigger_rule="none_failed")
@plain_failures()
def finish(run: str) -> None:
    from budgetxfer.pipeline.stages.finish import finish

    finish(open_run(run))


@task(outlets=[STUDY_DATA])
@plain_failures()
def look_for_changes() -> None:
    from budgetxfer.pipeline.stages.watch import changes

    settings = load_settings()
    found = changes(open_store(settings.store), load_study(settings.study), settings)
    if not found:
        raise AirflowSkipException("Nothing has changed.")  # a skipped task does not fire its asset
    log.info("Starting a run, because:\n%s", "\n".join(found))
