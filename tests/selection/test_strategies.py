import itertools
import json
import math

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from budgetxfer import allocate
from budgetxfer.errors import InputError
from budgetxfer.selection import registry
from budgetxfer.selection.rounding import apportion
from tests.tiny import PAPER_STRATEGIES

STRATEGIES = [*PAPER_STRATEGIES, "size-matched"]
NER_LANGUAGES = "bam bbj ewe fon hau ibo kin lug luo mos nya pcm sna swa tsn twi wol xho yor zul"
SIMILARITY = {
    "t": {"a": 0.5, "b": 0.4, "c": 0.3, "d": 0.1},
    "a": {"b": 0.9, "c": 0.1, "d": 0.1},
    "b": {"c": 0.2, "d": 0.1},
    "c": {"d": 0.1},
}
PLENTY = dict.fromkeys("abcdt", 1000)
codes = st.sampled_from("abcdefgh")
gaps = st.floats(-0.1, 1)


def split(strategy, **options):
    return allocate(strategy, **{"target": "t", "budget": 90, "available": PLENTY, "similarity": SIMILARITY, **options})


@pytest.mark.parametrize(
    ("strategy", "options", "expected"),
    [
        ("all-from-best", {}, {"a": 90}),
        ("top-k-proportional", {"k": 2}, {"a": 50, "b": 40}),
        ("top-k-uniform", {"k": 4}, {"a": 23, "b": 23, "c": 22, "d": 22}),
        ("diversity-aware", {"k": 2}, {"a": 56, "c": 34}),
        ("diversity-aware", {"k": 2, "alpha": 0}, {"a": 50, "b": 40}),
        ("top-k-proportional", {"k": 3, "available": PLENTY | {"a": 20}}, {"a": 20, "b": 40, "c": 30}),
        ("top-k-proportional", {"k": 3, "available": PLENTY | {"a": 20, "b": 35}}, {"a": 20, "b": 35, "c": 35}),
        ("top-k-proportional", {"k": 2, "available": PLENTY | {"a": 20, "b": 5}}, {"a": 20, "b": 5}),
        ("size-matched", {"k": 2, "available": PLENTY | {"a": 18}}, {"a": 10, "b": 8}),
        ("top-k-proportional", {"similarity": {"b": 0.0002, "a": -0.1}}, {"b": 90}),
        ("top-k-proportional", {"similarity": {"b": 0, "a": -0.1}}, {"b": 45, "a": 45}),
        ("greedy-marginal", {"similarity": {"b": 0, "a": -0.1}}, {"a": 45, "b": 45}),
        ("all-from-best", {"similarity": {"t": 1, "c": 0.2, "b": 0.2, "a": math.nan}}, {"b": 90}),
    ],
)
def test_worked_examples_in_selection_order(strategy, options, expected):
    assert list(split(strategy, **options).items()) == list(expected.items())


def test_random_5_makes_the_papers_pick_for_hausa():
    picked = allocate("random-k", target="hau", budget=10_000, available=dict.fromkeys(NER_LANGUAGES.split(), 5000))
    assert list(picked.items()) == [(code, 2000) for code in ("fon", "bam", "mos", "luo", "zul")]


@pytest.mark.corpora
@pytest.mark.parametrize(("budget", "percent"), [(5000, 36), (10_000, 18)])
def test_all_from_best_uses_the_papers_share_of_the_budget(reference, budget, percent):
    counts = json.loads((reference / "counts.json").read_text())["afrisenti"]
    available = {language: splits["train"] for language, splits in counts.items()}
    picked = allocate(
        "all-from-best", target="hau", budget=budget, available=available, similarity={"swa": 2, "yor": 1}
    )
    assert round(100 * sum(picked.values()) / budget) == percent


def test_greedy_marginal_finds_the_best_split_into_its_steps():
    def objective(counts):
        return sum(SIMILARITY["t"][source] * math.log1p(count / 5) for source, count in counts.items())

    splits = (counts for counts in itertools.product(range(0, 101, 5), repeat=4) if sum(counts) == 100)
    best = max(objective(dict(zip("abcd", counts, strict=True))) for counts in splits)
    assert objective(split("greedy-marginal", budget=100)) == pytest.approx(best)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_data_frame_has_sources_as_rows(strategy):
    assert split(strategy, similarity=pd.DataFrame(SIMILARITY), k=2) == split(strategy, k=2)


def test_a_study_names_these_strategies_and_coverage():
    assert {name for name, entry in registry.STRATEGIES.items() if entry.counts} == set(STRATEGIES)


@given(
    st.sampled_from(sorted(STRATEGIES)),
    st.dictionaries(codes, st.tuples(st.integers(1, 300), gaps), min_size=1),
    st.integers(1, 1000),
)
def test_an_allocation_spends_all_it_can_whatever_the_order_of_its_inputs(strategy, pool, budget):
    available = {source: count for source, (count, _) in pool.items()}
    similarity = {column: {source: gap for source, (_, gap) in pool.items()} for column in [*pool, "t"]}
    picked = split(strategy, budget=budget, available=available | {"t": 50}, similarity=similarity, k=8)
    best = max(sorted(pool), key=lambda source: pool[source][1])
    supply = available[best] if strategy in ("all-from-best", "size-matched") else sum(available.values())
    assert sum(picked.values()) == min(budget, supply)
    assert all(0 < count <= available[source] for source, count in picked.items())
    backwards = dict(reversed(available.items()))
    assert list(split(strategy, budget=budget, available=backwards, similarity=similarity, k=8)) == list(picked)


@given(st.dictionaries(codes, st.floats(1e-6, 1), min_size=1), st.integers(1, 10**6))
def test_an_uncapped_count_is_within_one_of_its_share(weights, budget):
    counts = apportion(budget, weights, dict.fromkeys(weights, budget))
    assert all(abs(counts[source] - budget * weight / sum(weights.values())) < 1 for source, weight in weights.items())


@pytest.mark.parametrize(
    ("strategy", "options", "message"),
    [
        ("top-k-proportionl", {}, "Did you mean 'top-k-proportional'"),
        ("coverage", {}, "picks sentences"),
        ("all-from-best", {"similarity": None}, "needs a similarity"),
        ("all-from-best", {"target": "pcm"}, "text-overlap"),
        ("diversity-aware", {"similarity": SIMILARITY["t"]}, "a column for every source"),
        ("random-k", {"available": {"t": 5, "a": 0}}, "no source for 't'"),
        ("random-k", {"available": {"a": -1}}, "at least 0"),
        ("random-k", {"budget": 0.5}, "budget must be a whole number"),
        ("random-k", {"k": 0}, "k must be a whole number"),
        ("diversity-aware", {"alpha": math.nan}, "alpha must be"),
    ],
)
def test_bad_input_is_explained(strategy, options, message):
    with pytest.raises(InputError, match=message):
        split(strategy, **options)
