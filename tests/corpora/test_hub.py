import io
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pyarrow
from pyarrow import parquet

from budgetxfer.artifacts import keys

COMMITS = {"main": "a" * 40, "v1": "b" * 40}
CONVERSION = "c" * 40


def parquet_of(text):
    parquet.write_table(pyarrow.table({"text": [text], "label": ["good"]}), file := io.BytesIO())
    return file.getvalue()


SHARDS = {f"yor/validation/000{number}.parquet": parquet_of(f"part {number}") for number in range(2)}
CARD = {
    "license": "cc-by-nc-4.0",
    "configs": [{"config_name": "hau", "data_files": [{"split": "train", "path": "hau.jsonl"}]}],
    "dataset_info": [
        {
            "config_name": "hau",
            "features": [
                {"name": "text", "dtype": "string"},
                {"name": "label", "dtype": {"class_label": {"names": ["bad", "good"]}}},
            ],
        }
    ],
}
# The hub's client reads its address when it is imported, so this runs in a process of its own.
READ = """
import os
import time
import datasets
from budgetxfer.corpora.listing import provenance
from budgetxfer.corpora.sources import read_split
from budgetxfer.errors import InputError, WorkFailed
from budgetxfer.modeling.hub import freeze_model
from budgetxfer.settings import Settings
from budgetxfer.study.schema import Dataset, Model

waits = []
time.sleep = waits.append
datasets.config.USE_PARQUET_EXPORT = False  # the dataset viewer is on another host
try:
    provenance(Dataset(hub="lab/moods"))
except InputError as error:
    print("set HF_TOKEN" in str(error))
os.environ["HF_TOKEN"] = "testing"
for revision in (None, "v1"):
    dataset = Dataset(hub="lab/moods", revision=revision)
    examples = read_split(dataset, "classification", "train", Settings())
    print(provenance(dataset).bars_commercial_use, *examples["hau"][0])

print(*read_split(Dataset(hub="lab/scripted"), "classification", "dev", Settings())["yor"])
for attempt in (
    lambda: provenance(Dataset(hub="lab/unconverted")),
    lambda: provenance(Dataset(hub="lab/busy")),
    lambda: freeze_model(Model(id="lab/busy")),
    lambda: freeze_model(Model(id="lab/absent")),
):
    try:
        attempt()
    except (InputError, WorkFailed) as error:
        print(type(error).__name__, *filter(str(error).count, ("loading script", "HF_TOKEN", "resumes")))
print(set(waits))
"""


class GatedHub(BaseHTTPRequestHandler):
    """As much of the hub as `datasets` asks for. Each commit's one example quotes its commit."""

    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = unquote(self.path.partition("?")[0])
        commit = COMMITS["v1" if "/v1" in path or COMMITS["v1"] in path else "main"]
        files = {
            "README.md": f"---\n{json.dumps(CARD)}\n---\n",
            "hau.jsonl": f'{{"text": "{commit[0]}", "label": 1}}\n',
        }
        if "lab/scripted" in path or "lab/unconverted" in path:
            is_converted = "scripted" in path and ("refs/convert/parquet" in path or CONVERSION in path)
            commit = CONVERSION if is_converted else commit
            files = SHARDS if is_converted else {"README.md": "", f"{path.split('lab/')[1].split('/')[0]}.py": ""}
        tree = [{"type": "file", "path": name, "size": len(text), "oid": commit} for name, text in files.items()]
        if "/resolve/" in path:
            body = files.get(path.partition("/resolve/")[2].partition("/")[2])
        elif "/tree/" in path or "/paths-info/" in path:
            body = json.dumps(tree)
        else:
            siblings = [{"rfilename": name} for name in files]
            body = json.dumps({"id": "lab/moods", "sha": commit, "cardData": CARD, "siblings": siblings})
        status = 401 if self.headers.get("Authorization") != "Bearer testing" else 200 if body else 404
        status = 429 if "lab/busy" in path else 404 if "lab/absent" in path else status
        data = b"" if status != 200 else body if isinstance(body, bytes) else body.encode()
        self.send_response(status)
        headers = {"Content-Length": len(data), "ETag": keys.sha256(data), "X-Repo-Commit": commit}
        extra = {404: {"X-Error-Code": "EntryNotFound"}, 429: {"Retry-After": 30}}
        for header, value in (headers | extra.get(status, {})).items():
            self.send_header(header, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else data)

    do_HEAD = do_POST = do_GET

    def log_message(self, *arguments):
        pass


def test_gated_scripted_and_busy_repositories(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), GatedHub) as hub:
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        environment = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "HUGGING"))}
        environment |= {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": str(tmp_path)}
        environment |= {"HF_HUB_DISABLE_TELEMETRY": "1"}
        done = subprocess.run([sys.executable, "-c", READ], env=environment, capture_output=True, text=True)
        hub.shutdown()
    assert done.stdout.splitlines() == [
        *["True", "True a good", "True b good"],
        "Example(text='part 0', label='good') Example(text='part 1', label='good')",
        *["InputError loading script", "WorkFailed resumes", "WorkFailed resumes", "InputError HF_TOKEN"],
        "{31.0}",
    ], done.stderr
