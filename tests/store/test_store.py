import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from budgetxfer import layout, run_study
from budgetxfer.corpora.download import fetch
from budgetxfer.errors import InputError
from budgetxfer.sheets import files
from budgetxfer.store import FORMAT, Damaged, Missing, connect, open_store
from tests.command_line import budgetxfer
from tests.tiny import tiny_study


def test_what_is_written_can_be_read_listed_and_deleted(store):
    for key in ("a/b/one.json", "a/c/two.json.gz", "ab/three.json"):
        store.save(key, {"key": key, "text": "ẹ̀kọ́"})
    assert store.load("a/c/two.json.gz") == {"key": "a/c/two.json.gz", "text": "ẹ̀kọ́"}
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
        store.load("thing.json.gz")
    store.save("thing.json.gz", [1])
    assert store.load("thing.json.gz") == [1]


@pytest.mark.parametrize("name", ["..", "../x", "/etc", "a b&c", "<script>", "ẹ̀%2F"])
def test_any_name_stays_inside_its_folder(store, name):
    store.save(layout.pointer(name, "latest"), 1)
    assert store.folders("studies/") == [layout.segment(name)]
    assert store.load(layout.pointer(name, "latest")) == 1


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
    monkeypatch.setattr("budgetxfer.store.s3.PART_BYTES", 5 * 2**20)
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
