import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from milviewer.learning.inspection.replay import Replay, fit_plane
from milviewer.learning.inspection.tracing import PrototypeProblem

seeds = st.integers(0, 10_000)


def problem_of(points, sizes, start):
    points, offsets = np.asarray(points, np.float32), np.cumsum([0, *sizes])
    rows, bags = np.arange(len(points)), np.arange(len(sizes))
    return PrototypeProblem(points, offsets, rows, bags, np.asarray(start, np.float32))


def random_problem(seed, features):
    random = np.random.default_rng(seed)
    sizes = random.integers(1, 5, random.integers(1, 12))
    return problem_of(random.normal(size=(sizes.sum(), features)), sizes, np.zeros(features))


def distances(points):
    return np.linalg.norm(points[:, None] - points, axis=-1)


@given(seeds, st.integers(1, 2))
def test_one_or_two_features_are_drawn_undistorted(seed, features):
    replay = Replay.of(problem := random_problem(seed, features))
    assert replay.plane.exact
    assert distances(replay.points) == pytest.approx(distances(problem.points), abs=1e-5)


@given(seeds, st.integers(3, 40), st.integers(0, 2))
def test_a_path_of_up_to_two_moves_lies_wholly_in_the_plane(seed, features, moves):
    random = np.random.default_rng(seed)
    path = 0.05 * random.normal(size=(moves + 1, features))
    plane = fit_plane(random.normal(size=(30, features)), path)
    assert plane.axes @ plane.axes.T == pytest.approx(np.eye(2), abs=1e-6)
    assert plane.lift(plane.project(path)) == pytest.approx(path, abs=1e-6)


@given(seeds)
def test_no_other_plane_through_the_start_holds_more_of_a_long_path(seed):
    random = np.random.default_rng(seed)
    path = random.normal(size=(6, 4))
    held = (fit_plane(random.normal(size=(30, 4)), path).project(path) ** 2).sum()
    others = np.linalg.qr(random.normal(size=(200, 4, 2)))[0]
    assert (((path - path[0]) @ others) ** 2).sum(axis=(1, 2)).max() <= held


def test_what_the_path_leaves_free_shows_the_widest_spread():
    points = np.random.default_rng(0).normal(size=(200, 4)) * (1, 1, 9, 1)
    plane = fit_plane(points, np.array([(0.0, 0, 0, 0), (1, 0, 0, 0)]))
    assert np.abs(plane.axes) == pytest.approx(np.array([(0, 0, 1, 0), (1, 0, 0, 0)]), abs=0.05)


def test_identical_instances_still_give_a_plane():
    replay = Replay.of(problem_of(np.ones((4, 5)), [2, 2], np.ones(5)))
    assert replay.plane.axes @ replay.plane.axes.T == pytest.approx(np.eye(2))
    assert not replay.points.any()


@given(seeds, st.integers(1, 9))
def test_the_objective_is_that_of_the_full_space_from_any_start(seed, features):
    own = Replay.of(problem := random_problem(seed, features))
    for replay in (own, own.from_point(0), own.from_place(np.array([1.0, 0.0]))):
        for step, vector in enumerate(replay.trace.vectors, start=1):
            gaps = problem.points[replay.matches(step)] - vector
            assert replay.objective(step) == pytest.approx((gaps**2).sum(), abs=1e-3)


@given(seeds, st.integers(2, 9))
def test_another_start_lies_where_it_was_put_and_leaves_the_models_run(seed, features):
    own = Replay.of(random_problem(seed, features))
    moved = own.from_point(0).from_place(np.array([0.5, -1.0]))
    assert moved.path[0] == pytest.approx([0.5, -1], abs=1e-5)
    assert moved.own is own
    assert own.from_point(0).path[0] == pytest.approx(own.points[0])
    assert own.from_place(np.zeros(2)).ends_as_model


def test_matching_moves_only_lines_and_moving_only_the_prototype():
    replay = Replay.of(problem_of([[-1], [3], [6]], [2, 1], [0]))
    places = [replay.moment(time).place[0] for time in (0, 1, 1.5, 2, 2.5, 3, 4, 5)]
    tips = [replay.moment(time).tips[0, 0] for time in (0, 1, 1.5, 2, 2.5, 3, 4, 5)]
    assert places == [0, 0, 1.25, 2.5, 2.5, 2.5, 4.5, 4.5]
    assert tips == [0, -1, -1, -1, 1, 3, 3, 3]
    assert [step for step in range(6) if replay.changed(step).any()] == [3]
