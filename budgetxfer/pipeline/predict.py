"""Labels raw text with a campaign's model or an exported one."""

import tempfile
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from budgetxfer.artifacts.store import connect
from budgetxfer.corpora.sentences import sentence_places
from budgetxfer.corpora.spans import model_text
from budgetxfer.errors import InputError
from budgetxfer.modeling.decoding import best_labels, chances
from budgetxfer.modeling.outcome import NGRAMS_FILE, TrainedModel
from budgetxfer.settings import load_settings
from budgetxfer.tasks import entities
from budgetxfer.words import Place, spaced_places, word_places

AT_ONCE = 100_000  # characters; enough to fill the model's batches, while memory stays flat

Prediction = dict[str, Any]


def predict(model: str | Path, texts: Iterable[str] | str, *, pretokenized: bool = False) -> Iterator[Prediction]:
    """Yields each text with its `entities`, or with its `label` and `score`. `texts` is read a part at a time.

    `model` is a model's folder or a campaign's. With `pretokenized`, a text is one sentence with spaces between its
    words and marks, as in a test set. Otherwise it is split as a campaign splits its text.
    """
    loaded = open_model(str(model))
    parts = _parts([texts] if isinstance(texts, str) else texts)
    return (prediction for part in parts for prediction in label_texts(loaded, part, pretokenized=pretokenized))


def label_texts(model: TrainedModel, texts: Sequence[str], *, pretokenized: bool = False) -> list[Prediction]:
    if model.kind != "ner":
        scores = model.scores([unicodedata.normalize("NFC", text).strip() for text in texts])
        return [
            {"text": text, "label": label, "score": round(float(chances(rows, model.labels, [label])[0]), 4)}
            if text.strip()
            else {"text": text, "label": None, "score": None}
            for text, rows, label in zip(texts, scores, best_labels(scores, model.labels), strict=True)
        ]
    predictions: list[Prediction] = [{"text": text, "entities": []} for text in texts]
    sentences = [(each, words) for each in predictions for words in _sentences(each["text"], pretokenized) if words]
    scores = model.scores([model_text(each["text"], words) for each, words in sentences])
    tagged = best_labels(scores, model.labels, model.decoding)
    for (prediction, words), rows, tags in zip(sentences, scores, tagged, strict=True):
        for label, first, last in entities(tags):
            score = chances(rows[first : last + 1], model.labels, tags.split(" ")[first : last + 1]).mean()
            start, end = words[first][0], words[last][1]
            found = {"start": start, "end": end, "label": label, "score": round(float(score), 4)}
            prediction["entities"].append(found | {"text": prediction["text"][start:end]})
    return predictions


def _sentences(text: str, pretokenized: bool) -> list[list[Place]]:
    """Where each sentence's words stand in the text."""
    if pretokenized:
        return [spaced_places(text)]
    return [
        [(start + left, start + right) for left, right in word_places(text[start:end])]
        for start, end in sentence_places(text)
    ]


def _parts(texts: Iterable[str]) -> Iterator[list[str]]:
    part, size = [], 0
    for text in texts:
        if not isinstance(text, str):
            raise InputError(f"predict takes texts, and was given a {type(text).__name__}. Remove it or convert it.")
        part.append(text)
        size += len(text) + 1
        if size >= AT_ONCE:
            yield part
            part, size = [], 0
    if part:
        yield part


def open_model(address: str) -> TrainedModel:
    store = connect(address)
    for prefix in ("", "model/"):
        if store.existing([prefix + NGRAMS_FILE]):
            from budgetxfer.modeling.ngrams import NgramModel

            return NgramModel.load(store.read(prefix + NGRAMS_FILE), store.location(prefix + NGRAMS_FILE))
        if store.existing([f"{prefix}config.json"]):
            if "://" not in address:
                return _open_folder(Path(store.location(prefix)))
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                for key in store.keys(prefix):
                    if "/" not in (name := key.removeprefix(prefix)) and name:
                        Path(folder, name).write_bytes(store.read(key))
                return _open_folder(Path(folder))
    raise InputError(
        f"There is no model in {address}. Give a folder that `budgetxfer export` wrote, or a campaign that has a model."
    )


def _open_folder(folder: Path) -> TrainedModel:
    from budgetxfer.modeling.devices import choose_device
    from budgetxfer.modeling.prediction import Predictor

    return Predictor.load(folder, choose_device(load_settings().device))
