import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from budgetxfer.selection.candidates import Candidates
from budgetxfer.selection.coverage import TOLERANCE, Coverage, index_for
from budgetxfer.selection.registry import STRATEGIES
from budgetxfer.selection.sources import Sources

PADDING = "aa bb cc dd ee ff gg"
sentences = st.lists(
    st.lists(st.sampled_from(["Kano", "Musa", "Abuja", "gida", "ruwa", "2024", "zz"]), min_size=1).map(" ".join),
    min_size=1,
    max_size=20,
)


def covering(texts, target_text, budget, kind="ner", seed=1):
    sources = Sources(kind, texts)
    candidates = Candidates(sources, sources.shuffled(seed, ~sources.of_language("tgt")), "tgt")
    return candidates, STRATEGIES["coverage"].select(candidates.showing(target_text, None), budget, seed, {})


def picks(texts, target_text, budget, kind="ner", seed=1):
    candidates, rows = covering({"src": texts}, target_text, budget, kind, seed)
    return {candidates.texts[row] for row in rows}


def test_a_new_name_beats_one_that_is_already_covered():
    texts = [f"Kano Musa {PADDING}", f"Kano Musa {PADDING} hh", f"Abuja Amina {PADDING} hh ii", f"Paris {PADDING}"]
    assert picks(texts, ["Kano Musa Abuja Amina"], 2) == {texts[0], texts[2]}


def test_neither_length_nor_a_fragment_wins():
    texts = ["Kano", f"Kano {PADDING}", f"Kano {PADDING * 5}"]
    assert picks(texts, ["Kano"], 1) == {texts[1]}


def test_capitals_count_in_ner_alone():
    texts = [f"gida {PADDING}", f"Kano {PADDING}", f"KANO GIDA {PADDING}"]
    assert picks(texts, ["Kano gida"], 1) == {texts[1]}
    assert picks(texts, ["Kano gida"], 1, "classification") == {texts[2]}


def test_a_script_without_capitals_or_spaces_is_covered_too():
    texts = ["父亲昨晚留在家里读书", "父亲今天去了市场买菜"]
    assert picks(texts, ["孩子今天去了市场"], 1) == {texts[1]}


def test_a_repeated_text_is_the_last_resort():
    texts = [f"Kano {PADDING}"] * 5 + [PADDING]
    assert picks(texts, ["Kano"], 2) == set(texts)


def test_a_target_that_shares_nothing_gets_a_random_sample_and_a_warning(caplog):
    assert len(picks(["Kano", "Musa", "gida"], ["ልጁ ወደ ገበያ ሄደ"], 2)) == 2
    assert "No source shares a word with 'tgt'" in caplog.text


def test_the_seed_changes_the_picks_and_repeats_them():
    names = [f"Name{number}" for number in range(60)]
    first, again, second = (picks([f"{name} {PADDING}" for name in names], names, 10, seed=seed) for seed in (1, 1, 2))
    assert first == again != second


@given(sentences, sentences, sentences, st.integers(1, 30))
def test_the_budget_is_filled_and_a_smaller_one_nests(first, second, target_text, budget):
    texts = {"a": first, "b": second, "tgt": target_text}
    small, large = (Candidates.corpus_rows(*covering(texts, target_text, size)) for size in (budget, budget + 5))
    assert sum(len(set(rows)) for rows in small.values()) == min(budget, len(first) + len(second))
    assert all(set(rows) <= set(large[language]) for language, rows in small.items())
    assert "tgt" not in large


@given(sentences, sentences)
def test_each_pick_adds_nearly_the_most_that_any_could(texts, target_text):
    coverage = Coverage(index_for("ner", texts), target_text, seed=1)
    taken = []
    for row in coverage.best_first(np.arange(len(texts))):
        before = coverage.value(taken)
        gains = {other: coverage.value([*taken, other]) - before for other in range(len(texts)) if other not in taken}
        assert gains[row] >= (1 - TOLERANCE) * max(gains.values()) - 1e-4
        taken.append(row)
    assert coverage.value(taken) == pytest.approx(coverage.value(range(len(texts))), abs=1e-2)


@pytest.mark.corpora
def test_it_spends_no_more_words_than_a_random_sample(masakhaner_text):
    others = {code: text for code, text in masakhaner_text.items() if code != "kin"}
    candidates, rows = covering(others, masakhaner_text["kin"], 1000)
    assert candidates.words[rows].mean() < 1.1 * candidates.words.mean()
