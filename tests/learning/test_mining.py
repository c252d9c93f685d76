from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from milviewer.core.progress import Progress
from milviewer.learning.patterns.mining import mine_patterns


def mined(holds, labels, support, longest, most):
    patterns = mine_patterns(holds, labels, support, longest, most, Progress())
    found = {
        (label, tuple(patterns.prototypes_of(m))): (patterns.inside[m], patterns.outside[m])
        for m, label in enumerate(patterns.classes)
    }
    assert len(found) == len(patterns)
    return found


@given(st.integers(0, 10**6), st.integers(0, 10), st.integers(1, 4), st.integers(2, 3))
def test_mining_equals_brute_force(seed, tenths, longest, classes):
    random = np.random.default_rng(seed)
    holds = random.random((random.integers(3, 31), 6)) < random.uniform(0.2, 0.9)
    labels = np.arange(len(holds)) % classes
    expected = {}
    for label in range(classes):
        for length in range(1, longest + 1):
            for members in combinations(range(6), length):
                present = holds[:, members].all(axis=1)
                own = present[labels == label]
                if own.any() and 10 * own.sum() >= tenths * len(own):
                    expected[label, members] = own.mean(), present[labels != label].mean()

    found = mined(holds, labels, tenths / 10, longest, most=100)

    assert found.keys() == expected.keys()
    for key, shares in expected.items():
        assert found[key] == pytest.approx(shares)


def test_mining_at_no_support_is_bounded_and_keeps_the_telling_set():
    random = np.random.default_rng(0)
    holds, labels = random.random((400, 300)) < 0.5, np.arange(400) % 2
    holds[np.ix_(labels == 1, [7, 70, 170])] = True

    found = mined(holds, labels, 0.0, 6, most=20)

    assert len(found) <= 2 * 7 * 20
    assert found[1, (7, 70, 170)][0] == 1
