"""One run of Algorithm 1, projected onto a plane and interpolated between half-steps."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.learning.inspection.tracing import PrototypeProblem, Trace, trace

_SAMPLE = 300
_NEGLIGIBLE = 1e-4
"""A share of the points' spread below which a difference is rounding."""


@dataclass(frozen=True, eq=False)
class Plane:
    origin: Floats
    axes: Floats
    """(2, features), orthonormal. With one feature, the second is zero."""

    @property
    def exact(self) -> bool:
        """Whether distances in the plane are the true ones."""
        return len(self.origin) <= 2

    def project(self, vectors: Floats) -> Floats:
        return (vectors - self.origin) @ self.axes.T

    def lift(self, place: Floats) -> Floats:
        """The vector that lies at a place in the plane."""
        return self.origin + place @ self.axes


def fit_plane(points: Floats, path: Floats) -> Plane:
    """The plane through the path's start that holds most of the path.

    An axis that the path leaves free follows the points' spread, which is widest horizontally.
    """
    origin = path[0].astype(np.float64)
    if len(origin) <= 2:
        return Plane(origin, np.eye(2, len(origin)))
    sample = points[:: -(-len(points) // _SAMPLE)]
    spread = sample - sample.mean(axis=0, dtype=np.float64)
    floor = _NEGLIGIBLE * _reach(points, origin)
    axes: Floats = np.empty((0, len(origin)))
    for rows, least in ((path - origin, floor), (spread, floor), (np.eye(3, len(origin)), 0.5)):
        _, sizes, directions = np.linalg.svd(rows - rows @ axes.T @ axes, full_matrices=False)
        axes = np.concatenate([axes, directions[sizes > least]])[:2]
    flat = spread @ axes.T
    return Plane(origin, np.linalg.eigh(flat.T @ flat)[1].T[::-1] @ axes)


def _reach(points: Floats, origin: Floats) -> float:
    return float(np.linalg.norm(points - origin, axis=1).max())


@dataclass(frozen=True, eq=False)
class Moment:
    step: int
    """The half-step that is under way or has just ended; 0 is the start."""
    share: float
    """How much of it is done, eased."""
    place: Floats
    tips: Floats
    """(bags, 2): where the line to each bag's match ends."""


@dataclass(frozen=True, eq=False)
class Replay:
    """Step 0 is the start. Odd steps match, even ones move, and the last changes nothing."""

    problem: PrototypeProblem
    plane: Plane
    points: Floats
    """(points, 2)"""
    trace: Trace
    original: "Replay | None" = None
    """The run that training made, where this one starts elsewhere."""
    picked: int | None = None
    """The point that this run starts on."""

    @classmethod
    def of(cls, problem: PrototypeProblem) -> "Replay":
        run = trace(problem)
        plane = fit_plane(problem.points, run.vectors)
        return cls(problem, plane, plane.project(problem.points), run)

    @property
    def own(self) -> "Replay":
        """The model's own run."""
        return self.original or self

    def from_place(self, place: Floats) -> "Replay":
        run = trace(self.problem, self.plane.lift(place))
        return replace(self, trace=run, original=self.own, picked=None)

    def from_point(self, point: int) -> "Replay":
        run = trace(self.problem, self.problem.points[point])
        return replace(self, trace=run, original=self.own, picked=point)

    @property
    def steps(self) -> int:
        return len(self.trace.objective)

    @property
    def ends_as_model(self) -> bool:
        # Other matches can give the same vector, where a bag holds one instance twice.
        ends = self.trace.vectors[-1], self.own.trace.vectors[-1]
        return bool(np.allclose(*ends, rtol=0, atol=1e-6))

    @cached_property
    def path(self) -> Floats:
        """(steps + 1, 2): where the prototype is after each step."""
        places = self.plane.project(self.trace.vectors)
        return np.concatenate([places[:1], places])

    @cached_property
    def owners(self) -> Ints:
        """The bag of each point, as an index into the problem's."""
        return np.repeat(np.arange(len(self.problem.bags)), np.diff(self.problem.offsets))

    @cached_property
    def most_improved(self) -> Ints:
        """The bags whose match changes, from far off to near the run's end, and then the rest."""
        first, last = ends = self.trace.matches[[0, -1]]
        before, after = np.square(self.problem.points[ends] - self.trace.vectors[-1]).sum(axis=2)
        return np.lexsort((after**2 / np.maximum(before, 1e-12), first == last))

    def matches(self, step: int) -> Ints:
        """Each bag's match after a step. The start has those that it is about to make."""
        matches: Ints = self.trace.matches[max(step - 1, 0)]
        return matches

    def changed(self, step: int) -> Bools:
        """The bags whose match this step replaces."""
        return np.not_equal(self.matches(step), self.matches(step - 1))

    def objective(self, step: int) -> float:
        return float(self.trace.objective[max(step - 1, 0)])

    def moment(self, time: float) -> Moment:
        """``time`` counts steps, from 0 to `steps`."""
        step = math.ceil(time)
        done, before = time - step + 1, max(step - 1, 0)
        share = done * done * (3 - 2 * done)
        place = self.path[before] + share * (self.path[step] - self.path[before])
        ends = self.points[self.matches(step)]
        starts = self.points[self.matches(before)] if before else place
        return Moment(step, share, place, starts + (share if step else 0) * (ends - starts))
