"""A linear classifier on character n-grams. It needs no download and no torch, and trains in a fraction of a second."""

import json
import platform
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
import safetensors.numpy
from scipy.sparse import csr_matrix, vstack
from scipy.special import log_softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge

from budgetxfer.errors import InputError, WorkFailed
from budgetxfer.modeling.decoding import Decoding, best_labels
from budgetxfer.modeling.outcome import NGRAMS_FILE
from budgetxfer.tasks import Example, Kind
from budgetxfer.words import MENTION_OR_LINK

OPTIONS = {"analyzer": "char_wb", "ngram_range": (2, 5), "strip_accents": "unicode", "sublinear_tf": True}
ALPHA = 1.0
PRIOR_REMOVED = 0.8  # with few labels, the commonest class would otherwise win nearly every text
FREE_LABELS_WEIGHT = 0.03  # of an example in another language, beside one that was bought


class Features:
    """TF-IDF weights. Many trainings share them and a test set, so each is computed once."""

    def __init__(self, vectorizer: TfidfVectorizer) -> None:
        self.vectorizer = vectorizer
        self.of = lru_cache(maxsize=4)(self._transform)

    def _transform(self, texts: tuple[str, ...]) -> csr_matrix:
        return self.vectorizer.transform(map(_without_mentions, texts))


@lru_cache(maxsize=1)
def _features(texts: tuple[str, ...]) -> Features:
    try:
        return Features(TfidfVectorizer(**OPTIONS).fit(map(_without_mentions, texts)))
    except ValueError:
        raise WorkFailed("The training text has nothing but mentions and links.") from None


def _without_mentions(text: str) -> str:
    return MENTION_OR_LINK.sub(" ", text)


@dataclass(frozen=True)
class NgramModel:
    features: Features
    labels: list[str]
    weights: np.ndarray  # a row for each label
    biases: np.ndarray
    precision = "fp64"
    kind: ClassVar[Kind] = "classification"
    decoding: ClassVar[Decoding] = "argmax"

    @property
    def hardware(self) -> str:
        return f"{platform.machine()} CPU"

    def predict(self, texts: Sequence[str]) -> list[str]:
        return best_labels(self.scores(texts), self.labels)

    def scores(self, texts: Sequence[str]) -> list[np.ndarray]:
        if not texts:
            return []
        fitted = self.features.of(tuple(texts)) @ self.weights.T + self.biases
        # Ridge estimates each class's probability. At this scale, the softmax moves as those estimates do.
        return list(log_softmax(len(self.labels) * fitted, axis=1)[:, None])

    def dump(self) -> bytes:
        vectorizer = self.features.vectorizer
        names = json.dumps({"labels": self.labels, "ngrams": vectorizer.get_feature_names_out().tolist()})
        arrays = {"weights": self.weights, "biases": self.biases, "idf": vectorizer.idf_}
        return safetensors.numpy.save({**arrays, "names": np.frombuffer(names.encode(), np.uint8)})

    @classmethod
    def load(cls, data: bytes, name: str = NGRAMS_FILE) -> Self:
        try:
            arrays = safetensors.numpy.load(data)
            names = json.loads(arrays["names"].tobytes())
        except (safetensors.SafetensorError, KeyError):
            raise InputError(f"{name} is damaged. Copy it again, or export the model again.") from None
        vectorizer = TfidfVectorizer(**OPTIONS, vocabulary=names["ngrams"])
        vectorizer.idf_ = arrays["idf"]
        return cls(Features(vectorizer), names["labels"], arrays["weights"], arrays["biases"])

    def save(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        (folder / NGRAMS_FILE).write_bytes(self.dump())


def train_ngrams(examples: Sequence[Example], free: Sequence[Example], unlabelled: Sequence[str]) -> NgramModel:
    """Ridge regression on one-hot labels. The n-grams are those of the `unlabelled` text, if there is any."""
    parts = [tuple(text for text, _ in part) for part in (examples, free) if part]
    features = _features(tuple(unlabelled) or sum(parts, ()))
    gold = np.array([label for _, label in (*examples, *free)])
    labels = np.unique(gold)
    importance = np.repeat([1, FREE_LABELS_WEIGHT if examples else 1], [len(examples), len(free)])
    targets = (gold[:, None] == labels).astype(float)
    fitted = Ridge(alpha=ALPHA).fit(vstack(list(map(features.of, parts))), targets, sample_weight=importance)
    weights = np.ascontiguousarray(fitted.coef_).reshape(len(labels), -1)
    biases = fitted.intercept_ - PRIOR_REMOVED * np.average(targets, axis=0, weights=importance)
    return NgramModel(features, labels.tolist(), weights, biases)
