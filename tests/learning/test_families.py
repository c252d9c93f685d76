import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from milviewer.learning.clustering.families import MOST_FAMILIES, gather_families


@given(st.integers(1, 60), st.integers(1, 6), st.integers(0, 99), st.booleans())
def test_any_clusters_fill_a_dozen_families_from_the_largest_down(count, features, seed, tied):
    random = np.random.default_rng(seed)
    centres, sizes = random.normal(size=(count, features)), random.integers(0, 50, count)
    centres = centres.round() if tied else centres

    families = gather_families(centres, sizes)

    assert set(families) == set(range(min(count, MOST_FAMILIES)))
    assert (np.diff(np.bincount(families, sizes)) <= 0).all()
    assert np.array_equal(families, gather_families(centres.copy(), sizes))


@given(st.integers(0, 99))
def test_a_wide_background_stays_whole_and_a_rare_thing_stands_alone(seed):
    random = np.random.default_rng(seed)
    things = random.permutation(np.repeat(np.arange(12), [40, *[4] * 10, 1]))
    centres = np.eye(64)[things] + random.normal(0, 0.08, (len(things), 64))

    families = gather_families(centres, np.ones(len(things)))

    assert np.array_equal(families[:, None] == families, things[:, None] == things)
