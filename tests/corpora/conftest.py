import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml

from budgetxfer.artifacts.store import connect
from budgetxfer.corpora import download
from budgetxfer.pipeline.stages import ingest, validate
from budgetxfer.settings import Settings
from budgetxfer.study.file import load_study
from tests.tiny import tiny_data, tiny_model


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("model"))


class Project:
    """A folder with a study, its data and its store. The name has characters that a glob or a template would act on."""

    def __init__(self, folder, model):
        self.folder, self.model = folder / "my [data] {1}", model
        self.data = self.folder / "data"
        self.store = connect(str(self.folder / "store"))
        tiny_data(self.data)

    def study(self, dataset="data/sentiment/{language}/{split}.tsv", task=None, **fields):
        study = {
            "targets": ["aaa"],
            "tasks": {"mood": {"dataset": dataset, "budgets": [10], **(task or {})}},
            "models": {"tiny": str(self.model)},
            "parallel": "data/parallel/{language}.txt",
            "strategies": ["all-from-best"],
            "seeds": [1],
        }
        (self.folder / "study.yaml").write_text(yaml.safe_dump(study | fields), encoding="utf-8")
        return load_study(self.folder / "study.yaml")

    def prepare(self, study=None, **settings):
        run = ingest.start(self.store, study or self.study(), Settings(**settings))
        for dataset in run.manifest.datasets:
            ingest.ingest(run, dataset)
            validate.validate(run, dataset, Settings(**settings))
        return run

    def append(self, path, text):
        with (self.data / path).open("a", encoding="utf-8") as file:
            file.write(text)


@pytest.fixture
def project(tmp_path, model):
    return Project(tmp_path, model)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        self.server.asked.append(self.path)
        faults = self.server.faults.get(path)
        fault = faults.pop(0) if faults else None
        if fault == "drop":
            return
        body = self.server.files.get(path)
        self.send_response(fault if isinstance(fault, int) else 404 if body is None else 200)
        if fault == 429:
            self.send_header("Retry-After", "1")
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        self.wfile.write((body or b"")[: 10 if fault == "cut" else None])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    """Serves `files`. `faults` lists what goes wrong at a path's next requests: a status, "cut" or "drop"."""
    monkeypatch.setattr(download, "BACKOFF_SECONDS", 0)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as web:
        web.files, web.faults, web.asked = {}, {}, []
        web.address = f"http://127.0.0.1:{web.server_port}"
        threading.Thread(target=web.serve_forever, args=[0.01], daemon=True).start()
        yield web
        web.shutdown()
