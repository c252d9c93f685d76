"""The problem that each prototype solves, for training and for replay."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.core.bags import Bags
from milviewer.core.cores import single_threaded_blas
from milviewer.core.errors import MilviewerError
from milviewer.core.progress import Progress
from milviewer.learning.batches import Batch
from milviewer.learning.clusters import Clustering
from milviewer.learning.corrections import IgnoredKinds
from milviewer.learning.descent import HalfStep, half_steps
from milviewer.learning.geometry import nearest_of_many, reduce_runs, run_offsets, squared_norms
from milviewer.learning.matching import Prototypes
from milviewer.learning.model import PatternModel
from milviewer.learning.sampling import searched_bags


@dataclass(frozen=True, eq=False)
class Problem:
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
    matches: Ints
    """(half-steps, bags): indices into the problem's points."""
    objective: Floats


@dataclass(frozen=True, eq=False)
class Labelled:
    """The training instances in which patterns are sought, each with its cluster label."""

    batch: Batch
    bags: Ints
    """Where each bag of the batch lies among the training bags."""
    classes: Ints
    """Each bag's class."""
    counted: Ints
    clusters: Ints
    """The label of each of ``counted``."""
    centres: Floats

    @classmethod
    def of(
        cls,
        bags: Bags,
        labels: Ints,
        clustering: Clustering,
        ignored: IgnoredKinds | None,
        progress: Progress | None = None,
    ) -> "Labelled":
        chosen = searched_bags(bags, labels)
        batch = Batch.of(bags.take(chosen), clustering.scaling, ignored, progress)
        counted, centres = batch.counted(), clustering.centres
        clusters = nearest_of_many(batch.points, centres, progress or Progress())
        return cls(batch, chosen, labels[chosen], counted, clusters[counted], centres)

    @property
    def owners(self) -> Ints:
        """The bag of each of ``counted``."""
        return self.batch.bags.owners[self.counted]

    def problems(self, classes: Ints, clusters: Ints) -> tuple[Ints, Ints, Ints]:
        """The points of these (class, cluster) problems, their bags' offsets and problems."""
        table = np.full((int(self.classes.max()) + 1, len(self.centres)), -1)
        table[classes, clusters] = np.arange(len(classes))
        problems = table[self.classes[self.owners], self.clusters]
        order = np.argsort(problems, kind="stable")[np.count_nonzero(problems < 0) :]
        offsets = run_offsets(problems[order] * len(self.bags) + self.owners[order])
        return self.counted[order], offsets, problems[order[offsets[:-1]]]

    def solve(self, classes: Ints, clusters: Ints) -> Iterator[HalfStep]:
        points, offsets, problems = self.problems(classes, clusters)
        return half_steps(self.batch.points[points], offsets, problems, self.centres[clusters])


def fit_prototypes(
    labelled: Labelled, classes: Ints, clusters: Ints, progress: Progress
) -> Prototypes:
    """Run Algorithm 1 for each (class, cluster)."""
    taken = np.zeros(len(classes), np.int64)
    for step in labelled.solve(classes, clusters):
        progress.check()
        taken += step.running
    offsets = run_offsets(labelled.problems(classes, clusters)[2])
    # Rounding puts even an exact match at some distance, which grows with the vector's length.
    rounding = np.maximum(1e-5 * squared_norms(step.vectors), 1e-4)
    radii = np.maximum(_radii(step.distances, offsets), rounding)
    return Prototypes(step.vectors, classes, clusters, radii, taken // 2)


def _radii(distances: Floats, offsets: Ints) -> Floats:
    """How far a new bag's match may lie: as far as those of training, had each been left out."""
    counts = np.diff(offsets)
    if not len(counts):
        return np.empty(0, np.float32)
    radii = reduce_runs(np.max, distances, offsets) * (counts / np.maximum(counts - 1, 1)) ** 2
    # A few matches understate the spread, so the typical radius is a floor.
    floor = np.median(radii[counts > 1]) if (counts > 1).any() else 0
    return np.asarray(np.maximum(radii, np.where(counts < 5, floor, 0)), np.float32)


@single_threaded_blas()
def prototype_problem(model: PatternModel, bags: Bags, labels: Ints, prototype: int) -> Problem:
    """What Algorithm 1 solved for one prototype, given the model's training bags."""
    labelled = Labelled.of(bags, labels, model.clustering, model.ignored_kinds)
    cluster = model.prototypes.clusters[[prototype]]
    points, offsets, _ = labelled.problems(model.prototypes.classes[[prototype]], cluster)
    if not len(points):
        raise MilviewerError("These are not the bags that the model learned from: train again.")
    batch = labelled.batch
    owners = labelled.bags[batch.bags.owners[points[offsets[:-1]]]]
    start = labelled.centres[cluster[0]]
    return Problem(batch.points[points], offsets, batch.bags.rows[points], owners, start)


@single_threaded_blas()
def trace(problem: Problem, start: Floats | None = None) -> Trace:
    """Run Algorithm 1 from ``start``. From the problem's own, it ends at the prototype."""
    starts = (problem.start if start is None else start)[None]
    alone = np.zeros(len(problem.bags), np.int64)
    states = [
        (step.vectors[0].copy(), step.matches, step.objectives[0])
        for step in half_steps(problem.points, problem.offsets, alone, starts)
    ]
    return Trace(*map(np.array, zip(*states, strict=True)))


@single_threaded_blas()
def objective_curves(model: PatternModel, bags: Bags, labels: Ints) -> list[Floats]:
    """Every prototype's objective after each half-step, given the model's training bags."""
    labelled = Labelled.of(bags, labels, model.clustering, model.ignored_kinds)
    steps = labelled.solve(model.prototypes.classes, model.prototypes.clusters)
    objectives, running = zip(*((step.objectives, step.running) for step in steps), strict=True)
    curves, taken = np.transpose(objectives), np.transpose(running)
    return [curve[own] for curve, own in zip(curves, taken, strict=True)]
