from dataclasses import replace

import numpy as np
import pytest

from milviewer.core.bags import Bags
from milviewer.learning.clustering.clusters import fit_clustering
from milviewer.learning.clustering.corrections import Corrections, ignored_kinds
from milviewer.learning.geometry import nearest
from milviewer.learning.inspection.tracing import prototype_problem, trace
from milviewer.learning.patterns.prototypes import ClusteredInstances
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


def crowded_embedding():
    """Unit vectors of 40 things in 24 features, all sharing a direction as DINOv2's do."""
    random = np.random.default_rng(0)
    things = random.normal(size=(40, 24)) + 2 * random.normal(size=(4, 24)).repeat(10, axis=0)
    labels = np.arange(120) % 2
    held = np.column_stack([labels, random.integers(2, 40, (120, 7))])
    vectors = things[held.ravel()] + random.normal(0, 0.4, (held.size, 24))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return Bags.packed(vectors, [8] * 120, standardised=True), labels


def single_supports(model):
    patterns = model.patterns.take((model.patterns.members >= 0).sum(axis=1) == 1)
    clusters = model.prototypes.clusters[patterns.members[:, 0]]
    return dict(zip(zip(patterns.classes, clusters, strict=True), patterns.inside, strict=True))


@pytest.mark.parametrize("share", [0.5, 1])
def test_ignoring_many_clusters_leaves_the_others_and_their_patterns_alone(share):
    bags, labels = crowded_embedding()
    settings = LearningSettings(clusters=40, support=0.05)
    before = fit_model(bags, labels, settings)
    clusters = before.clustering.assign(bags.instances)
    background = np.setdiff1d(clusters, clusters[bags.starts])
    ignored = background[: int(share * len(background))]
    corrections = Corrections(tuple(bags.instances[clusters == one][:32] for one in ignored))

    after = fit_model(bags, labels, settings, corrections=corrections)

    assert np.array_equal(after.ignored(bags.instances), np.isin(clusters, ignored))
    kept = {key: inside for key, inside in single_supports(before).items() if key[1] not in ignored}
    assert single_supports(after) == kept
    assert accuracy(after, bags, labels) > 0.95


def test_training_is_replayed_with_the_clusters_that_format_1_found_after_projecting():
    bags, labels = crowded_embedding()
    clustering = fit_clustering(bags, labels, LearningSettings(clusters=40))
    ignored = ignored_kinds(
        (bags.instances[clustering.assign(bags.instances) == 0],), clustering, bags
    )
    old = replace(ignored, clusters_after_projection=True)

    now, then = (ClusteredInstances.of(bags, labels, clustering, one) for one in (ignored, old))

    assert np.array_equal(now.clusters, clustering.assign(bags.instances[now.counted]))
    assert np.array_equal(then.clusters, nearest(then.batch.points[then.counted], then.centres))
    assert not np.array_equal(now.clusters, then.clusters)


def test_the_shift_that_an_ignored_kind_gives_the_other_instances_is_taken_out():
    bags, marked = np.random.default_rng(0).normal(0, 0.3, (80, 8, 48)), np.arange(80) % 2 == 0
    bags[marked, :7, 2] += 1
    bags[marked, 7, 3] += 6
    bags = replace(Bags.of(bags / np.linalg.norm(bags, axis=2, keepdims=True)), standardised=True)
    mark = Corrections(ignored=(bags.instances[7::16],))

    model = fit_model(bags, np.arange(80) // 40, LearningSettings(), corrections=mark)

    def shift(points):
        others = points.reshape(80, 8, 48)[:, :7]
        return np.linalg.norm(others[marked].mean(axis=(0, 1)) - others[~marked].mean(axis=(0, 1)))

    points = model.clustering.scaled(bags.instances)
    assert shift(model.ignored_kinds.projected(points)) < shift(points) / 5
