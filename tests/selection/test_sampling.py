from hypothesis import given
from hypothesis import strategies as st

from budgetxfer.selection.sampling import hold_out, shuffled

texts = st.lists(st.text("abc", max_size=3), min_size=1, max_size=60)
seeds = st.integers(0, 2**32 - 1)
DISTINCT = [f"sentence {number}" for number in range(1000)]


@given(texts, texts, seeds)
def test_added_rows_leave_the_order_of_the_others_alone(old, new, seed):
    order = shuffled(old + new, "hau", seed)
    assert sorted(order) == list(range(len(old + new)))
    assert [row for row in order if row < len(old)] == shuffled(old, "hau", seed)


@given(texts, seeds)
def test_the_order_of_a_file_changes_no_sample(rows, seed):
    def sample(rows):
        return [rows[row] for row in shuffled(rows, "hau", seed)]

    assert sample(rows) == sample(sorted(rows))


def test_each_seed_samples_afresh_from_the_whole_file():
    first, second = (set(shuffled(DISTINCT, "hau", seed)[:200]) for seed in (1, 2))
    assert 70 < sum(row < 500 for row in first) < 130
    assert len(first & second) < 70


@given(texts, st.floats(0, 0.999), seeds)
def test_copies_stay_on_one_side_and_training_is_never_empty(rows, fraction, seed):
    training, validation = hold_out(rows, fraction, seed)
    assert training
    assert sorted(training + validation) == list(range(len(rows)))
    assert not {rows[row] for row in training} & {rows[row] for row in validation}
    assert len(validation) <= round(fraction * len(rows))


def test_the_validation_split_has_its_share_and_follows_the_seed():
    first, second = (hold_out(DISTINCT, 0.1, seed)[1] for seed in (1, 2))
    assert len(first) == len(second) == 100
    assert first != second
