import csv
from pathlib import Path

import pytest

from budgetxfer import run_study
from budgetxfer.pipeline.flow import prepare
from budgetxfer.settings import load_settings

MINILM = "{id: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2, layers: %d}"


@pytest.fixture
def mine(tmp_path, monkeypatch, real_data):
    monkeypatch.setenv("BUDGETXFER_STORE", str(tmp_path / "store"))
    monkeypatch.setenv("BUDGETXFER_MIRROR", str(real_data))
    return tmp_path / "mine.yaml"


@pytest.mark.corpora
@pytest.mark.slow
def test_the_papers_grid_plans_and_the_extended_one_reuses_it(mine):
    reachable = f"parallel: sib200\nparallel_limit: 30\nmodels: {{one: {MINILM % 1}, two: {MINILM % 2}}}\n"
    mine.write_text(f"extends: paper\n{reachable}")
    cells = prepare(mine, load_settings()).plan.cells
    assert len(cells) == 432
    assert all(cell.examples == cell.budget for cell in cells if cell.strategy != "all-from-best")

    mine.write_text(f"extends: extended\n{reachable}seeds: [42]\ntargets: [hau]\n")
    extended = prepare(mine, load_settings()).plan.cells
    shared = {cell.training for cell in extended if cell.strategy not in ("size-matched", "coverage")}
    assert shared == {cell.training for cell in cells if (cell.seed, cell.target) == (42, "hau")}


@pytest.mark.corpora
def test_a_task_that_is_not_bundled_runs_from_a_study_file(mine, real_data):
    mine.write_text(f"""
targets: [swh_Latn]
tasks:
  topics:
    dataset: {real_data}/sib200/{{language}}/{{split}}.tsv
    sources: [eng_Latn, por_Latn]
    budgets: [600]
models: {{minilm: {MINILM % 2}}}
similarity: text-overlap
strategies: [top-k-uniform]
seeds: [1]
training: {{learning_rate: 5e-4, max_epochs: 2}}
""")
    outcome = run_study(mine)
    with Path(outcome.results).open(encoding="utf-8-sig") as file:
        [row] = csv.DictReader(file)
    assert (row["task"], row["examples"]) == ("topics", "600")
    assert 0 < float(row["f1"]) < 1
    assert "geography" in Path(outcome.report).read_text()
