"""With dropout off, the fast path must train the very model that plain `transformers` code would."""

import pytest
import torch
from transformers import get_linear_schedule_with_warmup

from budgetxfer.modeling import linear
from budgetxfer.modeling.attention import by_sequence
from budgetxfer.modeling.dropout import CheapDropout, Masks
from budgetxfer.modeling.encoding import Piece, encode
from budgetxfer.modeling.finetuning import fine_tune, shuffled_batches
from budgetxfer.modeling.loading import load_model
from budgetxfer.modeling.network import Packed, Padded
from budgetxfer.modeling.optimizing import Stepper
from budgetxfer.modeling.packing import pack
from budgetxfer.modeling.prediction import Predictor
from budgetxfer.modeling.tokenizing import load_tokenizer
from budgetxfer.modeling.vocabulary import restore_vocabulary
from budgetxfer.study.training import Training
from budgetxfer.tasks import METRICS, Example, label_counts
from tests.tiny import ner_examples, sentiment_examples, tiny_model

CPU = torch.device("cpu")
NO_DROPOUT = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
NO_DISTILBERT_DROPOUT = {"dropout": 0.0, "attention_dropout": 0.0, "seq_classif_dropout": 0.0, "hidden_dim": 64}
# Strong decay makes the untrained rows' decay visible.
RECIPE = Training(learning_rate=2e-3, weight_decay=0.5, batch_size=5, max_length=32, max_epochs=3)


def examples_of(kind, count=23, seed=0):
    if kind == "ner":
        return [Example(" ".join(words), " ".join(tags)) for words, tags in ner_examples(count, seed)]
    # Repeated, so that some pass the maximum length.
    return [Example(" ".join([text] * 3), label) for text, label in sentiment_examples(count, seed)]


def fresh(folder, kind):
    return load_model(folder, None, kind, list(label_counts(kind, examples_of(kind))))


def stock_inputs(tokenizer, kind, examples, ids):
    options = {"truncation": True, "max_length": RECIPE.max_length, "padding": True, "return_tensors": "pt"}
    if kind == "classification":
        inputs = tokenizer([example.text for example in examples], **options)
        return {**inputs, "labels": torch.tensor([ids[example.label] for example in examples])}
    inputs = tokenizer([example.text.split() for example in examples], is_split_into_words=True, **options)
    labels = []
    for row, example in enumerate(examples):
        words, tags = inputs.word_ids(row), example.label.split()
        firsts = [word is not None and word != before for word, before in zip(words, [None, *words], strict=False)]
        labels.append([ids[tags[word]] if first else -100 for word, first in zip(words, firsts, strict=True)])
    return {**inputs, "labels": torch.tensor(labels)}


def stock_training(model, tokenizer, kind, examples, epochs):
    exempt = {name for name, _ in model.named_parameters() if "bias" in name or "norm" in name.lower()}
    groups = [
        {"params": [weight for name, weight in model.named_parameters() if name not in exempt]},
        {"params": [weight for name, weight in model.named_parameters() if name in exempt], "weight_decay": 0.0},
    ]
    optimizer = torch.optim.AdamW(groups, lr=RECIPE.learning_rate, weight_decay=RECIPE.weight_decay)
    schedule = get_linear_schedule_with_warmup(optimizer, 0, 5 * RECIPE.max_epochs)
    model.train()
    losses = []
    for epoch in range(1, epochs + 1):
        for rows in shuffled_batches(len(examples), RECIPE.batch_size, 7, epoch):
            loss = model(**stock_inputs(tokenizer, kind, [examples[row] for row in rows], model.config.label2id)).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            losses.append(loss.item())
    return losses


def assert_same_weights(ours, stock):
    restore_vocabulary(ours)
    # A key's bias has no effect on attention, so its gradient is rounding noise, which Adam then scales up.
    weights = [
        {name: weight for name, weight in model.state_dict().items() if not name.endswith(("key.bias", "k_lin.bias"))}
        for model in (ours, stock)
    ]
    # A twentieth of one step. Rounding, which depends on the CPU and its threads, reaches half of that.
    torch.testing.assert_close(*weights, rtol=1e-4, atol=RECIPE.learning_rate / 20, check_device=False)


@pytest.mark.parametrize("kind", ["ner", "classification"])
@pytest.mark.parametrize(
    ("model_type", "config"),
    [
        ("xlm-roberta", NO_DROPOUT),
        ("bert", NO_DROPOUT),
        ("bert", {**NO_DROPOUT, "pad_token_id": 0}),  # as in MiniLM, where the padding row is that of <s>
        ("electra", NO_DROPOUT),
        ("distilbert", NO_DISTILBERT_DROPOUT),
    ],
)
@pytest.mark.parametrize("onednn", [False, linear.has_onednn()])
def test_losses_and_final_weights_match(tmp_path, monkeypatch, model_type, config, kind, onednn, device):
    monkeypatch.setattr(linear, "onednn_is_faster", lambda: onednn)
    folder = tiny_model(tmp_path, model_type, **config)
    tokenizer, examples = load_tokenizer(folder), examples_of(kind)
    ours, stock, losses, step = fresh(folder, kind), fresh(folder, kind), [], Stepper.step
    monkeypatch.setattr(Stepper, "step", lambda self, batch: losses.append(step(self, batch)) or losses[-1])

    result = fine_tune(ours, tokenizer, kind, examples, [], RECIPE, 7, device, METRICS[kind].score)

    assert isinstance(result.predictor.network, Padded if model_type == "distilbert" else Packed)
    assert any(isinstance(module, linear.OneDnnLinear) for module in ours.modules()) == onednn
    expected = stock_training(stock, tokenizer, kind, examples, RECIPE.max_epochs)
    assert [loss.item() for loss in losses] == pytest.approx(expected, abs=1e-5)
    assert_same_weights(ours, stock)


def test_warm_up_and_a_length_in_steps_follow_the_stock_schedule(tmp_path, monkeypatch):
    folder, rates, step = tiny_model(tmp_path), [], torch.optim.AdamW.step
    monkeypatch.setattr(torch.optim.AdamW, "step", lambda self: rates.append(self.param_groups[0]["lr"]) or step(self))
    recipe = RECIPE.model_copy(update={"min_steps": 22, "warmup_fraction": 0.2})
    model, examples = fresh(folder, "ner"), examples_of("ner")
    fine_tune(model, load_tokenizer(folder), "ner", examples, [], recipe, 7, CPU, METRICS["ner"].score)
    [factor] = get_linear_schedule_with_warmup(torch.optim.SGD(model.parameters()), 4, 22).lr_lambdas
    assert rates == pytest.approx([recipe.learning_rate * factor(number) for number in range(22)])


def test_early_stopping_restores_the_best_epoch_with_its_decay(tmp_path, monkeypatch, device):
    folder = tiny_model(tmp_path, **NO_DROPOUT)
    tokenizer, examples = load_tokenizer(folder), examples_of("classification")
    ours, stock = fresh(folder, "classification"), fresh(folder, "classification")
    held = [Example("Zuri", label) for label in "abcd"]
    worse_each_epoch = iter(["abcd", "abca", "abaa"])
    monkeypatch.setattr(Predictor, "predict_pieces", lambda *arguments: list(next(worse_each_epoch)))

    recipe = RECIPE.model_copy(update={"patience": 1})
    result = fine_tune(
        ours, tokenizer, "classification", examples, held, recipe, 7, device, METRICS["classification"].score
    )

    assert (result.best_epoch, len(result.history)) == (1, 2)
    stock_training(stock, tokenizer, "classification", examples, epochs=1)
    assert_same_weights(ours, stock)


@pytest.mark.parametrize("kind", ["ner", "classification"])
def test_the_gpu_attention_changes_no_gradient(tmp_path, kind):
    folder = tiny_model(tmp_path, **NO_DROPOUT)
    pieces = encode(load_tokenizer(folder), kind, [example.text for example in examples_of(kind)], 64)
    batch = pack(pieces, CPU, [read % 3 for piece in pieces for read in piece.reads])

    def gradients(fused):
        model = fresh(folder, kind).train()
        torch.nn.functional.cross_entropy(Packed(model, kind, fused=fused)(batch), batch.labels).backward()
        return {name: weight.grad for name, weight in model.named_parameters()}

    torch.testing.assert_close(gradients(True), gradients(False))


def test_the_written_out_backward_pass_of_attention_holds_with_dropout():
    pieces = [Piece([0] * length, [0, 2], 0, []) for length in (3, 5)]
    batch = pack(pieces, CPU)
    inputs = [torch.randn(len(batch.ids), 2, 4, requires_grad=True) for _ in "qkv"]

    def plain(query, key, value, dropout):
        sequences = zip(*(row.transpose(0, 1).split(batch.lengths, 1) for row in (query, key, value)), strict=True)
        return torch.cat([dropout((q @ k.mT / 2).softmax(-1)) @ v for q, k, v in sequences], 1).transpose(0, 1)

    def gradients(attend):
        return torch.autograd.grad(attend(*inputs, CheapDropout(Masks(0.3, seed=0))).square().sum(), inputs)

    torch.testing.assert_close(gradients(by_sequence(batch, reads_only=False)), gradients(plain))


@pytest.mark.parametrize("kind", ["ner", "classification"])
def test_words_that_training_never_saw_are_read_as_the_saved_model_reads_them(tmp_path, kind, device):
    folder = tiny_model(tmp_path, **NO_DROPOUT)
    model, tokenizer = fresh(folder, kind), load_tokenizer(folder)
    network = fine_tune(
        model, tokenizer, kind, examples_of(kind), [], RECIPE, 7, device, METRICS[kind].score
    ).predictor.network.eval()
    batch = pack(encode(tokenizer, kind, ["Ada XYZ ko", "Q9 W mi", "ba"], 64), device)
    before = network(batch)
    restore_vocabulary(model)
    assert torch.equal(before, network(batch))
