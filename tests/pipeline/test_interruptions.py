"""However a run is cut short, running it again gives the scores of an undisturbed one."""

import multiprocessing
import os
import random
import subprocess
import sys
import time
from pathlib import Path

import pytest

from budgetxfer import run_study

pytestmark = pytest.mark.slow

KILLS = 20
# With the imports done beforehand, every kill lands in the run's own work.
IMPORTS = [
    "great_expectations",
    "budgetxfer.pipeline.export",
    "budgetxfer.pipeline.flow",
    "budgetxfer.pipeline.stages.report",
]


def scores(study, store):
    return [line.split(",")[:8] for line in Path(run_study(study, store=store).results).read_text().splitlines()]


def test_killing_it_at_random_moments(study, tmp_path):
    context, rng = multiprocessing.get_context("forkserver"), random.Random(0)
    context.set_forkserver_preload(IMPORTS)

    def killed_once(store, written):
        """Kills the run soon after its store has this many files, and returns how many it had by then."""
        process = context.Process(target=run_study, args=(study,), kwargs={"store": store})
        process.start()
        while process.is_alive() and sum(len(files) for _, _, files in os.walk(store)) < written:
            time.sleep(0.001)
        time.sleep(rng.expovariate(200))
        process.kill()
        process.join()
        return process.exitcode

    expected = scores(study, tmp_path / "undisturbed")
    by_age = sorted((path for path in tmp_path.glob("undisturbed/**/*") if path.is_file()), key=os.path.getmtime)
    # Most files are inputs and report tables, so half the kills are aimed at the trainings between them.
    training = [
        place for place, path in enumerate(by_age) if path.parent.name in ("samples", "trainings", "predictions")
    ]
    moments = rng.sample(range(1, len(by_age) - 10), KILLS // 2) + rng.sample(training, KILLS // 2)
    for number, moment in enumerate(moments):
        assert killed_once(tmp_path / f"killed-{number}", moment) == -9
        assert scores(study, tmp_path / f"killed-{number}") == expected


def test_filling_the_disk(study, tmp_path):
    expected, disk = scores(study, tmp_path / "undisturbed"), tmp_path / "disk"
    disk.mkdir()
    before_results = [
        path for path in tmp_path.glob("undisturbed/**/*") if path.is_file() and "report" not in path.parts
    ]
    pages = sum(-(-path.stat().st_size // 4096) for path in before_results) - 5  # runs out among the trainings
    script = 'mount -t tmpfs -o size="$1" tmpfs "$2"; "$3" -m budgetxfer run "$4"; code=$?; cp -r "$2" "$5"; exit $code'
    arguments = [pages * 4096, disk, sys.executable, study, tmp_path / "moved"]
    result = subprocess.run(
        ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", *map(str, arguments)],
        env=os.environ | {"BUDGETXFER_STORE": str(disk)},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1, result.stderr
    assert "No space left" in result.stderr
    assert "Traceback" not in result.stderr
    assert 0 < len(list(tmp_path.glob("moved/predictions/*"))) < 4
    assert scores(study, tmp_path / "moved") == expected
