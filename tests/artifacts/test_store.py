import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from budgetxfer import run_study
from budgetxfer.artifacts import layout
from budgetxfer.artifacts.runs import Run, find_run
from budgetxfer.artifacts.store import FORMAT, Damaged, Missing, connect, open_store
from budgetxfer.corpora.download import fetch
from budgetxfer.errors import InputError
from budgetxfer.files import text as files
from budgetxfer.pipeline.stages.report import download, report
from tests.analysis import made_up
from tests.command_line import budgetxfer
from tests.tiny import tiny_study


def test_what_is_written_can_be_read_listed_and_deleted(store):
    for key in ("a/b/one.json", "a/c/two.json.gz", "ab/three.json"):
        store.save(key, {"key": key, "text": "ẹ̀kọ́"})
    assert store.load("a/c/two.json.gz", object) == {"key": "a/c/two.json.gz", "text": "ẹ̀kọ́"}
    assert store.keys("a/") == ["a/b/one.json", "a/c/two.json.gz"]
    assert store.folders("a/") == ["b", "c"]
    assert store.keys("none/") == store.folders("none/") == []
    assert store.existing(["a/b/one.json", "a/b/other.json"]) == {"a/b/one.json"}
    store.delete("a/b/one.json")
    with pytest.raises(Missing):
        store.read("a/b/one.json")


def test_the_first_writer_wins_unless_replaced(store):
    def write_then_read(number):
        store.write("race", str(number).encode() * 50_000)
        return store.read("race")

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(write_then_read, range(8)))) == 1
    store.write("race", b"new", replace=True)
    assert (store.read("race"), store.keys("")) == (b"new", ["race"])


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-3], lambda data: b"", lambda data: data[:20] + b"!" + data[21:]]
)
def test_a_damaged_artifact_is_noticed_and_can_be_made_again(store, damage):
    store.save("thing.json.gz", list(range(100)))
    store.write("thing.json.gz", damage(store.read("thing.json.gz")), replace=True)
    with pytest.raises(Damaged):
        store.load("thing.json.gz", object)
    store.save("thing.json.gz", [1])
    assert store.load("thing.json.gz", object) == [1]


@pytest.mark.parametrize("name", ["..", "../x", "/etc", "a b&c", "<script>", "ẹ̀%2F"])
def test_any_name_stays_inside_its_folder(store, name):
    store.save(layout.pointer(name, "latest"), 1)
    assert store.folders("studies/") == [layout.segment(name)]
    assert store.load(layout.pointer(name, "latest"), object) == 1


@pytest.mark.parametrize("key", ["../outside", "a/../../outside", "/outside"])
def test_a_key_outside_the_store_is_refused(store, key):
    with pytest.raises(InputError, match="outside the store"):
        store.read(key)


def test_a_file_past_the_limit_is_refused_by_its_size(address, store, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 10)
    store.write("small.txt", b"x" * 10)
    store.write("large.txt", b"x" * 11)
    assert fetch(f"{address}/small.txt") == b"x" * 10
    with pytest.raises(InputError, match=r"large\.txt: a file may hold at most"):
        fetch(f"{address}/large.txt")


def test_a_later_format_is_refused(address, store):
    store.save("format.json", {"format": FORMAT + 1})
    with pytest.raises(InputError, match="Upgrade"):
        open_store(address)


@pytest.mark.deploy
def test_s3_finds_many_keys_by_paging_and_not_one_by_one(s3_address):
    store, keys = connect(s3_address), [f"predictions/{number:04}" for number in range(4000)]
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda key: store.write(key, b"x"), keys))
    calls = []
    store.client.meta.events.register("before-call.s3", lambda model, **_: calls.append(model.name))
    assert store.existing([*keys, "predictions/absent"]) == set(keys)
    assert set(calls) == {"ListObjectsV2"}
    assert 1 < len(calls) <= 5


@pytest.mark.deploy
def test_s3_uploads_large_files_in_parts_and_the_first_still_wins(s3_address, monkeypatch):
    monkeypatch.setattr("budgetxfer.artifacts.store.s3.PART_BYTES", 5 * 2**20)
    store, first = connect(s3_address), random.Random(0).randbytes(11 * 2**20)
    store.write("large", first)
    store.write("large", first[::-1])
    assert store.read("large") == first
    assert store.client.head_object(Bucket="tests", Key=store.prefix + "large")["ETag"].endswith('-3"')
    assert not store.client.list_multipart_uploads(Bucket="tests").get("Uploads")


@pytest.mark.deploy
def test_s3_refusals_are_bad_input(s3_address, monkeypatch):
    with pytest.raises(InputError, match="NoSuchBucket"):
        open_store("s3://absent/prefix")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(InputError, match="credentials"):
        connect(s3_address).write("key", b"")


def test_a_report_downloads_whole(address, store, tmp_path):
    outcome = run_study(tiny_study(tmp_path, strategies=["random-k"]), store=address)
    result = budgetxfer("download", "--study", "tiny", "--to", tmp_path / "copy", BUDGETXFER_STORE=address)
    assert result.stdout.strip() == str(tmp_path / "copy/report.html")
    prefix, copy = layout.in_run(outcome.run, "report/"), connect(str(tmp_path / "copy"))
    assert {"report.html", "results.csv", "tables/comparisons.csv"} <= set(copy.keys(""))
    assert {prefix + key: copy.read(key) for key in copy.keys("")} == {
        key: store.read(key) for key in store.keys(prefix)
    }

    budgetxfer("download", outcome.run, "--to", tmp_path / "copy", BUDGETXFER_STORE=address)
    own_study = (tmp_path / "study.yaml").read_text()
    assert "would replace" in budgetxfer("download", "--to", tmp_path, code=2, BUDGETXFER_STORE=address).stderr
    assert (tmp_path / "study.yaml").read_text() == own_study


@pytest.mark.parametrize("content", [b"", b'{"form', b"\xff", b"[1]", b"{}", b'{"format": "1"}', b'{"format": true}'])
def test_a_damaged_format_file_is_an_error_and_stays(address, store, content):
    store.write("format.json", content)
    with pytest.raises(InputError, match=r"format\.json is damaged"):
        open_store(address)
    assert store.read("format.json") == content


@pytest.mark.parametrize("content", [b'{"ru', b"[1]", b'{"run": "../x"}'])
def test_what_cannot_be_remade_is_never_discarded(store, content):
    stored = made_up.stored_run(store, made_up.study())
    pointer = layout.pointer("small", "latest")
    keys = [pointer, stored.key("manifest.json"), stored.key("plan.json.gz"), stored.dataset_key("findings", "ner")]
    for key in keys:
        store.write(key, content, replace=True)
    run = Run(store, stored.id)
    for read in (lambda: find_run(store), lambda: run.manifest, lambda: run.plan, lambda: run.findings("ner")):
        with pytest.raises(Damaged, match="is damaged"):
            read()
    assert set(keys) <= set(store.keys(""))


def test_the_next_run_replaces_a_damaged_pointer(store):
    store.write(layout.pointer("small", "latest"), b"{")
    run = made_up.stored_run(store, made_up.study())
    run.point("latest")
    assert find_run(store, study="small") == run


def test_the_longest_names_work_and_stay_apart(address, store):
    names = ["𞤀" * 79 + last for last in "𞤁𞤂"]
    tasks = {name: {"dataset": "masakhaner2", "budgets": [100]} for name in names}
    runs = [made_up.stored_run(store, made_up.study(name=name, tasks=tasks, seeds=[1])) for name in names]
    for run in runs:
        run.point("latest")
    assert [find_run(store, study=name) for name in names] == runs
    assert [runs[0].findings(name)[0].dataset for name in names] == names
    with pytest.raises(InputError, match=r"Choose from: 𞤀+…"):
        find_run(store, study="other")
    report(runs[0])
    assert runs[0].id in budgetxfer("show", "--study", names[0], BUDGETXFER_STORE=address).stdout


def test_a_name_that_fits_keeps_its_key():
    assert layout.pointer("ሀ" * 28 + ".", "latest") == f"studies/{'%E1%88%80' * 28}%2E/latest.json"
    assert layout.segment("ሀ" * 27 + "1234567", ".json") == "%E1%88%80" * 27 + "1234567.json"
    assert len(layout.segment("ሀ" * 28, ".json")) <= 255


def test_a_store_that_holds_a_long_name_whole_goes_on_using_it(store, monkeypatch):
    name = "a study whose name is long"
    first = made_up.stored_run(store, made_up.study(name=name))
    first.point("latest")
    monkeypatch.setattr(layout, "MAX_SEGMENT", 20)
    assert find_run(store, study=name) == first
    second = made_up.stored_run(store, made_up.study(name=name))
    second.point("latest")
    assert (find_run(store, study=name), len(store.folders("studies/"))) == (second, 1)


@pytest.fixture(scope="module")
def sound_report(tmp_path_factory):
    store = connect(str(tmp_path_factory.mktemp("sound")))
    run = made_up.stored_run(store, made_up.study(seeds=[1]))
    report(run)
    return run


@pytest.mark.parametrize("name", ["report.html", "summary.txt", "tables/comparisons.csv", ".contents.json"])
@pytest.mark.parametrize("damage", [lambda data: data[:-9], bytes.swapcase, lambda data: b"{}", None])
def test_a_damaged_report_is_not_downloaded(sound_report, tmp_path, name, damage):
    run = Run(connect(str(shutil.copytree(sound_report.store.root, tmp_path / "store"))), sound_report.id)
    key = run.report_key(name)
    if damage:
        run.store.write(key, damage(run.store.read(key)), replace=True)
    else:
        run.store.delete(key)
    keys = run.store.keys("")
    with pytest.raises(Damaged, match="run the study again"):
        download(run, tmp_path / "copy")
    assert not (tmp_path / "copy").exists()
    assert run.store.keys("") == keys


def test_the_commands_refuse_a_damaged_summary(sound_report, tmp_path):
    folder = shutil.copytree(sound_report.store.root, tmp_path / "store")
    (folder / sound_report.report_key("summary.txt")).write_text("Use anything.")
    for command in (["show"], ["download", "--to", tmp_path / "copy"]):
        result = budgetxfer(*command, sound_report.id, code=1, BUDGETXFER_STORE=folder)
        assert (result.stdout, "Missing or altered: summary.txt" in result.stderr) == ("", True)
