"""A campaign that is killed at any write, or run twice at once, ends as one that was left alone."""

import multiprocessing
import os
import random
import shutil
import signal
from itertools import count
from pathlib import Path

import pytest

from budgetxfer import run_campaign
from budgetxfer.artifacts.store.folder import FolderStore
from tests.annotation.annotators import snapshot, tiny_campaign

# A new process for each run would spend its time on imports.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["budgetxfer.annotation.campaign.finishing", "budgetxfer.modeling.ngrams", "openpyxl"])


def run_until_killed(folder, last_write):
    write, writes = FolderStore.write, count(1)

    def write_or_die(*arguments, **options):
        if next(writes) == last_write:
            os.kill(os.getpid(), signal.SIGKILL)
        write(*arguments, **options)

    FolderStore.write = write_or_die
    run_campaign(folder)


@pytest.fixture(scope="module")
def returned(tmp_path_factory):
    """A campaign whose first batch is back, and the result of an undisturbed second round."""
    folder = tmp_path_factory.mktemp("returned")
    tiny_campaign(folder, "classification").answer(folder, run_campaign(folder)["batch"])
    calm = shutil.copytree(folder, tmp_path_factory.mktemp("calm") / "campaign")
    return folder, calm, run_campaign(calm)


def outputs(folder):
    """A new sheet holds the time at which it was written, so only its name counts."""
    files = {path.relative_to(folder).as_posix(): data for path, data in snapshot(folder).items()}
    kept = (name for name in files if name.startswith(("returned/", "merged/", "batches/")))
    return {name: b"" if name.startswith("batches/002") and name.endswith(".xlsx") else files[name] for name in kept}


def test_ten_kills_lose_no_label_and_send_no_batch_twice(returned, tmp_path):
    source, calm, expected = returned
    for moment in [*random.Random(0).sample(range(1, 20), 9), 23]:
        folder = shutil.copytree(source, tmp_path / str(moment))
        process = PROCESSES.Process(target=run_until_killed, args=(folder, moment))
        process.start()
        process.join()
        assert process.exitcode == -signal.SIGKILL, moment
        result = run_campaign(folder)
        assert result | {"batch": []} == expected | {"batch": []}
        assert [Path(file).parent.name for file in result["batch"]] == ["002"] * 4
        assert outputs(folder) == outputs(calm)


def test_of_two_runs_at_once_only_one_announces_the_batch(returned, tmp_path):
    source, calm, _ = returned
    with PROCESSES.Pool(2) as pool:
        for attempt in range(3):
            folder = shutil.copytree(source, tmp_path / str(attempt))
            results = pool.map(run_campaign, [folder, folder], chunksize=1)
            assert sorted(len(result["batch"]) for result in results) == [0, 4]
            assert outputs(folder) == outputs(calm)
