"""Runs Algorithm 1 again for one prototype of a model, and keeps every half-step."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.core.bags import Bags
from milviewer.core.cores import single_threaded_blas
from milviewer.learning.geometry import run_offsets
from milviewer.learning.model import PatternModel
from milviewer.learning.patterns.descent import half_steps
from milviewer.learning.patterns.prototypes import ClusteredInstances


@dataclass(frozen=True, eq=False)
class PrototypeProblem:
    """The instances on offer in the bags of one class that hold one cluster label."""

    points: Floats
    """(points, features), scaled"""
    offsets: Ints
    """(bags + 1,): where each bag begins in ``points``."""
    rows: Ints
    """(points,): rows of ``Bags.instances``."""
    bags: Ints
    """(bags,): indices into the training bags."""
    start: Floats
    """One of the cluster's instances; without the setting ``whole_bags``, its centre."""


@dataclass(frozen=True, eq=False)
class Trace:
    """The state after each half-step: match, move, …, and the match that changed nothing."""

    vectors: Floats
    """(half-steps, features)"""
    matches: Ints
    """(half-steps, bags): indices into the problem's points."""
    objective: Floats
    """(half-steps,)"""


@single_threaded_blas()
def prototype_problem(
    model: PatternModel, bags: Bags, labels: Ints, prototype: int
) -> PrototypeProblem:
    """What Algorithm 1 solved for one prototype, given the model's training bags."""
    clustered = ClusteredInstances.of(bags, labels, model.clustering, model.ignored_kinds)
    own = model.prototypes.take(np.array([prototype]))
    (run,) = clustered.runs(own.classes, own.clusters, model.embedding.whole_bags)
    places, known = run.places[run.offered[0]], clustered.batch.bags
    offsets = run_offsets(known.owners[places])
    owners = clustered.bags[known.owners[places[offsets[:-1]]]]
    points = run.points[run.offered[0]]
    return PrototypeProblem(points, offsets, known.rows[places], owners, run.starts[0])


@single_threaded_blas()
def trace(problem: PrototypeProblem, start: Floats | None = None) -> Trace:
    """Run Algorithm 1 from ``start``. From the problem's own, it ends at the prototype."""
    starts = (problem.start if start is None else start)[None]
    offered = np.ones((1, len(problem.points)), bool)
    states = [
        (step.vectors[0].copy(), step.matches[0].copy(), step.objectives[0])
        for step in half_steps(problem.points, problem.offsets, offered, starts)
    ]
    return Trace(*map(np.array, zip(*states, strict=True)))
