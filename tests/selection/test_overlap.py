import unicodedata

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from budgetxfer import allocate, text_similarity
from budgetxfer.errors import InputError
from budgetxfer.selection.overlap import Overlap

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
    matrix = text_similarity({"small": ["kano gida"], "large": ["kano gida rafi wuta"], "other": ["zuri"]})
    assert (matrix.loc["large", "small"], matrix.loc["small", "large"]) == (1, 0.5)
    available = dict.fromkeys(matrix, 9)
    assert allocate("all-from-best", target="small", budget=5, available=available, similarity=matrix) == {"large": 5}


def test_composed_and_decomposed_text_are_the_same():
    text = PAIRS["latin"][0]
    assert text_similarity({"nfc": [text], "nfd": [unicodedata.normalize("NFD", text)]}).min(axis=None) == 1


def test_numbers_mentions_and_links_are_no_sign_of_kinship():
    noise = "2024 @user https://example.org/page"
    assert text_similarity({"a": [f"kano {noise}"], "b": [f"zuri {noise}"]}).loc["a", "b"] == 0


@given(st.lists(st.lists(st.text("abAB ", max_size=20).map("ab {}".format), min_size=1), min_size=3, max_size=3))
def test_a_pairs_value_ignores_other_languages_and_the_order_of_sentences(texts):
    source, target, other = texts
    value = text_similarity({"other": other, "source": source, "target": target}).loc["source", "target"]
    assert Overlap({"source": source[::-1]}).towards(target[::-1])["source"] == pytest.approx(value)
    assert 0 < value <= 1


@pytest.mark.parametrize("empty", [[], ["", "12 !"]])
def test_a_language_with_no_words_is_named(empty):
    with pytest.raises(InputError, match="'yor' has no words"):
        text_similarity({"hau": ["gida"], "yor": empty})


@pytest.mark.corpora
def test_it_ranks_sources_like_measured_transfer(masakhaner_text, reference):
    ranks = pd.read_csv(reference / "transfer-ranks.csv", index_col=0)
    matrix = text_similarity(masakhaner_text)
    columns = [(matrix[target].drop(target), ranks[target].drop(target)) for target in ranks]
    assert np.mean([spearmanr(-ours, true[ours.index]).statistic for ours, true in columns]) >= 0.6
    assert np.mean([true[ours.idxmax()] for ours, true in columns]) <= 3.5
