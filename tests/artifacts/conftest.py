import socket
import subprocess
import time
import uuid

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from budgetxfer.artifacts.store import connect

PORTS = ["master", "volume", "filer", "s3"]


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [held.getsockname()[1] for held in sockets]
    for held in sockets:
        held.close()
    return ports


@pytest.fixture(scope="module")
def s3_endpoint(tmp_path_factory):
    """A real SeaweedFS server on the loopback address, with a bucket named `tests`."""
    folder = tmp_path_factory.mktemp("seaweed")
    names = [f"{service}.port{kind}" for service in PORTS for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    command = "weed server -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.volumeSizeLimitMB=256"
    command += " -volume.max=100 -volume.preStopSeconds=0 -s3 -s3.port.iceberg=0"
    options = [f"-dir={folder}", *(f"-{name}={port}" for name, port in ports.items())]
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    client = boto3.client("s3", endpoint_url=endpoint, config=Config(retries={"total_max_attempts": 1}))
    with (folder / "log").open("w") as log, subprocess.Popen([*command.split(), *options], stderr=log) as server:
        try:
            for _ in range(240):
                try:
                    client.create_bucket(Bucket="tests")
                    break
                except BotoCoreError, ClientError:
                    time.sleep(0.5)
            else:
                pytest.fail((folder / "log").read_text())
            yield endpoint
        finally:
            server.kill()


@pytest.fixture
def s3_address(s3_endpoint, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", s3_endpoint)
    return f"s3://tests/some/{uuid.uuid4().hex}"


@pytest.fixture(params=["folder", pytest.param("s3", marks=pytest.mark.deploy)])
def address(request, tmp_path):
    return request.getfixturevalue("s3_address") if request.param == "s3" else str(tmp_path / "store")


@pytest.fixture
def store(address):
    return connect(address)
