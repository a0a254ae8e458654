import pytest

from budgetxfer.artifacts.store import connect
from budgetxfer.pipeline.stages import watch
from budgetxfer.settings import Settings
from tests.artifacts.conftest import s3_address, s3_endpoint  # noqa: F401
from tests.tiny import LANGUAGES

pytestmark = pytest.mark.deploy


def test_a_bucket_is_read_and_watched(project, s3_address):  # noqa: F811
    bucket = connect(s3_address)
    for path in project.data.glob("sentiment/*/*"):
        bucket.write(f"my [data]/{path.parent.name}-{path.name}", path.read_bytes())
    study = project.study(s3_address + "/my [data]/{language}-{split}.tsv")
    corpora = project.prepare(study).corpora("mood")
    assert {corpus.language: corpus.examples for corpus in corpora if corpus.split == "train"} == LANGUAGES
    assert watch.changes(project.store, study, Settings()) == []
    bucket.write("my [data]/bbb-train.tsv", b"text\tlabel\nnew\tpositive\n", replace=True)
    assert watch.changes(project.store, study, Settings()) == ["mood bbb train changed"]
