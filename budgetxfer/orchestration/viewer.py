"""The Budget-Xfer page in Airflow's UI: the campaigns and the store's runs, with their pages and files."""

import io
import mimetypes
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from airflow.api_fastapi.core_api.security import requires_access_dag
from fastapi import Depends, FastAPI, Request
from fastapi.responses import HTMLResponse, PlainTextResponse, Response
from jinja2 import Template

from budgetxfer.annotation.campaign import watching
from budgetxfer.annotation.campaign.flow import last_status
from budgetxfer.annotation.campaign.folder import BATCHES, CONFIGURATION, PAGE, REVIEWS, Folder
from budgetxfer.artifacts.runs import RUN_ID, Run, pointed_run
from budgetxfer.artifacts.store import Missing, Store, open_store
from budgetxfer.errors import InputError, WorkFailed
from budgetxfer.settings import load_settings

PAGE_SIZE = 25
# Reports quote users' data and are served from Airflow's origin. With no script, form or request of their own, they
# cannot act as the viewer. They keep the origin only so that their links carry the login cookie.
HEADERS = {
    "Content-Security-Policy": "sandbox allow-same-origin allow-downloads; default-src 'none'; img-src data:; "
    "style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
}

# A plugin's routes are open to everyone unless they ask for a login.
may_read_dag = requires_access_dag("GET", param_dag_id="budgetxfer_full")
may_read_campaigns = requires_access_dag("GET", param_dag_id="budgetxfer_campaign")
app = FastAPI(dependencies=[Depends(may_read_dag)], openapi_url=None)


def _store() -> Store:
    return open_store(load_settings().store)


def _run(run_id: str, store: Annotated[Store, Depends(_store)]) -> Run:
    if not RUN_ID.fullmatch(run_id):
        raise Missing("There is no such run.")
    return Run(store, run_id)


def _report_files(run: Run) -> list[str]:
    return [key.removeprefix(run.report_key()) for key in run.store.keys(run.report_key())]


def _describe(run: Run) -> dict[str, Any]:
    latest = pointed_run(run.store, run.study.name, "latest")
    return {
        "id": run.id,
        "manifest": run.manifest,
        "is_latest": latest is not None and latest.id == run.id,
        "has_report": "report.html" in _report_files(run),
        "failures": len(run.failures()),
    }


def _describe_campaign(store: Store, name: str, address: str) -> dict[str, Any]:
    try:
        status, refused = last_status(Folder(address)), watching.refusal(store, address)
    except (InputError, WorkFailed) as error:  # one campaign's fault must not hide the others
        return {"folder": name, "status": None, "problem": str(error)}
    return {"folder": name, "status": status, "problem": refused and refused.message}


@app.get("/")
def list_runs(store: Annotated[Store, Depends(_store)], before: str = "~") -> Response:
    ids = sorted((name for name in store.folders("runs/") if RUN_ID.fullmatch(name) and name < before), reverse=True)
    runs = []
    for run_id in ids[:PAGE_SIZE]:
        with suppress(Missing):  # one run's lost manifest must not hide the others
            if not (run := Run(store, run_id)).manifest.campaign:
                runs.append(_describe(run))
    template = Template(Path(__file__).with_name("runs.html").read_text(encoding="utf-8"), autoescape=True)
    older = ids[PAGE_SIZE - 1] if ids[PAGE_SIZE:] else None
    campaigns = [_describe_campaign(store, *pair) for pair in watching.campaigns(load_settings()).items()]
    page = template.render(runs=runs, campaigns=campaigns, older=older, store=store.location(""))
    return HTMLResponse(page, headers=HEADERS)


@app.get("/campaigns/{campaign}/{name:path}", dependencies=[Depends(may_read_campaigns)])
def show_campaign_file(campaign: str, name: str) -> Response:
    """The status page and what it links to. The text, the returned files and the model are not served."""
    address = watching.campaigns(load_settings()).get(campaign)
    is_handout = name == CONFIGURATION or (name.startswith((BATCHES, REVIEWS)) and ".." not in name.split("/"))
    if address is None or not (name == PAGE or is_handout):
        raise Missing("There is no such campaign file.")
    data = Folder(address).store.read(name)
    if name == PAGE:
        return HTMLResponse(data, headers=HEADERS)
    return Response(data, media_type="application/octet-stream", headers=HEADERS)


@app.get("/runs/{run_id}.zip")
def download_report(run: Annotated[Run, Depends(_run)]) -> Response:
    from budgetxfer.pipeline.stages.report import stored_files  # too slow to import while Airflow starts

    if not _report_files(run):
        raise Missing("This run has no report.")
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in stored_files(run).items():
            archive.writestr(f"{run.id}/{name}", data)
    attachment = {"Content-Disposition": f'attachment; filename="budgetxfer-{run.id}.zip"'}
    return Response(buffer.getvalue(), media_type="application/zip", headers=HEADERS | attachment)


@app.get("/runs/{run_id}/{name:path}")
def show_file(run: Annotated[Run, Depends(_run)], name: str) -> Response:
    if name not in _report_files(run):
        raise Missing("This run's report has no such file.")
    media_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
    return Response(run.store.read(run.report_key(name)), media_type=media_type, headers=HEADERS)


@app.exception_handler(InputError)
@app.exception_handler(WorkFailed)
def explain(request: Request, error: Exception) -> Response:
    return PlainTextResponse(str(error), 404 if isinstance(error, Missing) else 503, headers=HEADERS)
