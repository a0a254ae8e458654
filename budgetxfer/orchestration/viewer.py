"""The Budget-Xfer page in Airflow's UI: the campaigns and the store's runs, with their pages and files."""

import io
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote, urlencode

from airflow.api_fastapi.app import API_ROOT_PATH
from airflow.api_fastapi.core_api.security import requires_access_dag
from airflow.models import DagRun
from airflow.utils.session import create_session
from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.exception_handlers import http_exception_handler
from fastapi.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from jinja2 import Template
from sqlalchemy import select

from budgetxfer.annotation.campaign import watching
from budgetxfer.annotation.campaign.flow import last_status
from budgetxfer.annotation.campaign.folder import BATCHES, CONFIGURATION, PAGE, REVIEWS, Folder
from budgetxfer.artifacts.runs import RUN_ID, Run, pointed_run
from budgetxfer.artifacts.store import Missing, Store, open_store
from budgetxfer.errors import InputError, WorkFailed
from budgetxfer.pipeline.run_state import run_state
from budgetxfer.settings import load_settings
from budgetxfer.study.file import dump_study

FULL = "budgetxfer_full"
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
may_read_dag = requires_access_dag("GET", param_dag_id=FULL)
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
        "state": run_state(run, _airflow_state(run.manifest.dag_run)),
    }


def _airflow_state(dag_run: str | None) -> str | None:
    with create_session() as session:
        query = select(DagRun.state).where(DagRun.dag_id == FULL, DagRun.run_id == dag_run)
        return session.scalar(query)


def _page(html: bytes) -> Response:
    """A stored page, with a way back to the list. Both kinds lie two folders below it."""
    back = b'<p style="margin:0 0 .5rem"><a href="../../">&larr; All runs and campaigns</a></p>'
    return HTMLResponse(html.replace(b"<body>", b"<body>" + back, 1), headers=HEADERS)


def _attachment(data: bytes, name: str) -> Response:
    disposition = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
    return Response(data, media_type="application/octet-stream", headers=HEADERS | disposition)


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
    return (
        _page(data) if name == PAGE else _attachment(data, f"{campaign}-{name.removeprefix(BATCHES).replace('/', '-')}")
    )


@app.get("/runs/{run_id}.zip")
def download_report(run: Annotated[Run, Depends(_run)]) -> Response:
    from budgetxfer.pipeline.stages.report import stored_files  # too slow to import while Airflow starts

    if not _report_files(run):
        raise Missing("This run has no report.")
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in stored_files(run).items():
            archive.writestr(f"{run.id}/{name}", data)
    return _attachment(buffer.getvalue(), f"budgetxfer-{run.id}.zip")


@app.get("/runs/{run_id}/{name:path}")
def show_file(run: Annotated[Run, Depends(_run)], name: str) -> Response:
    if name in _report_files(run):
        data = run.store.read(run.report_key(name))
    elif name == "study.yaml":  # a run with no report has one too
        data = dump_study(run.study).encode()
    else:
        raise Missing("This run's report has no such file.")
    return _page(data) if name == "report.html" else _attachment(data, f"budgetxfer-{run.id}-{name.rpartition('/')[2]}")


@app.exception_handler(InputError)
@app.exception_handler(WorkFailed)
def explain(request: Request, error: Exception) -> Response:
    return PlainTextResponse(str(error), 404 if isinstance(error, Missing) else 503, headers=HEADERS)


@app.exception_handler(HTTPException)
async def ask_for_a_login(request: Request, error: HTTPException) -> Response:
    if error.status_code == 401 and "text/html" in request.headers.get("accept", ""):
        return RedirectResponse(f"{API_ROOT_PATH}api/v2/auth/login?{urlencode({'next': request.url.path})}")
    return await http_exception_handler(request, error)
