"""Runs Algorithm 1 again for one prototype of a model, and keeps every half-step."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.core.bags import Bags
from milviewer.core.cores import single_threaded_blas
from milviewer.core.errors import MilviewerError
from milviewer.learning.model import PatternModel
from milviewer.learning.patterns.descent import half_steps
from milviewer.learning.patterns.prototypes import ClusteredInstances


@dataclass(frozen=True, eq=False)
class PrototypeProblem:
    """The instances with one cluster label, in the bags of one class that have any."""

    points: Floats
    """(points, features), scaled"""
    offsets: Ints
    """(bags + 1,): where each bag begins in ``points``."""
    rows: Ints
    """(points,): rows of ``Bags.instances``."""
    bags: Ints
    """(bags,): indices into the training bags."""
    start: Floats
    """The cluster's centre."""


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
    cluster = model.prototypes.clusters[[prototype]]
    points, offsets, _ = clustered.problems(model.prototypes.classes[[prototype]], cluster)
    if not len(points):
        raise MilviewerError("These are not the bags that the model learned from: train again.")
    batch = clustered.batch
    owners = clustered.bags[batch.bags.owners[points[offsets[:-1]]]]
    start = clustered.centres[cluster[0]]
    return PrototypeProblem(batch.points[points], offsets, batch.bags.rows[points], owners, start)


@single_threaded_blas()
def trace(problem: PrototypeProblem, start: Floats | None = None) -> Trace:
    """Run Algorithm 1 from ``start``. From the problem's own, it ends at the prototype."""
    starts = (problem.start if start is None else start)[None]
    alone = np.zeros(len(problem.bags), np.int64)
    states = [
        (step.vectors[0].copy(), step.matches, step.objectives[0])
        for step in half_steps(problem.points, problem.offsets, alone, starts)
    ]
    return Trace(*map(np.array, zip(*states, strict=True)))
