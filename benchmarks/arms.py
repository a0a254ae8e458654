"""The contestants. Each trains on a workload, keeps its best epoch, predicts, and says how long that took."""

import tempfile
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
import transformers
from transformers import PreTrainedModel, PreTrainedTokenizerFast
from workload import Workload

from budgetxfer.modeling.decoding import best_labels
from budgetxfer.modeling.encoding import Piece, encode, scores_by_text
from budgetxfer.modeling.finetuning import fine_tune
from budgetxfer.modeling.loading import labels_of
from budgetxfer.tasks import Example, units

transformers.logging.disable_progress_bar()

# Each arm returns its predictions and the seconds that it spent on checkpoint files.
Outcome = tuple[list[str], float]


def ours(work: Workload, model: PreTrainedModel, tokenizer: PreTrainedTokenizerFast, seed: int) -> Outcome:
    recipe: Any = work.recipe
    device = torch.device(work.device)
    result = fine_tune(model, tokenizer, work.kind, work.training, work.validation, recipe, seed, device, work.scorer)
    return result.predictor.predict([example.text for example in work.test]), 0.0


def peer(
    work: Workload, model: PreTrainedModel, tokenizer: PreTrainedTokenizerFast, seed: int, **options: Any
) -> Outcome:
    """`transformers.Trainer` with dynamic padding, SDPA and fused AdamW."""
    recipe, on_cpu = work.recipe, work.device == "cpu"
    training, validation, test = (
        encode(tokenizer, work.kind, [example.text for example in part], recipe.max_length)
        for part in (work.training, work.validation, work.test)
    )
    collator = (
        transformers.DataCollatorForTokenClassification if work.kind == "ner" else transformers.DataCollatorWithPadding
    )

    def score(output: Any) -> dict[str, float]:
        predicted = _decode(work, model, work.validation, validation, output.predictions)
        return {"f1": work.scorer([example.label for example in work.validation], predicted)}

    with tempfile.TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(
            output_dir=folder,
            learning_rate=recipe.learning_rate,
            weight_decay=recipe.weight_decay,
            num_train_epochs=recipe.max_epochs,
            per_device_train_batch_size=recipe.batch_size,
            per_device_eval_batch_size=16 if on_cpu else 128,  # on a CPU, larger batches only add padding
            optim="adamw_torch_fused",
            bf16=recipe.precision == "bf16",
            fp16=recipe.precision == "fp16",
            use_cpu=on_cpu,
            eval_strategy="epoch",
            save_strategy="best",
            save_only_model=True,
            load_best_model_at_end=True,
            metric_for_best_model="f1",
            logging_strategy="no",
            report_to="none",
            disable_tqdm=True,
            seed=seed,
            **options,
        )
        trainer = _Trainer(
            model=model,
            args=arguments,
            data_collator=collator(tokenizer, pad_to_multiple_of=None if on_cpu else 8),
            train_dataset=_rows(work, model, work.training, training),
            eval_dataset=_rows(work, model, work.validation, validation),
            compute_metrics=score,
            preprocess_logits_for_metrics=lambda logits, labels: logits.argmax(-1),
            callbacks=[transformers.EarlyStoppingCallback(recipe.patience)],
        )
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.train()
        trainer.compute_metrics = None
        choices = trainer.predict(_rows(work, model, work.test, test)).predictions
        return _decode(work, model, work.test, test, choices), trainer.checkpoint_seconds


class _Trainer(transformers.Trainer):
    checkpoint_seconds = 0.0

    def _save_checkpoint(self, *arguments: Any, **options: Any) -> None:
        self._off_the_clock(super()._save_checkpoint, *arguments, **options)

    def _load_best_model(self) -> None:
        self._off_the_clock(super()._load_best_model)

    def _get_eval_sampler(self, dataset: Any) -> Any:
        # Length grouping would shuffle these too, and predictions have to come back in order.
        return torch.utils.data.SequentialSampler(dataset)

    def _off_the_clock(self, action: Callable[..., None], *arguments: Any, **options: Any) -> None:
        started = time.perf_counter()
        action(*arguments, **options)
        self.checkpoint_seconds += time.perf_counter() - started


def _rows(work: Workload, model: PreTrainedModel, examples: Sequence[Example], pieces: Sequence[Piece]) -> Any:
    """The Trainer's dataset. It has our windows, so that both arms train on every word and are scored on every word."""
    rows, ids = [], {label: number for number, label in enumerate(labels_of(model))}
    for piece in pieces:
        names = units(work.kind, examples[piece.sentence].label)
        wanted = [ids.get(names[unit], 0) for unit in piece.units]
        label_at = dict(zip(piece.reads, wanted, strict=True))
        tags = [label_at.get(position, -100) for position in range(len(piece.ids))]
        rows.append({"input_ids": piece.ids, "labels": tags if work.kind == "ner" else wanted[0]})
    return rows


def _decode(
    work: Workload, model: PreTrainedModel, examples: Sequence[Example], pieces: Sequence[Piece], choices: Any
) -> list[str]:
    if work.kind == "ner":
        choices = [row[read] for piece, row in zip(pieces, choices, strict=True) for read in piece.reads]
    names = labels_of(model)
    reads = np.eye(len(names))[choices]
    return best_labels(scores_by_text(work.kind, [example.text for example in examples], pieces, reads, names), names)
