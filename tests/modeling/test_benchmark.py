import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.tiny import tiny_model

BENCHMARK = Path(__file__).parents[2] / "benchmarks" / "training.py"
NOT_ON_A_BARE_MACHINE = ["boto3", "datasets", "pandas", "pyarrow", "pydantic", "scipy", "seqeval", "sklearn"]


@pytest.mark.slow
def test_the_training_benchmark_runs_offline_with_little_installed(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(f"import sys; sys.modules |= dict.fromkeys({NOT_ON_A_BARE_MACHINE})")
    model = tiny_model(tmp_path / "model")
    options = ["--task", "ner", "--random", "--examples", "40", "--test", "10", "--device", "cpu", "--json", "--also"]
    result = subprocess.run(
        [sys.executable, BENCHMARK, "--model", model, *options],
        env=os.environ | {"PYTHONPATH": str(tmp_path), "HF_HUB_OFFLINE": "1"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    summary = json.loads(result.stdout)
    assert list(summary["arms"]) == ["ours", "peer"]
    assert summary["speedup"] == pytest.approx(summary["arms"]["peer"]["seconds"] / summary["arms"]["ours"]["seconds"])
