import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from milviewer.core.bags import Bags
from milviewer.core.errors import MilviewerError

sizes = st.lists(st.integers(1, 6), min_size=1, max_size=12)


def arrays_of(sizes):
    random = np.random.default_rng(0)
    return [random.normal(size=(size, 3)) for size in sizes]


@given(sizes, st.data())
def test_a_fold_shares_the_matrix_and_holds_the_chosen_bags(sizes, data):
    arrays = arrays_of(sizes)
    chosen = data.draw(st.lists(st.integers(0, len(sizes) - 1), min_size=1))
    bags = Bags.of(arrays)
    fold = bags.take(chosen)
    assert fold.instances is bags.instances
    expected = np.concatenate([arrays[bag] for bag in chosen])
    assert np.array_equal(fold.instances[fold.rows], expected)
    assert np.array_equal(Bags.joined([fold]).instances, expected)
    assert np.bincount(fold.owners).tolist() == [sizes[bag] for bag in chosen]


@given(sizes, st.integers(1, 20))
def test_chunks_cover_every_bag_once_within_the_limit(sizes, limit):
    bags = Bags.of(arrays_of(sizes))
    chunks = [chunk for _, chunk in bags.chunks(limit)]
    assert np.array_equal(np.concatenate([chunk.rows for chunk in chunks]), bags.rows)
    assert all(len(chunk.rows) <= limit or len(chunk) == 1 for chunk in chunks)


@pytest.mark.parametrize(
    ("bags", "message"),
    [
        ([], "no bags"),
        ([[[1, 2]], [[1, 2, 3]]], "Bag 1 has 3 features"),
        ([[1, 2]], "Bag 0 has shape"),
        ([np.empty((0, 2))], "Bag 0 has shape"),
        ([[[1, np.nan]]], "NaN"),
        ([[["a", "b"]]], "not a table of numbers"),
    ],
)
def test_bad_bags_are_named(bags, message):
    with pytest.raises(MilviewerError, match=message):
        Bags.of(bags)


@pytest.mark.parametrize("kind", [np.float16, np.float32, np.float64])
def test_bags_take_no_more_memory_than_they_came_in(kind):
    assert Bags.of([np.ones((2, 3), kind)] * 2).instances.dtype == kind


def test_rows_and_owners_hold_for_very_many_bags():
    sizes = np.arange(10_000) % 3 + 1
    bags = Bags.packed(np.arange(sizes.sum(), dtype=float)[:, None], sizes).take(
        slice(None, None, -1)
    )
    assert np.array_equal(bags.instances[bags.rows], np.concatenate(list(bags)))
    assert np.array_equal(bags.owners, np.repeat(np.arange(10_000), sizes[::-1]))
