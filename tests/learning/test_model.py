from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from milviewer.core.bags import Bags
from milviewer.core.errors import MilviewerError
from tests.learning.planted import PAIRS, THINGS, fitted, planted, things_of


@given(
    seed=st.integers(0, 10**6),
    classes=st.integers(2, 4),
    standardised=st.booleans(),
    context=st.booleans(),
    weighted=st.booleans(),
    classifier=st.sampled_from(["ridge", "ridge", "logistic", "svm"]),
)
def test_evidence_adds_up_to_the_predicted_scores(
    seed, classes, standardised, context, weighted, classifier
):
    random = np.random.default_rng(seed)
    sizes, labels = random.integers(1, 7, 28), np.arange(28) % classes
    bags = Bags.packed(
        random.normal(size=(sizes.sum(), 5)) + np.repeat(labels, sizes)[:, None],
        sizes,
        weights=random.integers(0, 4, sizes.sum()) / 2 if weighted else None,
        context=random.normal(size=(28, 3)) if seed % 2 else None,
        standardised=standardised,
    )
    model = fitted(bags.take(slice(24)), labels[:24], context=context, classifier=classifier)
    predicted = model.predict(bags)

    for bag in range(22, 28):
        why = model.explain(bags.take([bag]))
        total = why.baseline + why.unplaced + why.evidence.sum(axis=0)
        assert total == pytest.approx(why.scores, abs=1e-6)
        assert why.scores == pytest.approx(predicted.scores[bag], abs=2e-3)
        assert why.probabilities == pytest.approx(predicted.probabilities[bag], abs=1e-3)
        assert why.unfamiliar == predicted.unfamiliar[bag]
        if weighted:
            assert not why.evidence[bags.weights[bags.take([bag]).rows] == 0].any()
        if not context:
            assert not why.whole.any()


@pytest.fixture(scope="module")
def model():
    return fitted(*planted(each=40), clusters=8)


def test_evidence_lies_on_the_planted_instance():
    one_each = ((0,),), ((1,),), ((2,),)
    model = fitted(*planted(one_each, 40))
    for bag, label in zip(*planted(one_each, 20, seed=1), strict=True):
        assert model.explain(Bags.of([bag])).evidence[:, label].argmax() == 0


def test_an_absent_thing_is_not_found_and_counts_as_missing(model):
    bag = Bags.of([THINGS[[0, 4]]])
    why, matches = model.explain(bag), model.match(bag)

    for pattern in np.flatnonzero(model.patterns.members[:, 1] < 0):
        (prototype,) = model.patterns.prototypes_of(pattern)
        if things_of(model, pattern) <= {1, 2}:
            assert not matches.found[0, prototype]
        elif things_of(model, pattern) == {0}:
            assert matches.found[0, prototype]
            assert matches.rows[0, prototype] == 0
    assert why.missing[PAIRS.index(((1, 2),))] < 0


def test_matches_and_pattern_distances_follow_their_definitions(model):
    bags = Bags.of(planted(each=4, seed=1)[0]).take([7, 2, 9])
    vectors, members = model.prototypes.vectors, model.patterns.prototypes_of
    gaps = [np.square(model.clustering.scaled(b)[:, None] - vectors).sum(axis=2) for b in bags]
    least = np.array([gap.min(axis=0) for gap in gaps])
    expected = np.transpose([least[:, members(m)].mean(axis=1) for m in range(len(model.patterns))])
    some = np.array([len(model.patterns) - 1, 0])

    assert model.match(bags).distances == pytest.approx(least, abs=1e-4)
    rows = bags.starts[:, None] + [gap.argmin(axis=0) for gap in gaps]
    assert np.array_equal(model.match(bags, np.array([3, 1])).rows, rows[:, [3, 1]])
    assert model.pattern_distances(bags) == pytest.approx(expected, abs=1e-4)
    assert model.pattern_distances(bags, some) == pytest.approx(expected[:, some], abs=1e-4)


def test_an_instance_of_weight_zero_changes_nothing(model):
    bag = planted()[0][0]
    joined = Bags.of([np.vstack([bag, THINGS[2]])])
    ignored = replace(joined, weights=np.r_[np.ones(len(bag)), 0])
    alone = model.predict(Bags.of([bag])).scores

    assert model.predict(ignored).scores == pytest.approx(alone, abs=1e-3)
    assert model.predict(joined).scores != pytest.approx(alone, abs=0.1)


def test_no_bags_give_no_answers(model):
    none = Bags.of(planted()[0]).take(slice(0))
    assert model.predict(none).probabilities.shape == (0, 3)
    assert model.pattern_distances(none).shape == (0, len(model.patterns))


def test_bags_with_other_features_are_refused(model):
    with pytest.raises(MilviewerError, match=r"3 features.*learned from 8"):
        model.predict(Bags.of([np.ones((2, 3))]))
