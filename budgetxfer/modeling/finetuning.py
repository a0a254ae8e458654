"""Fine-tunes a model with early stopping. The same loop runs on a CPU and on a GPU."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
import torch
from transformers import PreTrainedModel, PreTrainedTokenizerFast

from budgetxfer.errors import WorkFailed
from budgetxfer.modeling.dropout import use_cheap_dropout
from budgetxfer.modeling.encoding import Piece, encode
from budgetxfer.modeling.loading import labels_of
from budgetxfer.modeling.memory import reusing_memory
from budgetxfer.modeling.optimizing import Stepper, learning_rate
from budgetxfer.modeling.outcome import EpochResult, Outcome
from budgetxfer.modeling.packing import pack
from budgetxfer.modeling.prediction import Predictor
from budgetxfer.modeling.stopping import EarlyStopping, constant_score
from budgetxfer.modeling.vocabulary import trim_vocabulary
from budgetxfer.tasks import Example, Kind, Scorer, units

if TYPE_CHECKING:
    from budgetxfer.study.training import Training

log = logging.getLogger(__name__)

LOGGED_EPOCHS = 10


def shuffled_batches(count: int, batch_size: int, seed: int, epoch: int) -> Iterator[list[int]]:
    order = np.random.default_rng([seed, epoch]).permutation(count).tolist()
    return (order[start : start + batch_size] for start in range(0, count, batch_size))


@reusing_memory()
def fine_tune(
    model: PreTrainedModel,
    tokenizer: PreTrainedTokenizerFast,
    kind: Kind,
    training: Sequence[Example],
    validation: Sequence[Example],
    settings: Training,
    seed: int,
    device: torch.device,
    scorer: Scorer,
    *,
    show_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Outcome:
    """Leaves `model` on `device` with the weights of its best epoch, or of its last if validation names none."""
    predictor = Predictor.of(model, tokenizer, kind, settings, device)
    network, max_length = predictor.network, predictor.max_length
    held_texts, held_labels = [text for text, _ in validation], [label for _, label in validation]
    pieces = encode(tokenizer, kind, [example.text for example in training], max_length)
    held_pieces = encode(tokenizer, kind, held_texts, max_length)
    if not pieces:
        raise WorkFailed("The model's tokenizer finds nothing to read in the training text.")
    ids = {label: number for number, label in enumerate(labels_of(model))}
    labels = [_label_ids(piece, units(kind, training[piece.sentence].label), ids) for piece in pieces]

    embedding = trim_vocabulary(model, pieces)
    torch.manual_seed(seed)
    if device.type == "cpu":
        use_cheap_dropout(model, seed)
    model.to(device)
    steps_an_epoch = math.ceil(len(pieces) / settings.batch_size)
    total_steps = max(steps_an_epoch * settings.max_epochs, settings.min_steps)
    epochs = math.ceil(total_steps / steps_an_epoch)
    stepper = Stepper(network, settings, learning_rate(settings, model.config), predictor.precision, total_steps)

    def train_epoch(epoch: int) -> float:
        network.train()
        losses = []
        batches = shuffled_batches(len(pieces), settings.batch_size, seed, epoch)
        for rows in islice(batches, total_steps - stepper.steps):
            wanted = [label for row in rows for label in labels[row]]
            batch = pack([pieces[row] for row in rows], device, wanted)
            losses.append(stepper.step(batch))
            show_progress(stepper.steps, total_steps)
        loss = torch.stack(losses).mean().item()
        if not math.isfinite(loss):
            raise WorkFailed(f"The loss was not a number in epoch {epoch}. Lower the study's learning_rate.")
        return loss

    def validate() -> float | None:
        embedding.decay = stepper.decay
        predicted = predictor.predict_pieces(held_texts, held_pieces)
        return scorer(held_labels, predicted) if validation else None

    history: list[EpochResult] = []
    stopping = EarlyStopping(settings.patience, constant_score(kind, held_labels, scorer))
    best = None
    for epoch in range(1, epochs + 1):
        result = EpochResult(epoch, train_epoch(epoch), validate())
        history.append(result)
        score = "" if result.validation_f1 is None else f", validation F1 {result.validation_f1:.3f}"
        if validation or epoch % math.ceil(epochs / LOGGED_EPOCHS) == 0:
            log.info("  epoch %d of %d: loss %.4f%s", epoch, epochs, result.loss, score)
        stopping.update(epoch, result.validation_f1)
        if stopping.best_epoch == epoch:
            best = None  # frees the earlier copy before the next is made
            if stopping.has_signal and epoch < epochs:
                best = stepper.snapshot()
        if stopping.should_stop:
            break
    if best:
        stepper.restore(best)
    embedding.decay = stepper.decay
    truncated = sum(piece.truncated for piece in (*pieces, *held_pieces))
    return Outcome(predictor, history, stopping.best_epoch, truncated)


def _label_ids(piece: Piece, labels: Sequence[str], ids: dict[str, int]) -> list[int]:
    return [ids[labels[unit]] for unit in piece.units]
