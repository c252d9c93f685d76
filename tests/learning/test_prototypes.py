import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from milviewer.core.bags import Bags
from milviewer.learning.inspection.overview import objective_curves
from milviewer.learning.inspection.tracing import PrototypeProblem, prototype_problem, trace
from tests.learning.planted import fitted, planted


def objective(problem, vector):
    bags = np.split(problem.points, problem.offsets[1:-1])
    return sum(np.square(bag - vector).sum(axis=1).min() for bag in bags)


@given(st.integers(0, 10**6), st.booleans())
def test_the_objective_never_rises_and_ends_at_a_fixed_point(seed, with_ties):
    random = np.random.default_rng(seed)
    sizes = random.integers(1, 7, random.integers(1, 12))
    points = random.normal(0, 2, (sizes.sum(), 2)).round(0 if with_ties else 9)
    offsets = np.concatenate([[0], np.cumsum(sizes)])
    problem = PrototypeProblem(
        points, offsets, np.arange(len(points)), np.arange(len(sizes)), points[0]
    )
    start = random.normal(0, 5, 2)

    steps = trace(problem, start)

    assert steps.vectors[0] == pytest.approx(start)
    assert (np.diff(steps.objective) <= 1e-9).all()
    assert steps.objective[::2] == pytest.approx(
        [objective(problem, v) for v in steps.vectors[::2]]
    )
    assert steps.vectors[1::2] == pytest.approx(points[steps.matches[:-1:2]].mean(axis=1))
    assert (steps.matches[-1] == steps.matches[-3]).all()
    assert ((offsets[:-1] <= steps.matches) & (steps.matches < offsets[1:])).all()


@pytest.fixture(scope="module")
def trained():
    bags, labels = planted(noise=1.5)
    fold = Bags.of(bags).take(slice(5, None))
    return fitted(fold, labels[5:], clusters=4), fold, labels[5:]


def test_a_replay_ends_at_the_models_prototype(trained):
    model = trained[0]
    curves = objective_curves(*trained)
    assert model.prototypes.iterations.max() > 1
    for prototype, vector in enumerate(model.prototypes.vectors):
        steps = trace(prototype_problem(*trained, prototype))
        assert steps.vectors[-1] == pytest.approx(vector, abs=1e-5)
        assert len(steps.objective) == 2 * model.prototypes.iterations[prototype] + 1
        assert curves[prototype] == pytest.approx(steps.objective, rel=1e-4, abs=1e-6)


def test_a_run_starts_on_an_instance_of_its_cluster_and_is_offered_whole_bags(trained):
    model, bags, labels = trained
    problem = prototype_problem(*trained, 2)
    in_class = labels[bags.owners] == model.prototypes.classes[2]
    in_cluster = model.clustering.assign(bags.instances[bags.rows]) == model.prototypes.clusters[2]
    holders = np.unique(bags.owners[in_class & in_cluster])

    assert list(problem.bags) == list(holders)
    assert sorted(problem.rows) == list(bags.take(holders).rows)
    assert problem.points == pytest.approx(
        model.clustering.scaled(bags.instances[problem.rows]), abs=1e-5
    )
    (start,) = problem.rows[(problem.points == problem.start).all(axis=1)]
    assert start in bags.rows[in_cluster]


def test_without_whole_bags_a_run_is_kept_to_its_cluster(trained):
    _, bags, labels = trained
    model = fitted(bags, labels, clusters=4, whole_bags=False)
    problem, cluster = prototype_problem(model, bags, labels, 2), model.prototypes.clusters[2]
    in_class = labels[bags.owners] == model.prototypes.classes[2]
    in_cluster = model.clustering.assign(bags.instances[bags.rows]) == cluster

    assert sorted(problem.rows) == list(bags.rows[in_class & in_cluster])
    assert problem.start == pytest.approx(model.clustering.centres[cluster])
    assert trace(problem).vectors[-1] == pytest.approx(model.prototypes.vectors[2], abs=1e-5)
