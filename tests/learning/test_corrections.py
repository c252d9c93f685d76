from dataclasses import replace

import numpy as np
import pytest

from milviewer.core.bags import Bags
from milviewer.learning.clustering.corrections import Corrections
from milviewer.learning.inspection.tracing import prototype_problem, trace
from milviewer.learning.settings import LearningSettings
from milviewer.learning.training import fit_model
from tests.learning.planted import PAIRS, THINGS, accuracy, fitted, planted, things_of

MARK = 4 * THINGS[7] - THINGS[:7].sum(axis=0)


def examples(thing, count=32):
    return thing + np.random.default_rng(5).normal(0, 0.5, (count, 8))


def stamped(label, seed):
    """Bags with the mark in those of one class, whose context gives the mark away too."""
    bags, labels = planted(PAIRS[:2], 40, seed, noise=1.2)
    marks = examples(MARK, len(bags))
    for bag in np.flatnonzero(labels == label):
        bags[bag] = np.vstack([bags[bag], marks[bag]])
    return replace(Bags.of(bags), context=1.0 * (labels == label)[:, None]), labels


@pytest.mark.parametrize("seed", range(3))
def test_ignoring_a_mark_wins_back_the_accuracy_that_it_cost(seed):
    train, (unseen, truth) = stamped(0, seed=0), stamped(1, seed=1)
    corrections = Corrections(ignored=(examples(MARK),))

    model = fit_model(*train, LearningSettings(seed=seed), corrections=corrections)

    assert accuracy(fitted(*train), unseen, truth) < 0.5
    assert accuracy(model, unseen, truth) > 0.9
    assert np.array_equal(model.ignored(unseen.instances), unseen.instances[:, 7] > 15)
    assert not model.explain(unseen.take([-1])).evidence[-1].any()
    ended = trace(prototype_problem(model, *train, 0)).vectors[-1]
    assert ended == pytest.approx(model.prototypes.vectors[0], abs=1e-5)


def test_ignoring_a_kind_that_training_lacks_leaves_the_rest_alone():
    bags, labels = planted()
    corrections = Corrections(ignored=(examples(MARK),))
    model = fit_model(Bags.of(bags), labels, LearningSettings(), corrections=corrections)

    assert not model.ignored(np.vstack(bags)).any()
    assert model.ignored(examples(MARK)).all()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("clusters", [8, 14])
def test_a_pattern_stays_switched_off_under_another_clustering(seed, clusters):
    bags, labels = planted()
    settings = LearningSettings(seed=seed, clusters=clusters)
    corrections = Corrections(switched_off=((examples(THINGS[0]), examples(THINGS[1])),))

    def held(model):
        return [things_of(model, pattern) for pattern in range(len(model.patterns))]

    after = held(fit_model(Bags.of(bags), labels, settings, corrections=corrections))

    assert {0, 1} in held(fit_model(Bags.of(bags), labels, settings))
    assert not any(things >= {0, 1} for things in after)
    assert all(things in after for things in ({0}, {1}, {1, 2}))


def test_ignoring_a_cluster_takes_that_cluster_and_no_other():
    bags, labels = planted(noise=1.5)
    instances = np.vstack(bags)
    clusters = fitted(bags, labels, clusters=12).clustering.assign(instances)
    corrections = Corrections(ignored=(instances[clusters == 3],))

    model = fit_model(Bags.of(bags), labels, LearningSettings(clusters=12), corrections=corrections)

    assert model.ignored(instances)[clusters == 3].all()
    assert model.ignored(instances)[clusters != 3].mean() < 0.01


def test_ignoring_everything_gives_even_odds():
    bags, labels = planted()
    instances = np.vstack(bags)
    clusters = fitted(bags, labels, clusters=6).clustering.assign(instances)
    corrections = Corrections(ignored=tuple(instances[clusters == c] for c in range(6)))
    model = fit_model(Bags.of(bags), labels, LearningSettings(clusters=6), corrections=corrections)

    assert model.predict(Bags.of(bags)).probabilities == pytest.approx(1 / 3, abs=0.01)


def test_an_embeddings_other_instances_lose_their_trace_of_an_ignored_kind():
    def embedded(marked_class, seed):
        bags, labels = stamped(marked_class, seed)
        traced = bags.instances + 0.15 * MARK * (labels == marked_class)[bags.owners, None]
        unit = traced / np.linalg.norm(traced, axis=1, keepdims=True)
        return replace(bags, instances=unit, standardised=True), labels

    (bags, labels), (unseen, truth) = embedded(0, seed=0), embedded(1, seed=1)
    marks = bags.instances[(bags.starts + bags.sizes - 1)[labels == 0]][:32]
    model = fit_model(bags, labels, LearningSettings(), corrections=Corrections(ignored=(marks,)))

    assert accuracy(model, unseen, truth) > 0.8
