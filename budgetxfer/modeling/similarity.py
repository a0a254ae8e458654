"""Sentence embeddings and the cosine gap between languages."""

import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch

from budgetxfer.errors import InputError
from budgetxfer.modeling.devices import choose_device
from budgetxfer.modeling.encoding import encode
from budgetxfer.modeling.loading import load_model
from budgetxfer.modeling.memory import reusing_memory
from budgetxfer.modeling.network import build_network, longest_sequence
from budgetxfer.modeling.packing import inference_batches, pack
from budgetxfer.modeling.tokenizing import load_tokenizer

if TYPE_CHECKING:
    import pandas as pd

SIGNIFICANT_DIGITS = 6  # gaps can be as small as 0.0002, so decimal places would not do


class Embedder:
    def __init__(self, folder: Path, layers: int | None, device: torch.device) -> None:
        self.device = device
        self.tokenizer = load_tokenizer(folder)
        model = load_model(folder, layers).to(device)
        self.max_length = longest_sequence(model, self.tokenizer.model_max_length)
        self.network = build_network(model, None).eval()

    @torch.inference_mode()
    @reusing_memory()
    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """The float32 mean of the last layer over all of each text's tokens, special ones included."""
        whole = encode(self.tokenizer, "classification", texts, self.max_length)
        pieces = [piece._replace(reads=list(range(len(piece.ids)))) for piece in whole]
        means: dict[int, torch.Tensor] = {}
        for group in inference_batches(pieces):
            batch = pack(group, self.device)
            for piece, states in zip(group, self.network(batch).split(batch.lengths[:-1]), strict=True):
                means[piece.sentence] = states.mean(0)
        return torch.stack([means[sentence] for sentence in range(len(texts))]).cpu().numpy()


def gaps(embeddings: Mapping[str, np.ndarray]) -> dict[str, dict[str, float]]:
    """Mean cosine of aligned pairs minus that of misaligned pairs, for every two languages."""
    vectors = np.stack(list(embeddings.values()), dtype=np.float64)
    vectors /= np.linalg.norm(vectors, axis=2, keepdims=True)
    languages, n, _ = vectors.shape
    flat, sums = vectors.reshape(languages, -1), vectors.sum(axis=1)
    aligned = flat @ flat.T
    misaligned = sums @ sums.T - aligned
    matrix = aligned / n - misaligned / (n * (n - 1))
    return {
        target: {source: float(f"{gap:.{SIGNIFICANT_DIGITS}g}") for source, gap in zip(embeddings, row, strict=True)}
        for target, row in zip(embeddings, matrix, strict=True)
    }


def cosine_gap(model: str | Path, texts: Mapping[str, Sequence[str]], *, layers: int | None = None) -> "pd.DataFrame":
    """The cosine gap between languages under a hub model or a model folder. Rows are sources, columns targets.

    `texts` holds the same sentences, in the same order, in each language.
    """
    import pandas as pd

    from budgetxfer.modeling.hub import freeze_model, model_folder
    from budgetxfer.study.schema import Model

    counts = {language: 1 if isinstance(lines, str) else len(lines) for language, lines in texts.items()}
    if len(set(counts.values())) != 1 or min(counts.values()) < 2:
        raise InputError(f"Cosine gap needs the same two or more sentences in each language, and got {counts}.")
    folder = model_folder(freeze_model(Model(id=str(model), layers=layers)))
    embedder = Embedder(folder, layers, choose_device())
    composed = {language: [unicodedata.normalize("NFC", line) for line in lines] for language, lines in texts.items()}
    return pd.DataFrame(gaps({language: embedder.embed(lines) for language, lines in composed.items()}))
