from datetime import UTC, datetime

import pytest

from budgetxfer.artifacts import keys, layout
from budgetxfer.artifacts.records import FrozenDataset, FrozenModel, Manifest, Provenance, StoredCorpus
from budgetxfer.artifacts.runs import Run, new_run_id, save_examples
from budgetxfer.artifacts.store.folder import FolderStore
from budgetxfer.corpora.sources import read_split
from budgetxfer.settings import Settings
from budgetxfer.study.schema import PARALLEL, Dataset, Study


@pytest.fixture
def store(tmp_path):
    return FolderStore(tmp_path / "store")


@pytest.fixture
def ingested(store):
    """Makes a run as the stages before planning leave it. `corpora` is task -> (language, split) -> examples."""

    def make(fields, corpora, gaps=None, matrices=None):
        study = Study.model_validate({"name": "test", "models": {"tiny": "tiny"}, "seeds": [1], **fields})
        now = datetime.now(UTC)
        run = Run(store, new_run_id(now))
        for data in (matrices or {}).values():
            store.save_bytes(layout.raw(keys.sha256(data)), data)
        manifest = Manifest(
            study=study,
            narrowed=False,
            started=now,
            release="0",
            datasets=dict.fromkeys(corpora, FrozenDataset(provenance=Provenance(title="made up"), files=[])),
            models={name: FrozenModel(id=name, commit=name, layers=None) for name in study.models},
            matrices={name: keys.sha256(data) for name, data in (matrices or {}).items()},
            previous=None,
        )
        run.save("manifest.json", manifest)
        for task, files in {**corpora, PARALLEL: {}}.items():
            stored = [
                StoredCorpus(
                    language=language,
                    split=split,
                    location=f"{language}/{split}",
                    reading="",
                    fingerprint=save_examples(store, examples),
                    examples=len(examples),
                ).model_dump()
                for (language, split), examples in files.items()
            ]
            store.save(run.dataset_key("corpora", task), stored)
        for model in study.models if gaps else ():
            store.save(layout.similarity(run.similarity_key(model)), gaps, replace=True)
        return run

    return make


@pytest.fixture(scope="session")
def masakhaner_text(real_data):
    examples = read_split(Dataset(name="masakhaner2"), "ner", "train", Settings(mirror=str(real_data)))
    return {language: [example.text for example in rows] for language, rows in examples.items()}
