import gc

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from budgetxfer.errors import WorkFailed
from budgetxfer.modeling.dropout import CheapDropout, Masks
from budgetxfer.modeling.encoding import encode
from budgetxfer.modeling.finetuning import fine_tune
from budgetxfer.modeling.loading import load_model
from budgetxfer.modeling.tokenizing import load_tokenizer
from budgetxfer.study.training import Training
from budgetxfer.tasks import METRICS, Example, label_counts
from tests.tiny import ner_examples, tiny_model

EXAMPLES = [Example(" ".join(words), " ".join(tags)) for words, tags in ner_examples(100, 0)]
TRAINING, HELD, TEST = EXAMPLES[:60], EXAMPLES[60:70], EXAMPLES[70:]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("model"))


def trained(folder, seed=1, device="cpu", **recipe):
    model = load_model(folder, None, "ner", list(label_counts("ner", TRAINING)), seed)
    settings = Training(**{"learning_rate": 1e-2, "max_epochs": 6, "batch_size": 8, **recipe})
    return fine_tune(
        model, load_tokenizer(folder), "ner", TRAINING, HELD, settings, seed, torch.device(device), METRICS["ner"].score
    )


def score(result):
    return METRICS["ner"].score([tags for _, tags in TEST], result.predictor.predict([text for text, _ in TEST]))


@pytest.mark.parametrize("precision", ["auto", "fp32", "bf16", "fp16"])
def test_it_learns(folder, precision, device):
    assert score(trained(folder, device=device, precision=precision)) > 0.9


def test_a_model_that_cannot_run_in_16_bits_trains_in_32(tmp_path):
    assert trained(tiny_model(tmp_path, "deberta"), precision="bf16", max_epochs=1).predictor.precision == "fp32"


def test_a_seed_gives_one_model_whatever_was_trained_before(folder, device):
    first, other, again = (trained(folder, seed, device, max_epochs=2) for seed in (1, 2, 1))
    assert first.history == again.history != other.history
    torch.testing.assert_close(first.predictor.model.state_dict(), again.predictor.model.state_dict(), rtol=0, atol=0)


def test_every_step_draws_new_dropout_masks(folder, device):
    model = load_model(folder, None, "ner", list(label_counts("ner", TRAINING)))
    settings = Training(learning_rate=1e-30, max_epochs=6, precision="fp32")
    result = fine_tune(
        model, load_tokenizer(folder), "ner", TRAINING[:1], [], settings, 1, device, METRICS["ner"].score
    )
    assert len({epoch.loss for epoch in result.history}) == 6


@pytest.mark.gpu
def test_trainings_in_one_process_give_their_gpu_memory_back(folder):
    held = []
    for seed in range(4):
        trained(folder, seed, "cuda", max_epochs=2)
        gc.collect()
        torch.cuda.empty_cache()
        held.append(torch.cuda.memory_reserved())
    assert held[-1] == held[1]


def test_prediction_reaches_the_end_of_a_long_sentence(folder, device):
    predictor = trained(folder, device=device, max_length=24).predictor
    long = Example(*(" ".join(parts) for parts in zip(*TEST, strict=True)))
    assert METRICS["ner"].score([long.label], predictor.predict([long.text])) > 0.9


def test_entities_past_the_maximum_length_are_learnt(folder):
    padded = [Example("ba " * 20 + text, "O " * 20 + tags) for text, tags in TRAINING]
    model = load_model(folder, None, "ner", list(label_counts("ner", padded)))
    settings = Training(learning_rate=1e-2, max_epochs=6, batch_size=8, max_length=16)
    result = fine_tune(
        model, load_tokenizer(folder), "ner", padded, [], settings, 1, torch.device("cpu"), METRICS["ner"].score
    )
    assert score(result) > 0.9
    assert result.truncated == 0


def test_texts_that_classification_cuts_are_counted(folder):
    examples = [Example(" ".join(["ba"] * words), label) for words in (5, 6, 7, 30) for label in "ab"]
    model = load_model(folder, None, "classification", "ab")
    settings, device = Training(max_epochs=1, max_length=8), torch.device("cpu")
    result = fine_tune(
        model,
        load_tokenizer(folder),
        "classification",
        examples[:7],
        examples[7:],
        settings,
        1,
        device,
        METRICS["classification"].score,
    )
    assert result.truncated == 4


def test_a_validation_split_with_no_entity_neither_stops_training_nor_picks_the_epoch(folder):
    model = load_model(folder, None, "ner", list(label_counts("ner", TRAINING)))
    settings = Training(learning_rate=1e-2, max_epochs=6, batch_size=8, patience=1)
    held = [Example("ba ko", "O O")]
    result = fine_tune(
        model, load_tokenizer(folder), "ner", TRAINING, held, settings, 1, torch.device("cpu"), METRICS["ner"].score
    )
    assert result.best_epoch == 6
    assert score(result) > 0.9


def test_a_word_with_no_subwords_shifts_no_label(folder):
    predictor = trained(folder).predictor
    assert predictor.predict(["ba \u200b Ada ko Lagos", "\u200b"]) == ["O O B-PER O B-LOC", "O"]


@given(st.lists(st.text("abk.!", min_size=1, max_size=30), min_size=1, max_size=40), st.integers(8, 40))
def test_windows_read_each_word_once_at_its_first_subword(folder, words, max_length):
    tokenizer = load_tokenizer(folder)
    pieces = encode(tokenizer, "ner", [" ".join(words)], max_length)
    assert [unit for piece in pieces for unit in piece.units] == list(range(len(words)))
    firsts = [tokenizer(word, add_special_tokens=False)["input_ids"][0] for word in words]
    assert [piece.ids[read] for piece in pieces for read in piece.reads] == firsts
    assert all(len(piece.ids) <= max_length for piece in pieces)


def test_a_diverged_training_fails(folder, device):
    with pytest.raises(WorkFailed, match="learning_rate"):
        trained(folder, device=device, learning_rate=1e30)


def test_cheap_dropout_drops_the_right_share_and_keeps_the_mean():
    dropout, ones = CheapDropout(Masks(0.1, seed=0)), torch.ones(1001, 999)
    first = dropout(ones)
    assert (first == 0).float().mean().item() == pytest.approx(0.1, abs=0.002)
    assert first.mean().item() == pytest.approx(1, abs=0.002)
    assert ((first == 0) & (dropout(ones) == 0)).float().mean().item() == pytest.approx(0.1 * 0.1, abs=0.001)
    assert torch.equal(dropout.eval()(ones), ones)
