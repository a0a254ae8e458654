import re
import zipfile
from pathlib import Path

import pytest

from budgetxfer.errors import InputError
from budgetxfer.study.file import bundled_studies, dump_study, load_study
from budgetxfer.study.schema import Study
from budgetxfer.study.strategies import STORED


def saved(folder, text, name="mine.yaml", encoding="utf-8"):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


@pytest.mark.parametrize("name", bundled_studies())
def test_a_bundled_study_loads_and_its_dump_is_the_same_study(tmp_path, name):
    study = load_study(name)
    assert study.name == name
    assert load_study(saved(tmp_path, dump_study(study))) == study


def test_the_paper_has_432_cells():
    assert load_study("paper").size == 432


def test_extends_replaces_keys_and_merges_training(tmp_path):
    text = "extends: paper\ntasks:\n  ner: {dataset: masakhaner2, budgets: [5]}\ntraining: {max_epochs: 3}\n"
    study = load_study(saved(tmp_path, text))
    assert (study.name, list(study.tasks), study.seeds) == ("mine", ["ner"], (42, 43, 44))
    assert (study.training.max_epochs, study.training.precision) == (3, "auto")


def test_a_caveat_is_inherited_with_the_tasks(tmp_path):
    assert not load_study(saved(tmp_path, "extends: demo\ntasks: {ner: {dataset: masakhaner2, budgets: [5]}}")).caveat
    assert "model-written" in load_study(saved(tmp_path, "extends: demo\nseeds: [1]\n")).caveat


def test_paths_are_relative_to_the_file_that_names_them(tmp_path):
    parent = (
        "extends: quick\nmodels: {m: ./model}\ntasks:\n  ner:\n    dataset: d/{language}/{split}.txt\n    budgets: [5]"
    )
    saved(tmp_path, parent, "base/parent.yaml")
    study = load_study(saved(tmp_path, "extends: base/parent.yaml\nsimilarity: matrix.csv\n"))
    assert study.tasks["ner"].dataset.path == f"{tmp_path}/base/d/{{language}}/{{split}}.txt"
    assert (study.models["m"].id, study.similarity) == (f"{tmp_path}/base/model", f"{tmp_path}/matrix.csv")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_values_mean_what_people_mean(tmp_path, encoding):
    text = "extends: quick\r\nname: 2027\r\ntargets: [no, on]\r\nseeds: [010]\r\ntraining: {learning_rate: 2e-5}"
    study = load_study(saved(tmp_path, text, encoding=encoding))
    assert (study.name, study.targets, study.seeds, study.training.learning_rate) == ("2027", ("no", "on"), (10,), 2e-5)


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("seed: [1]", 2, "Did you mean 'seeds'"),
        ("training:\n  max_epochs: 2\n  lerning_rate: 1", 4, "Did you mean 'learning_rate'"),
        ("strategies:\n  - random-k\n  - top-k-proportinal", 4, "Did you mean 'top-k-proportional'"),
        ("strategies: [random-k, {name: random-k, k: 2}]", 2, "listed twice"),
        ("tasks:\n  ner: {dataset: masakaner2, budgets: [5]}", 3, "Did you mean 'masakhaner2'"),
        ("tasks:\n  ner: {dataset: masakhaner2, budgets: [0]}", 3, "greater than 0"),
        ("tasks:\n  ner: {dataset: masakhaner2}", 3, "budgets: this key is required"),
        ("tasks:\n  ner: {dataset: masakhaner2, budgets: [10,000]}", 3, "thousands"),
        ("tasks:\n  ner: {dataset: d/{language}/{split}.txt, budgets: [5]}", 3, "quotes"),
        ("tasks:\n  ner: {dataset: 'd/{language}.txt', budgets: [5]}", 3, "needs {split}"),
        ("seeds: [1]\nseeds: [2]", 3, "'seeds' is repeated"),
        ("seeds: [1, 1]", 2, "listed twice"),
        ("seeds: []", 2, "at least 1"),
        ("targets: hau", 2, "takes a list"),
        ("baseline: random", 2, "Did you mean 'random-k'"),
        ("similarity: cosine", 2, "Did you mean 'cosine-gap'"),
        ("training: {learning_rate: .nan}", 2, "learning_rate"),
        ("training:\n\tmax_epochs: 1", 3, "not valid YAML"),
        ("name: !!python/object/apply:os.getcwd []", 2, "not valid YAML"),
        (f"seeds: {list(range(5000))}", 1, "the limit is 100,000"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_is_named_with_its_line(tmp_path, text, line, message):
    with pytest.raises(InputError, match=f"mine.yaml, line {line}: .*{re.escape(message)}"):
        load_study(saved(tmp_path, f"extends: quick\n{text}\n"))


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "a study is a mapping"), ("extends: mine.yaml", "circle"), ("extends: quik", "Did you mean 'quick'")],
)
def test_a_file_that_is_no_study_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load_study(saved(tmp_path, text))


def test_narrowing():
    study = load_study("paper")
    part = study.narrowed(targets=["swa"], models=["afroxlmr"], strategies=["random-k"], seeds=["43"])
    assert (part.size, part.baseline, part.seeds) == (4, "random-k", (43,))
    assert study.narrowed(targets=[], seeds=[44, 43, 42]) == study
    with pytest.raises(InputError, match="Did you mean 'hau'"):
        study.narrowed(targets=["hausa"])


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("{name: coverage, k: 3}", "coverage does not use the option 'k'"),
        ("{name: top-k-uniform, alpha: 1}", "top-k-uniform does not use the option 'alpha'"),
        ("{name: random-k, similarity: text-overlap}", "random-k does not use the option 'similarity'"),
        ("{name: diversity-aware, alpah: 1}", "unknown key 'alpah'. Did you mean 'alpha'"),
        ("{name: random-k, k: 0}", "k: this should be greater than 0"),
    ],
)
def test_an_option_that_a_strategy_would_ignore_is_refused(tmp_path, entry, message):
    (tmp_path / "study.yaml").write_text(f"extends: demo\nstrategies:\n  - all-from-best\n  - {entry}")
    with pytest.raises(InputError, match=f"line 4: strategies: {message}"):
        load_study(tmp_path / "study.yaml")


def test_the_study_file_of_a_released_report_loads(tmp_path):
    with zipfile.ZipFile(Path(__file__).with_name("artifacts") / "demo-run.zip") as archive:
        [name] = (name for name in archive.namelist() if name.endswith("report/study.yaml"))
        assert load_study(archive.extract(name, tmp_path)).strategies == load_study("demo").strategies


def test_a_stored_study_opens_with_an_option_that_was_ignored():
    fields = load_study("demo").model_dump() | {"strategies": [{"name": "coverage", "k": 3}], "baseline": "coverage"}
    assert Study.model_validate(fields, context=STORED).strategies[0].options == {}
