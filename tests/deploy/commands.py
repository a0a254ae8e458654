"""Running programs and waiting for things, with a message worth reading when either fails."""

import subprocess
import time

import pytest
import requests

from tests.orchestration.home import ROOT

PATIENCE = 900


def sh(*command, stdin=None):
    result = subprocess.run(list(map(str, command)), input=stdin, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, f"{command}\n{result.stdout[-4000:]}\n{result.stderr[-4000:]}"
    return result.stdout


def answers(url):
    try:
        return requests.get(url).ok
    except requests.ConnectionError:
        return False


def wait_for(what, condition, every=1.0):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        if time.monotonic() > deadline:
            pytest.fail(f"Gave up waiting for {what}.")
        time.sleep(every)
    return value
