from itertools import accumulate

import pytest
from transformers import pipeline

from budgetxfer import predict, run_study
from budgetxfer.artifacts.runs import find_run, load_examples, load_prediction
from budgetxfer.artifacts.store import open_store
from budgetxfer.errors import InputError
from budgetxfer.pipeline.export import export
from budgetxfer.settings import load_settings
from tests.tiny import tiny_study

MINILM = {"id": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "layers": 1}


def tags_of(tagger, text):
    """The tag on each word's first subword."""
    tokens = tagger(text, ignore_labels=[])
    starts = accumulate((len(word) + 1 for word in text.split(" ")[:-1]), initial=0)
    return " ".join(next(token["entity"] for token in tokens if token["end"] > start) for start in starts)


def exported(study, tmp_path):
    run_study(study)
    run = find_run(open_store(str(tmp_path / "store")))
    for cell in run.plan.cells:
        export(run, cell, tmp_path / cell.task, load_settings())
        texts = [text for text, _ in load_examples(run.store, run.plan.tests[cell.task][cell.target])]
        if cell.task == "ner":
            tagger = pipeline("token-classification", model=str(tmp_path / cell.task), device="cpu")
            predicted = [tags_of(tagger, text) for text in texts]
        else:
            classifier = pipeline("text-classification", model=str(tmp_path / cell.task), device="cpu")
            predicted = [result["label"] for result in classifier(texts)]
        assert predicted == load_prediction(run.store, cell.prediction)
    return run


@pytest.mark.parametrize("keep_weights", [False, True])
def test_a_pipeline_gives_the_stored_predictions(study, tmp_path, caplog, keep_weights):
    caplog.set_level("INFO", "budgetxfer")
    strategies = [{"name": "random-k", "label": "<b>|x"}]
    run = exported(tiny_study(tmp_path, strategies=strategies, keep_weights=keep_weights), tmp_path)
    assert ("trained again" in caplog.text) != keep_weights
    card, cell = (tmp_path / "ner/README.md").read_text(), run.plan.cells[0]
    assert all(f"| {language} | {count} |" in card for language, count in cell.allocation.items())
    assert r"\<b\>\|x" in card
    with pytest.raises(InputError, match="already holds"):
        export(run, cell, tmp_path / "ner", load_settings())


@pytest.mark.corpora
def test_so_does_one_of_a_real_model_on_real_text(study, tmp_path, real_data, monkeypatch):
    monkeypatch.setenv("BUDGETXFER_MIRROR", str(real_data))
    tasks = {
        task: {"dataset": {"name": name, "languages": ["swa", "kin"]}, "budgets": [200], "test_limit": 60}
        for task, name in {"ner": "masakhaner2", "sentiment": "afrisenti"}.items()
    }
    training = {"learning_rate": 1e-3, "max_epochs": 2, "max_length": 256}
    fields = {"tasks": tasks, "targets": ["swa"], "models": {"minilm": MINILM}, "training": training}
    exported(tiny_study(tmp_path, strategies=["random-k"], keep_weights=True, **fields), tmp_path)
    assert "bars commercial use" in (tmp_path / "ner/README.md").read_text()


def test_predict_finds_entities_in_raw_text_by_their_offsets(study, tmp_path):
    tasks = {"ner": {"dataset": "data/ner/{language}/{split}.txt", "budgets": [100]}}
    training = {"learning_rate": 1e-2, "min_steps": 80, "batch_size": 8, "max_length": 24, "decoding": "viterbi"}
    run_study(tiny_study(tmp_path, tasks=tasks, strategies=["random-k"], training=training, keep_weights=True))
    run = find_run(open_store(str(tmp_path / "store")))
    export(run, run.plan.cells[0], tmp_path / "ner", load_settings())
    text = "  Ada  bako\u00a0Dar Salaam mi" + " ba ke" * 30 + " Kofi"
    found, empty = predict(tmp_path / "ner", iter([text, ""]))
    entities = [(text[each["start"] : each["end"]], each["label"]) for each in found["entities"]]
    assert entities == [("Ada", "PER"), ("Dar Salaam", "LOC"), ("Kofi", "PER")]
    assert all(0.5 < each["score"] <= 1 for each in found["entities"]) and empty == {"text": "", "entities": []}
    with pytest.raises(InputError, match="not trained for entities or classes"):
        predict(tmp_path / "model", [text])
