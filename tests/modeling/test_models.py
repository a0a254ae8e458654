import csv
import json
import unicodedata

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModel, AutoTokenizer

from budgetxfer import cosine_gap
from budgetxfer.errors import InputError
from budgetxfer.modeling.hub import freeze_model, model_folder
from budgetxfer.modeling.loading import load_model
from budgetxfer.study.schema import Model
from tests.tiny import tiny_model

MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
TEXTS = {
    "aaa": ["Ada ko Lagos", "ba ba nu", "Zuri", "ki " * 200],
    "bbb": ["Ada mi Lagos !", "ba nu", "Zuri te", "ki"],
    "ccc": ["so", "Kano mu da", "bo bi", "Accra"],
}


@pytest.mark.parametrize("model_type", ["xlm-roberta", "electra", "distilbert"])
def test_cosine_gap_follows_its_definition(tmp_path, model_type):
    folder = tiny_model(tmp_path, model_type, initializer_range=0.3)
    model, tokenizer = AutoModel.from_pretrained(folder, num_hidden_layers=1), AutoTokenizer.from_pretrained(folder)

    @torch.no_grad()
    def embed(text):
        mean = model(**tokenizer(text, truncation=True, return_tensors="pt"))[0][0].mean(0).double()
        return (mean / mean.norm()).numpy()

    gaps = cosine_gap(folder, TEXTS, layers=1)
    for source, target in [("aaa", "bbb"), ("ccc", "aaa")]:
        cosines = np.array([[embed(a) @ embed(b) for b in TEXTS[target]] for a in TEXTS[source]])
        aligned = np.eye(4, dtype=bool)
        assert gaps.loc[source, target] == pytest.approx(cosines[aligned].mean() - cosines[~aligned].mean(), rel=1e-4)


def test_cosine_gap_refuses_unaligned_text():
    with pytest.raises(InputError, match="same two or more"):
        cosine_gap("unused", {"aaa": ["a", "b"], "bbb": ["a"]})


@pytest.mark.corpora
@pytest.mark.parametrize("model", [MINILM, pytest.param("FacebookAI/xlm-roberta-base", marks=pytest.mark.slow)])
def test_cosine_gaps_agree_with_a_separate_implementation(real_data, reference, model):
    with (reference / "cosine-gap.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["model"] == model]
    texts = {}
    for language in {row[side] for row in rows for side in "ab"}:
        path = real_data / "sib200" / f"{language.replace('swa', 'swh')}_Latn" / "dev.tsv"
        with path.open(encoding="utf-8") as file:
            found = sorted(csv.DictReader(file, delimiter="\t"), key=lambda row: row["index_id"])
        texts[language] = [unicodedata.normalize("NFC", row["text"]) for row in found]
    gaps = cosine_gap(model, texts)
    assert len(rows) == 6
    assert [gaps.loc[row["a"], row["b"]] for row in rows] == pytest.approx(
        [float(row["cosine_gap"]) for row in rows], rel=1e-3
    )


def test_a_hub_model_is_pinned_to_its_commit():
    frozen = freeze_model(Model(id=MINILM, layers=2))
    assert len(frozen.commit) == 40
    assert frozen.fingerprint != freeze_model(Model(id=MINILM, layers=3)).fingerprint
    assert len(load_model(model_folder(frozen), 2).encoder.layer) == 2


def test_a_model_fetches_no_kernels_from_the_hub(tmp_path):
    folder = tiny_model(tmp_path)
    assert AutoModel.from_pretrained(folder).use_kernels
    assert not load_model(folder).use_kernels


def test_bin_weights_load_and_optimiser_state_is_ignored(tmp_path):
    folder = tiny_model(tmp_path)
    weights = load_file(folder / "model.safetensors")
    torch.save(weights, folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    frozen = freeze_model(Model(id=str(folder)))
    (folder / "optimizer.pt").write_bytes(b"anything")
    torch.testing.assert_close(load_model(model_folder(frozen)).state_dict(), weights)


def test_a_folder_that_changes_during_a_run_is_refused(tmp_path):
    frozen = freeze_model(Model(id=str(tiny_model(tmp_path))))
    tiny_model(tmp_path, initializer_range=0.5)
    with pytest.raises(InputError, match="has changed"):
        model_folder(frozen)


def test_unusable_models_are_refused(tmp_path):
    with pytest.raises(InputError, match="no model folder"):
        freeze_model(Model(id=str(tmp_path / "absent")))
    with pytest.raises(InputError, match="is not a model"):
        freeze_model(Model(id=str(tmp_path)))
    with pytest.raises(InputError, match="has 2 layers"):
        freeze_model(Model(id=str(tiny_model(tmp_path)), layers=3))
    for path in tmp_path.glob("tokenizer*"):
        path.unlink()
    with pytest.raises(InputError, match="fast tokenizer"):
        freeze_model(Model(id=str(tmp_path)))


def test_weights_that_do_not_fit_are_never_replaced_by_random_ones(tmp_path):
    config = tiny_model(tmp_path) / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"num_hidden_layers": 3}))
    with pytest.raises(InputError, match="do not fit"):
        load_model(tmp_path, None, "ner", ["O", "B-PER"])


@pytest.mark.parametrize("kind", ["ner", "classification"])
@pytest.mark.parametrize("model_type", ["xlm-roberta", "bert", "distilbert"])
def test_a_fine_tuned_checkpoint_gets_the_new_head_that_its_base_would(tmp_path, model_type, kind):
    base = tiny_model(tmp_path / "base", model_type)
    load_model(base, None, kind, ["z", "y", "x"], seed=9).save_pretrained(tmp_path / "tuned")
    from_base, from_tuned = (load_model(tmp_path / name, None, kind, "xyz", seed=1) for name in ("base", "tuned"))
    torch.testing.assert_close(from_tuned.state_dict(), from_base.state_dict())


def test_the_first_layers_of_a_modernbert_can_be_saved(tmp_path):
    tokens = dict.fromkeys(("bos_token_id", "cls_token_id", "eos_token_id", "sep_token_id"), 0)
    folder = tiny_model(tmp_path / "whole", "modernbert", num_hidden_layers=4, **tokens)
    load_model(folder, 2, "ner", ["O", "B-PER"]).save_pretrained(tmp_path / "cut")
    assert len(AutoModel.from_pretrained(tmp_path / "cut").layers) == 2
