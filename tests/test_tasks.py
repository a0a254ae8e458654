import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics import f1_score as seqeval_f1
from sklearn.metrics import f1_score

from budgetxfer.corpora.readers import read_corpus
from budgetxfer.tasks import METRICS

TAGS = st.sampled_from(["O", "B-PER", "I-PER", "B-LOC", "I-LOC", "B-NEW-LOC", "I-NEW-LOC"])
CLASSES = st.sampled_from(["a", "b c", "d"])


@given(st.lists(st.lists(st.tuples(TAGS, TAGS), min_size=1), min_size=1))
@pytest.mark.filterwarnings("ignore")
def test_entity_f1_is_seqevals(sentences):
    gold, predicted = ([[pair[side] for pair in sentence] for sentence in sentences] for side in (0, 1))
    ours = METRICS["ner"].score(map(" ".join, gold), map(" ".join, predicted))
    assert ours == pytest.approx(seqeval_f1(gold, predicted, zero_division=0))


@given(st.lists(st.tuples(CLASSES, CLASSES), min_size=1))
def test_weighted_f1_is_scikit_learns(pairs):
    gold, predicted = zip(*pairs, strict=True)
    expected = f1_score(gold, predicted, average="weighted", zero_division=0)
    assert METRICS["classification"].score(gold, predicted) == pytest.approx(expected)


@pytest.mark.corpora
@pytest.mark.parametrize(
    ("name", "published"),
    [("ewe_afroxlmr", 0.8821940577602327), ("mos_afroxlmr", 0.7503085150143974), ("pcm_afriberta", 0.8727117922520222)],
)
def test_published_predictions_get_their_published_scores(real_data, reference, name, published):
    paths = real_data / "masakhaner2" / name[:3] / "test.txt", reference / "predictions" / f"{name}.txt"
    gold, predicted = ([tags for _, tags in read_corpus(p.read_bytes(), p.name, "ner").examples] for p in paths)
    assert METRICS["ner"].score(gold, predicted) == pytest.approx(published, abs=1e-12)
