"""The fine-tuning recipe."""

from typing import Annotated, Literal, Self

from pydantic import Field

from budgetxfer.study.sections import Count, Section

# The defaults of a study that starts from free labels or labels the target, where labels are few.
FEW_LABELS = {
    "learning_rate": "auto",
    "warmup_fraction": 0.05,
    "batch_size": 8,
    "max_epochs": 2,
    "min_steps": 300,
    "validation_fraction": 0.0,
    "decoding": "viterbi",
}
FREE_LABELS = 15_000  # sentences for an NER base, as in the `target-ner` study


class Training(Section):
    """The fine-tuning recipe. The defaults are the paper's."""

    learning_rate: Annotated[float, Field(gt=0)] | Literal["auto"] = 2e-5
    """`auto` is lower for a larger model."""
    warmup_fraction: float = Field(default=0.0, ge=0, lt=1)
    weight_decay: float = Field(default=0.01, ge=0)
    batch_size: Count = 16
    max_length: int = Field(default=128, ge=8)
    max_epochs: Count = 10
    min_steps: int = Field(default=0, ge=0, le=10**9)
    """A small sample is repeated for more than `max_epochs`, to reach this many steps."""
    patience: Count = 3
    validation_fraction: float = Field(default=0.1, ge=0, lt=1)
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "fp32"
    """`auto` is the fastest that the device has in hardware."""
    decoding: Literal["argmax", "viterbi"] = "argmax"
    """In NER, `viterbi` allows only valid sequences of tags."""

    def for_few_labels(self) -> Self:
        """What the study sets itself is kept."""
        return self.model_copy(update={key: FEW_LABELS[key] for key in FEW_LABELS.keys() - self.model_fields_set})

    def for_base(self) -> Self:
        """One pass over the free labels, which are many."""
        changes = {"max_epochs": 1, "batch_size": 2 * self.batch_size, "validation_fraction": 0.0}
        return self.model_copy(update={**changes, "decoding": "argmax"})  # a base predicts nothing
