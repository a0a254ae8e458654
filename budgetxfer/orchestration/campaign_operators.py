"""A round of each campaign as Airflow operators. The model work between them is a study's."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any

from airflow.sdk import task
from airflow.sdk.exceptions import AirflowSkipException

from budgetxfer.artifacts.records import Job
from budgetxfer.errors import InputError, unknown
from budgetxfer.orchestration.failures import plain_failures
from budgetxfer.orchestration.operators import JOB_LABEL, MappedJob, mapped, open_run
from budgetxfer.settings import load_settings

log = logging.getLogger(__name__)

Work = dict[str, Any]  # a run's id and one of its jobs


@task
@plain_failures()
def look(params: Mapping[str, Any] | None = None, dag_run: Any = None) -> list[MappedJob]:
    from budgetxfer.annotation.campaign.watching import campaigns, has_news

    form, settings, valid = params or {}, load_settings(), ("campaign", "next")
    if misspelt := [name for name in form if name not in valid]:
        raise InputError(f"The run's configuration has an {unknown('key', misspelt[0], valid)}")
    if not settings.campaigns:
        raise InputError("Set BUDGETXFER_CAMPAIGNS to the folder or s3:// prefix that holds the campaigns.")
    found = campaigns(settings)
    if only := (form["campaign"] or "").strip():
        if only not in found:
            raise InputError(f"The run names an {unknown('campaign', only, found)}")
        found = {only: found[only]}
    elif form["next"] and len(found) > 1:
        raise InputError("A new batch costs money, so name the one campaign that should get it.")
    retry = dag_run.run_type != "scheduled"
    due = [name for name, address in found.items() if form["next"] or has_news(address, settings, retry=retry)]
    if not due:
        raise AirflowSkipException(f"Nothing has changed. Campaigns found: {len(found)}.")
    return mapped(Job(label=name, keys=[name.encode().hex()]) for name in due)


@task(map_index_template=JOB_LABEL)
@plain_failures()
def begin(job: MappedJob, params: Mapping[str, Any] | None = None) -> str:
    from budgetxfer.annotation.campaign.watching import begin_watched, campaigns

    settings, name = load_settings(), bytes.fromhex(job["keys"][0]).decode()
    if not (address := campaigns(settings).get(name)):
        raise InputError(f"The campaign '{name}' is no longer there.")
    return begin_watched(address, settings, force_batch=bool(params and params["next"])).id


# These three run whatever failed before them, so that one campaign's fault does not stop the others.


@task(trigger_rule="all_done")
@plain_failures()
def list_bases(runs: Iterable[str] | None) -> list[Work]:
    from budgetxfer.pipeline.stages.base import pending

    return [{"run": run, "job": job} for run in _begun(runs) for job in mapped(pending(open_run(run)))]


@task(trigger_rule="all_done")
@plain_failures()
def list_trainings(runs: Iterable[str] | None) -> list[Work]:
    from budgetxfer.pipeline.stages.train import pending

    return [{"run": run, "job": job} for run in _begun(runs) for job in mapped(pending(open_run(run), max_tasks=1))]


@task(trigger_rule="all_done")
@plain_failures()
def list_rounds(runs: Iterable[str] | None) -> list[Work]:
    return [{"run": run, "job": mapped([Job(label=open_run(run).study.name, keys=[])])[0]} for run in _begun(runs)]


def _begun(runs: Iterable[str] | None) -> list[str]:
    if not (begun := list(filter(None, runs or ()))):
        raise AirflowSkipException("No campaign began a round.")
    return begun


@task(map_index_template=JOB_LABEL, max_active_tis_per_dag=1)
@plain_failures()
def finish(run: str, job: MappedJob) -> None:
    from budgetxfer.annotation.campaign.display import printout
    from budgetxfer.annotation.campaign.finishing import finish
    from budgetxfer.annotation.campaign.folder import Folder

    opened = open_run(run)
    log.info("%s", printout(finish(opened, load_settings()), Folder(opened.manifest.campaign or "")))


@task(trigger_rule="none_failed")
def done() -> None:
    """With `finish` as the only leaf, a run in which one campaign was refused would end green."""
