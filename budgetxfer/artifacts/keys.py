"""Content keys: an artifact is named by everything that determines it, and by nothing else."""

import hashlib
import json
from collections.abc import Iterable, Sequence

from budgetxfer.study.schema import Dataset
from budgetxfer.study.training import Training
from budgetxfer.tasks import Example

# Raise a stage's number whenever a code change alters what that stage produces.
VERSIONS = {"reading": 3, "validation": 2, "embedding": 2, "similarity": 2, "training": 2, "prediction": 1}


def canonical(value: object) -> bytes:
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False, allow_nan=False).encode()


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def fingerprint(value: object) -> str:
    return sha256(canonical(value))


def key(stage: str, **inputs: object) -> str:
    return fingerprint({"stage": stage, "version": VERSIONS[stage], **inputs})


def reading_key(file_hash: str, file_type: str, kind: str, dataset: Dataset) -> str:
    """Changes with the file and with the dataset's settings that a reader sees, unless they are at their defaults."""
    settings = dataset.model_dump(include={"format", "columns", "labels"}, exclude_defaults=True)
    return key("reading", file=file_hash, type=file_type, kind=kind, settings=settings)


def example_digests(examples: Iterable[Example]) -> list[bytes]:
    """One digest an example, so that planning hashes a corpus once rather than once for each cell that samples it."""
    return [hashlib.sha256(f"{len(text)}:{text}{label}".encode()).digest() for text, label in examples]


def training_key(
    kind: str,
    digests: Sequence[bytes],
    model: str,
    settings: Training,
    seed: int,
    base: str | None = None,
    unlabelled: str | None = None,
    labels: Sequence[str] | None = None,
) -> str:
    """Changes with the ordered examples and their labels, the model, the training settings and the seed.

    `base` is the key of the training that it starts from, and `unlabelled` the fingerprint of any such text it reads.
    `labels` are those of the head, if they are fixed in advance.

    The target, the strategy and the device are left out, so cells that sample the same examples share a training.
    So are settings at their defaults: a new field changes no key, but a new default needs a higher version.
    """
    examples = sha256(b"".join(digests))
    recipe = settings.model_dump(exclude_defaults=True)
    extras = {
        name: value for name, value in {"base": base, "unlabelled": unlabelled, "labels": labels}.items() if value
    }
    seed = seed if digests else 0  # with no examples, nothing is random
    return key("training", kind=kind, examples=examples, model=model, settings=recipe, seed=seed, **extras)


def prediction_key(training: str, inputs: str) -> str:
    """`inputs` is the fingerprint of the test texts alone, so a corrected test label trains nothing."""
    return key("prediction", training=training, inputs=inputs)
