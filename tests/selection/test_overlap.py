import math
import random
import unicodedata
from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from budgetxfer import allocate, text_similarity
from budgetxfer.errors import InputError
from budgetxfer.selection.overlap import Overlap
from tests.tiny import filler

# Model-written. Each pair is two sentences of one script that share some words.
PAIRS = {
    "latin": ("Ọmọ náà lọ sí ọjà ní Èkó", "Bàbá náà lọ sí ilé ní Èkó"),
    "ethiopic": ("ልጁ፡ወደ፡ገበያ፡ሄደ።", "አባቱ ወደ ቤት ሄደ።"),
    "arabic": ("ذهب الولد إلى السوق", "ذهب الأب إلى البيت"),
    "devanagari": ("लड़का बाज़ार गया", "पिता घर गया"),
    "han": ("孩子今天去了市场", "父亲今天去了学校"),
    "thai": ("เด็กไปตลาดวันนี้", "พ่อไปโรงเรียนวันนี้"),
}


def test_text_of_any_script_is_closest_to_its_own_kind():
    matrix = text_similarity({f"{script}{at}": [pair[at]] for script, pair in PAIRS.items() for at in (0, 1)})
    for script in PAIRS:
        column = matrix[f"{script}0"]
        assert column[f"{script}0"] == 1
        assert 0 < column[f"{script}1"] < 1
        assert not column.drop([f"{script}0", f"{script}1"]).any()


def test_rows_are_sources_and_columns_are_targets():
    matrix = text_similarity({"few": ["kano kano gida gida"], "many": ["kano gida rafi wuta"], "none": ["zu ri zo mi"]})
    assert matrix.loc["many", "few"] == pytest.approx(math.log(2) / math.log(3))
    assert matrix.loc["few", "many"] == 0.5
    available = dict.fromkeys(matrix, 9)
    assert allocate("all-from-best", target="few", budget=5, available=available, similarity=matrix) == {"many": 5}


def zipf_text(language, sentences):
    """Half of its vocabulary is its own, and half is shared by every language."""
    rng = random.Random(language)
    words = [f"{language if rank % 2 else ''}{stem}" for rank, stem in enumerate(filler(random.Random(0), 8000))]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    return [" ".join(rng.choices(words, cum_weights=weights, k=15)) for _ in range(sentences)]


@pytest.mark.parametrize("size", [300, 4000])
def test_three_times_the_text_gives_the_same_similarity(size):
    texts = {language: zipf_text(language, size) for language in ("wa", "xo", "yi")}
    even = text_similarity(texts)
    for larger in zipf_text("xo", 3 * size), texts["xo"] * 3:
        assert text_similarity(texts | {"xo": larger}).to_numpy() == pytest.approx(even.to_numpy(), rel=0.05)


def test_a_scrap_of_text_does_not_shrink_the_other_samples_to_its_size():
    texts = {language: zipf_text(language, 300) for language in ("wa", "xo", "yi")}
    assert text_similarity(texts | {"scrap": ["ba"]}).loc["wa", "xo"] > 0.2


def test_composed_and_decomposed_text_are_the_same():
    text = PAIRS["latin"][0]
    assert text_similarity({"nfc": [text], "nfd": [unicodedata.normalize("NFD", text)]}).min(axis=None) == 1


def test_numbers_mentions_and_links_are_no_sign_of_kinship():
    noise = "2024 @user https://example.org/page"
    assert text_similarity({"a": [f"kano {noise}"], "b": [f"zuri {noise}"]}).loc["a", "b"] == 0


@given(st.lists(st.lists(st.text("abAB ", max_size=20).map("ab {}".format), min_size=1), min_size=3, max_size=3))
def test_a_pairs_value_ignores_the_order_of_languages_and_of_sentences(texts):
    source, target, other = texts
    value = text_similarity({"other": other, "source": source, "target": target}).loc["source", "target"]
    reversed_texts = {"target": target[::-1], "source": source[::-1], "other": other[::-1]}
    assert Overlap(reversed_texts).towards("target", target[::-1])["target"]["source"] == pytest.approx(value)
    assert 0 <= value <= 1


@pytest.mark.parametrize("empty", [[], ["", "12 !"]])
def test_a_language_with_no_words_is_named(empty):
    with pytest.raises(InputError, match="'yor' has no words"):
        text_similarity({"hau": ["gida"], "yor": empty})


@pytest.mark.corpora
def test_three_times_the_real_text_gives_the_same_similarity(masakhaner_text):
    shuffled = {code: random.Random(0).sample(text, len(text)) for code, text in masakhaner_text.items()}
    texts = {code: shuffled[code][:1800] for code in ("hau", "ibo", "kin", "pcm", "swa", "yor")}
    even = text_similarity(texts)
    for code in ("hau", "ibo", "swa", "yor"):
        ratios = text_similarity(texts | {code: shuffled[code][:5400]}) / even
        assert ratios.loc[code].drop(code).mean() == pytest.approx(1, abs=0.05)
