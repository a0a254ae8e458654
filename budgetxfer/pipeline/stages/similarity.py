"""Measures cosine gaps, embedding each language once for each model."""

import io
import logging
from collections.abc import Sequence
from functools import cache

import numpy as np

from budgetxfer.artifacts import keys, layout
from budgetxfer.artifacts.records import Job
from budgetxfer.artifacts.runs import Run, load_examples
from budgetxfer.artifacts.store import Missing
from budgetxfer.errors import InputError
from budgetxfer.progress import progress_bar
from budgetxfer.settings import Settings
from budgetxfer.study.schema import PARALLEL

log = logging.getLogger(__name__)


def pending(run: Run) -> list[Job]:
    """One job for each model whose gaps the study needs and the store lacks."""
    models = _models(run)
    stored = run.store.existing([layout.similarity(key) for key in models])
    return [Job(label=name, keys=[key]) for key, name in models.items() if layout.similarity(key) not in stored]


def measure(run: Run, wanted: Sequence[str], settings: Settings) -> None:
    models = _models(run)
    for key in wanted:
        if key not in models:
            raise InputError(f"This worker finds no similarity {key} in run {run.id}. Use the scheduler's release.")
        if not run.store.existing([layout.similarity(key)]):
            run.store.save(layout.similarity(key), _gaps(run, models[key], settings))


def _models(run: Run) -> dict[str, str]:
    return {run.similarity_key(name): name for name in run.study.models} if PARALLEL in run.manifest.datasets else {}


def _gaps(run: Run, name: str, settings: Settings) -> dict[str, dict[str, float]]:
    from budgetxfer.modeling.devices import choose_device, describe
    from budgetxfer.modeling.hub import model_folder
    from budgetxfer.modeling.similarity import Embedder, gaps

    model, device = run.manifest.models[name], choose_device(settings.device)
    embedder = cache(lambda: Embedder(model_folder(model), model.layers, device))
    texts = _aligned_texts(run)
    log.info("Measuring cosine gaps between %d languages with %s on %s", len(texts), name, describe(device))
    embeddings = {}
    with progress_bar(f"Embedding with {name}") as show:
        for language, sentences in texts.items():
            key = layout.embedding(keys.key("embedding", model=model.fingerprint, texts=sentences))
            try:
                embeddings[language] = np.load(io.BytesIO(run.store.load_bytes(key)))
            except Missing:
                embeddings[language] = embedder().embed(sentences)
                np.save(buffer := io.BytesIO(), embeddings[language])
                run.store.save_bytes(key, buffer.getvalue())
                log.info("  embedded %d sentences of %s", len(sentences), language)
            show(len(embeddings), len(texts))
    return gaps(embeddings)


def _aligned_texts(run: Run) -> dict[str, list[str]]:
    texts: dict[str, list[str]] = {}
    for corpus in run.parallel_corpora():
        texts.setdefault(corpus.language, []).extend(text for text, _ in load_examples(run.store, corpus.fingerprint))
    count = min(map(len, texts.values()), default=0)
    if count < 2:
        raise InputError(
            "Cosine gap needs two or more parallel sentences in the tasks' languages. Name them alike in 'parallel', "
            "or set 'similarity: text-overlap', which needs none."
        )
    # Spread over the whole corpus, since neighbouring sentences come from one article.
    kept = min(count, run.study.parallel_limit or count)
    return {language: [lines[row * count // kept] for row in range(kept)] for language, lines in texts.items()}
