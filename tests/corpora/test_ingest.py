import io
import json
import logging
import shutil
import tarfile
import time
from dataclasses import replace

import pytest

from budgetxfer.artifacts import keys, layout
from budgetxfer.artifacts.runs import load_examples, pointed_run
from budgetxfer.artifacts.store import connect
from budgetxfer.corpora import catalogue, download, listing
from budgetxfer.corpora.sources import read_split
from budgetxfer.errors import InputError, WorkFailed
from budgetxfer.pipeline.stages import ingest, watch
from budgetxfer.settings import Settings
from budgetxfer.study.schema import Dataset
from tests.tiny import LANGUAGES


def counts(run, dataset="mood", split="train"):
    return {corpus.language: corpus.examples for corpus in run.corpora(dataset) if corpus.split == split}


def sentiment_files(project):
    folder = project.data / "sentiment"
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.glob("*/*")}


@pytest.fixture
def catalogued(project, server, monkeypatch):
    """Makes `afrisenti` the tiny data, pinned and published on the local server."""
    files = sentiment_files(project)
    entry = replace(
        catalogue.CATALOGUE["afrisenti"], address=server.address + "/{revision}", repository=server.address + "/git"
    )
    monkeypatch.setitem(catalogue.CATALOGUE, "afrisenti", entry)
    monkeypatch.setattr(listing, "checksums", lambda name: {path: keys.sha256(data) for path, data in files.items()})
    publish(server, entry.provenance.revision, files)
    return f"/{entry.provenance.revision}"


def publish(server, commit, files):
    """Moves `main` to a commit with these files."""
    server.files |= {f"/{commit}/{path}": data for path, data in files.items()}
    references = f"0000015b{commit} HEAD\0symref=HEAD:refs/heads/main\n003d{commit} refs/heads/main\n0000"
    server.files["/git/info/refs"] = f"001e# service=git-upload-pack\n{references}".encode()


def test_a_run_is_frozen_when_it_starts(project):
    run = ingest.start(project.store, project.study(), Settings())
    shutil.rmtree(project.data)
    ingest.ingest(run, "mood")
    assert counts(run) == LANGUAGES
    assert pointed_run(project.store, "study", "started") == run


def test_only_a_changed_or_damaged_file_is_parsed_again(project, monkeypatch):
    first = project.prepare()
    parsed, read = [], ingest.read_corpus
    monkeypatch.setattr(ingest, "read_corpus", lambda *given: parsed.append(given[1]) or read(*given))
    project.append("sentiment/ddd/train.tsv", "new text\tpositive\n")
    damaged = first.corpora("mood")[0]
    for key in (layout.corpus(damaged.fingerprint), layout.raw(first.manifest.datasets["mood"].files[0].sha256)):
        project.store.write(key, project.store.read(key)[:20], replace=True)
    project.prepare()
    assert parsed == [damaged.location, str(project.data / "sentiment/ddd/train.tsv")]
    assert len(load_examples(project.store, damaged.fingerprint)) == damaged.examples


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"targets": ["aab"]}, "unknown target language 'aab'. Did you mean 'aaa'"),
        ({"task": {"sources": ["bbb", "cccc"]}}, "unknown source language 'cccc'. Did you mean 'ccc'"),
        ({"dataset": {"path": "data/sentiment/{language}/{split}.tsv", "languages": ["aaa", "dd"]}}, "mean 'ddd'"),
        ({"dataset": {"path": "data/sentiment/{language}/{split}.tsv", "splits": {"test": "x"}}}, "no test split"),
        ({"dataset": "data/nowhere/{language}/{split}.tsv"}, "No file matches"),
        ({"dataset": "flores200"}, "has no labels"),
        ({"similarity": "ours.csv"}, "There is no file at .*ours.csv"),
    ],
)
def test_a_mistake_in_the_study_starts_no_run(project, fields, message):
    with pytest.raises(InputError, match=message):
        ingest.start(project.store, project.study(**fields), Settings())
    assert project.store.keys("runs/") == project.store.keys("studies/") == []


def test_a_store_that_cannot_be_written_is_bad_input(project):
    with pytest.raises(InputError, match="Cannot write to the store"):
        ingest.start(connect(str(project.data / "parallel/aaa.txt")), project.study(), Settings())


def test_a_download_survives_faults_and_is_not_repeated(project, server, catalogued, caplog):
    server.faults[f"{catalogued}/bbb/train.tsv"] = ["cut", 503]
    with caplog.at_level(logging.INFO):
        assert counts(project.prepare(project.study("afrisenti"))) == LANGUAGES
    assert "cut off" in caplog.text and "8 of 8 files" in caplog.text
    server.asked.clear()
    project.prepare(project.study("afrisenti"))
    assert watch.changes(project.store, project.study("afrisenti"), Settings()) == []
    assert server.asked == []


def test_a_busy_server_is_given_the_time_that_it_asks_for(server):
    server.files["/a"], server.faults["/a"] = b"data", [429]
    started = time.monotonic()
    assert download.fetch(f"{server.address}/a") == b"data"
    assert time.monotonic() - started >= 1


def test_a_lasting_fault_is_no_bad_input_and_a_rerun_resumes(project, server, catalogued):
    study, last = project.study({"name": "afrisenti", "revision": "main"}), f"{catalogued}/ddd/train.tsv"
    server.faults[last] = [503] * 6
    with pytest.raises(WorkFailed, match=r"HTTP 503.*resumes") as failure:
        project.prepare(study)
    assert "MIRROR" not in str(failure.value)
    server.asked.clear()
    project.prepare(study)
    assert [path for path in server.asked if path.endswith(".tsv")] == [last]


def test_only_a_server_that_never_answers_names_the_mirror_setting(project, server, catalogued):
    server.faults[f"{catalogued}/bbb/train.tsv"] = ["drop"] * 6
    with pytest.raises(WorkFailed, match=r"no answer.*BUDGETXFER_MIRROR"):
        project.prepare(project.study("afrisenti"))
    server.faults[f"{catalogued}/bbb/train.tsv"] = [403]
    with pytest.raises(InputError, match="refused"):
        project.prepare(project.study("afrisenti"))


def test_a_mirror_is_held_to_the_checksums_unless_a_revision_is_set(project, server, catalogued):
    project.append("sentiment/bbb/train.tsv", "new text\tpositive\n")
    (project.data / "sentiment").rename(project.data / "afrisenti")
    with pytest.raises(InputError, match=r"bbb/train\.tsv does not match its pinned checksum"):
        project.prepare(project.study("afrisenti"), mirror=str(project.data))
    run = project.prepare(project.study({"name": "afrisenti", "revision": "main"}), mirror=str(project.data))
    assert counts(run)["bbb"] == LANGUAGES["bbb"] + 1
    assert server.asked == []


def test_the_watcher_follows_a_branch(project, server, catalogued):
    study = project.study({"name": "afrisenti", "revision": "main"})
    assert watch.changes(project.store, study, Settings()) == ["the study study has not run yet"]
    assert project.prepare(study).manifest.datasets["mood"].provenance.revision == catalogued[1:]
    server.asked.clear()
    assert watch.changes(project.store, study, Settings()) == []
    assert server.asked == ["/git/info/refs?service=git-upload-pack"]
    with pytest.raises(InputError, match=r"unknown branch or tag 'mian'\. Did you mean 'main'"):
        project.prepare(project.study({"name": "afrisenti", "revision": "mian"}))
    project.append("sentiment/ccc/train.tsv", "new text\tunheard of\n")
    publish(server, "c" * 40, sentiment_files(project))
    assert watch.changes(project.store, study, Settings()) == ["mood ccc train changed"]
    with pytest.raises(InputError, match="unknown labels"):
        project.prepare(study)
    assert watch.changes(project.store, study, Settings()) == []


def test_the_watcher_launches_a_run_that_cannot_start_only_once(project):
    study = project.study(models={"tiny": "./nowhere"})
    watch.note_refusal(project.store, study, Settings())
    assert watch.changes(project.store, study, Settings()) == []
    assert watch.changes(project.store, project.study(), Settings())
    project.append("sentiment/ccc/train.tsv", "new text\tpositive\n")
    assert watch.changes(project.store, study, Settings())


def test_the_watcher_carries_on_when_its_last_run_is_deleted(project):
    shutil.rmtree(project.store.location(project.prepare().key("")))
    assert watch.changes(project.store, project.study(), Settings()) == [
        "the last run of study is no longer in the store"
    ]
    project.prepare()
    assert watch.changes(project.store, project.study(), Settings()) == []


def test_the_watcher_follows_folders_and_matrices_and_ignores_narrowed_runs(project):
    (project.data / "ours.csv").write_text(",aaa\nbbb,0.5\n")
    study = project.study(similarity="data/ours.csv")
    project.prepare(study)
    project.append("ours.csv", "ccc,0.1\n")
    (project.data / "sentiment/ddd").rename(project.data / "sentiment/eee")
    ingest.start(project.store, study, Settings(), narrowed=True)
    found = watch.changes(project.store, study, Settings())
    assert {f"{project.data}/ours.csv changed", "mood ddd train was removed", "mood eee train is new"} <= set(found)


def test_an_address_is_read_and_its_secrets_are_never_kept(project, server, caplog):
    server.files |= {f"/{path}": data for path, data in sentiment_files(project).items()}
    server.faults["/bbb/train.tsv"] = [500, "drop", "cut"]
    path = server.address.replace("//", "//me:hunter2@") + "/{language}/{split}.tsv?token=hunter2"
    run = project.prepare(project.study({"path": path, "languages": ["aaa", "bbb"]}))
    assert counts(run) == {"aaa": 24, "bbb": 30}
    assert all("token=hunter2" in asked for asked in server.asked)
    with pytest.raises(InputError, match="found no file in 'zzz'") as refusal:
        project.prepare(project.study({"path": path, "languages": ["aaa", "zzz"]}))
    stored = b"".join(map(project.store.load_bytes, project.store.keys(""))).decode()
    assert "hunter2" not in stored + caplog.text + str(refusal.value)


def test_a_caveat_that_holds_an_address_is_kept_whole(project):
    caveat = "https://example.test/issues?id=7#top says why. Is it so? See also https://example.test/faq?"
    assert ingest.start(project.store, project.study(caveat=caveat), Settings()).study.caveat == caveat


def test_a_readings_key_changes_only_with_what_a_reader_sees():
    def key(**fields):
        return keys.reading_key("hash", ".txt", "ner", Dataset(**{"path": "{language}", **fields}))

    assert key() == key(path="other/{language}", licence="MIT", columns={}) == key(format=None)
    assert len({key(), key(format="tsv"), key(labels=["-"]), key(columns={"text": "jumla"})}) == 4


def test_the_flores_archive_yields_the_studys_languages(project):
    (project.data / "sentiment/bbb").rename(project.data / "sentiment/swa")
    (project.data / "flores200").mkdir()
    with tarfile.open(project.data / "flores200/flores200_dataset.tar.gz", "w:gz") as archive:
        for code in ("aaa_Latn", "swh_Latn", "ccc_Arab", "eng_Latn"):
            for split in ("dev", "devtest"):
                member, data = tarfile.TarInfo(f"./flores200_dataset/{split}/{code}.{split}"), f"{code}\n{split}\n"
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data.encode()))
    run = project.prepare(project.study(parallel={"name": "flores200", "revision": "any"}), mirror=str(project.data))
    corpora = {corpus.language: load_examples(run.store, corpus.fingerprint) for corpus in run.corpora("parallel")}
    assert list(corpora) == ["aaa", "ccc", "swa"]
    assert corpora["swa"] == [("swh_Latn", ""), ("devtest", "")]


def test_class_ids_become_names_from_a_hub_layout_and_from_parquet(tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    tags = datasets.List(datasets.ClassLabel(names=["O", "B-PER"]))
    features = datasets.Features(tokens=datasets.List(datasets.Value("string")), ner_tags=tags)
    repository, configs = tmp_path / "names", []
    for language in ("hau", "yor"):
        rows = datasets.Dataset.from_dict({"tokens": [["Ada", language]], "ner_tags": [[1, 0]]}, features)
        rows.to_parquet(repository / language / "validation.parquet")
        configs.append({"config_name": language, "data_files": [{"split": "validation", "path": f"{language}/*"}]})
    (repository / "README.md").write_text(f"---\nconfigs: {json.dumps(configs)}\n---\n")
    expected = {language: [(f"Ada {language}", "B-PER O")] for language in ("hau", "yor")}
    for dataset in (Dataset(hub=str(repository)), Dataset(path=f"{repository}/{{language}}/{{split}}.parquet")):
        assert read_split(dataset, "ner", "dev", Settings()) == expected


@pytest.mark.corpora
def test_the_real_corpora_pass_and_give_the_published_counts(project, real_data, reference):
    tasks = {name: {"dataset": name, "budgets": [10]} for name in ("masakhaner2", "afrisenti", "sib200")}
    study = project.study(tasks=tasks, targets=["hau", "yor", "swa"], parallel="sib200")
    run = project.prepare(study, mirror=str(real_data))
    for name, expected in json.loads((reference / "counts.json").read_text()).items():
        found = {(corpus.language, corpus.split): corpus.examples for corpus in run.corpora(name)}
        assert found == {(code, split): n for code, splits in expected.items() for split, n in splits.items()}
    assert set(counts(run, "sib200").values()) == set(counts(run, "parallel").values()) == {701}
    assert sum(finding.count for finding in run.findings("masakhaner2") if "open with I-" in finding.check) == 52
