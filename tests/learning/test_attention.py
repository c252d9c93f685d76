from dataclasses import replace

import numpy as np
import pytest

from milviewer.core.bags import Bags
from milviewer.core.cores import core_limit
from milviewer.learning.inspection.ranking import distinct_patterns
from milviewer.learning.inspection.tracing import prototype_problem, trace
from tests.learning.planted import accuracy, fitted

THINGS = np.random.default_rng(0).normal(size=(12, 48))


def embedded(sizes, seed=0):
    """Bags of unit vectors. The first instance shows the class, and the rest are ground."""
    random = np.random.default_rng(seed)
    labels = np.arange(len(sizes)) % 3
    things = np.hstack(
        [[label, *random.integers(3, 12, n - 1)] for label, n in zip(labels, sizes, strict=True)]
    )
    rows = THINGS[things.astype(int)] + random.normal(0, 0.5, (len(things), 48))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return Bags.packed(rows, sizes, weights=np.ones(len(rows)), standardised=True), labels


@pytest.fixture(scope="module")
def model():
    return fitted(*embedded([30] * 120))


def test_the_loss_falls_and_the_telling_instance_gets_the_evidence(model):
    losses = model.embedding.attention.losses
    assert losses[-1] < losses[0] / 4
    bags, labels = embedded([30] * 9, seed=1)
    scores = model.predict(bags).scores
    for bag, label in enumerate(labels):
        why = model.explain(bags.take([bag]))
        assert why.baseline + why.unplaced + why.evidence.sum(axis=0) == pytest.approx(why.scores)
        assert why.scores == pytest.approx(scores[bag], abs=1e-3)
        assert (why.scores.argmax(), why.evidence[:, label].argmax()) == (label, 0)


def test_of_two_telling_regions_the_weightier_comes_first():
    bags, labels = embedded([30] * 120)
    # The second instance is a faint ground that goes with the class just as well.
    grounds = np.random.default_rng(1).normal(size=(3, 48))[labels]
    bags.instances[bags.starts + 1] = grounds / np.linalg.norm(grounds, axis=1, keepdims=True)
    bags.weights[bags.starts], bags.weights[bags.starts + 1] = 2, 0.3
    model = fitted(replace(bags, areas=np.ones(len(bags.instances), int)), labels, clusters=15)
    for label in range(3):
        bag = bags.take([label])
        top = model.patterns.prototypes_of(distinct_patterns(model, label)[0])
        places = model.match(bag, top).rows[0] - bag.starts
        assert 0 in places
        assert 1 not in places
        assert model.explain(bag).evidence[:, label].argmax() == 0


def test_cutting_an_instance_in_two_changes_no_score(model):
    bag, _ = embedded([30], seed=2)
    weights = np.r_[0.3, np.ones(29), 0.7]
    cut = Bags.packed(np.vstack([bag[0], bag[0][:1]]), [31], weights=weights, standardised=True)
    assert model.predict(cut).scores == pytest.approx(model.predict(bag).scores, abs=1e-3)


def test_an_instance_of_no_weight_counts_nowhere(model):
    bag, _ = embedded([30], seed=2)
    hidden = replace(bag, weights=np.r_[0, np.ones(29)])
    without = Bags.packed(bag[0][1:], [29], standardised=True)
    assert model.predict(hidden).scores == pytest.approx(model.predict(without).scores, abs=1e-3)
    assert not model.explain(hidden).evidence[0].any()
    assert np.isfinite(model.explain(replace(bag, weights=np.zeros(30))).scores).all()


def test_one_instance_is_found_in_bags_of_very_different_sizes():
    sizes = [1, 20, 200, 2000] * 9
    training = embedded(sizes)
    model = fitted(*training, clusters=24)
    assert model.embedding.attention is not None
    assert accuracy(model, *embedded(sizes, seed=1)) > 0.9
    replayed = trace(prototype_problem(model, *training, 0))
    assert replayed.vectors[-1] == pytest.approx(model.prototypes.vectors[0], abs=1e-5)


def test_a_few_examples_are_matched_without_attention():
    assert fitted(*embedded([10] * 18)).embedding.attention is None


def test_one_core_gives_the_same_model(model):
    limit = core_limit.set(1)
    try:
        alone = fitted(*embedded([30] * 120))
    finally:
        core_limit.reset(limit)
    assert np.array_equal(alone.classifier.weights, model.classifier.weights)
