import json
import random

import pytest
import sentencepiece
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, processors, trainers
from transformers import AutoConfig, AutoTokenizer

from budgetxfer.errors import InputError
from budgetxfer.modeling.encoding import encode
from budgetxfer.modeling.tokenizing import load_tokenizer
from tests.tiny import filler

RNG = random.Random(0)
LINES = [" ".join(filler(RNG, 8)) for _ in range(400)]
SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]
TEXT = "Bako MIDU se tanu"


def saved(folder, backend, trainer, model_type="xlm-roberta"):
    backend.train_from_iterator(LINES, trainer)
    backend.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)])
    AutoConfig.for_model(model_type, pad_token_id=1).save_pretrained(folder)
    backend.save(str(folder / "tokenizer.json"))
    return folder


@pytest.mark.parametrize(
    ("model", "trainer"),
    [
        (models.Unigram(), trainers.UnigramTrainer(vocab_size=80, special_tokens=SPECIAL, unk_token="<unk>")),
        (models.BPE(unk_token="<unk>"), trainers.BpeTrainer(vocab_size=80, special_tokens=SPECIAL)),
    ],
)
@pytest.mark.parametrize("named_class", [False, True])
def test_text_is_split_as_the_models_file_says_before_and_after_export(tmp_path, model, trainer, named_class):
    backend = Tokenizer(model)
    backend.normalizer, backend.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Metaspace()
    folder = saved(tmp_path / "model", backend, trainer)
    if named_class:
        (folder / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "XLMRobertaTokenizer"}))
    tokenizer, expected = load_tokenizer(folder, split_words=True), backend.encode(TEXT).ids
    assert encode(tokenizer, "ner", [TEXT], 64)[0].ids == expected
    assert encode(tokenizer, "classification", [TEXT], 64)[0].ids == expected
    assert tokenizer.pad_token_id == 1

    tokenizer.save_pretrained(tmp_path / "export")
    AutoConfig.from_pretrained(folder).save_pretrained(tmp_path / "export")
    assert AutoTokenizer.from_pretrained(tmp_path / "export")(TEXT)["input_ids"] == expected


@pytest.mark.parametrize("model_type", ["roberta", "xlm-roberta", "modernbert"])
@pytest.mark.parametrize("chained", [False, True])
def test_a_byte_level_vocabulary_reads_each_word_as_it_stands_after_a_space(tmp_path, model_type, chained):
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=not chained)
    if chained:
        split = pre_tokenizers.Split(Regex(r" ?\w+| ?[^\s\w]+"), "isolated")
        backend.pre_tokenizer = pre_tokenizers.Sequence([split, backend.pre_tokenizer])
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=320, special_tokens=SPECIAL, initial_alphabet=alphabet)
    folder, text = saved(tmp_path, backend, trainer, model_type), "bako mi-du se"
    assert encode(load_tokenizer(folder, split_words=True), "ner", [text], 64)[0].ids == backend.encode(f" {text}").ids
    assert encode(load_tokenizer(folder), "classification", [text], 64)[0].ids == backend.encode(text).ids


def sentencepiece_model(folder, algorithm):
    AutoConfig.for_model("xlm-roberta").save_pretrained(folder)
    with (folder / "sentencepiece.bpe.model").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(LINES), model_writer=file, model_type=algorithm, vocab_size=90, minloglevel=2
        )
    return sentencepiece.SentencePieceProcessor(model_file=file.name)


def test_a_sentencepiece_file_alone_is_enough_if_it_converts_correctly(tmp_path):
    original = sentencepiece_model(tmp_path, "unigram")
    assert load_tokenizer(tmp_path).tokenize(LINES[0]) == original.encode(LINES[0], out_type=str)


def test_a_sentencepiece_file_that_would_split_differently_is_refused(tmp_path):
    sentencepiece_model(tmp_path, "bpe")
    with pytest.raises(InputError, match="cannot convert"):
        load_tokenizer(tmp_path)
