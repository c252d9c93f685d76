"""Finds a prototype for each class and cluster, by Algorithm 1."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.core.bags import Bags
from milviewer.core.progress import Progress
from milviewer.learning.clustering.batches import Batch
from milviewer.learning.clustering.clusters import Clustering
from milviewer.learning.clustering.ignoring import IgnoredKinds
from milviewer.learning.clustering.sampling import searched_bags
from milviewer.learning.geometry import nearest_of_many, reduce_runs, run_offsets, squared_norms
from milviewer.learning.patterns.descent import HalfStep, half_steps
from milviewer.learning.patterns.matching import Prototypes


@dataclass(frozen=True, eq=False)
class ClusteredInstances:
    """The training instances in which patterns are sought, each with its cluster label."""

    batch: Batch
    bags: Ints
    """Where each bag of the batch lies among the training bags."""
    classes: Ints
    """Each bag's class."""
    counted: Ints
    """The batch's points that are not ignored, in the order of `Batch.counted`."""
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
    ) -> "ClusteredInstances":
        chosen = searched_bags(bags, labels)
        batch = Batch.of(bags.take(chosen), clustering.scaling, ignored, progress)
        counted, centres = batch.counted(), clustering.centres
        points = batch.points
        if (
            ignored is not None
            and len(ignored.directions)
            and not ignored.clusters_after_projection
        ):
            # The centres are not projected: ignoring one cluster must not reshuffle the others.
            points = Batch.of(batch.bags, clustering.scaling, progress=progress).points
        clusters = nearest_of_many(points, centres, progress or Progress())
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
    clustered: ClusteredInstances, classes: Ints, clusters: Ints, progress: Progress
) -> Prototypes:
    """Run Algorithm 1 for each (class, cluster)."""
    taken = np.zeros(len(classes), np.int64)
    for step in clustered.solve(classes, clusters):
        progress.check()
        taken += step.running
    offsets = run_offsets(clustered.problems(classes, clusters)[2])
    # Rounding puts even an exact match at some distance, which grows with the vector's length.
    rounding = np.maximum(1e-5 * squared_norms(step.vectors), 1e-4)
    radii = np.maximum(_radii(step.distances, offsets), rounding)
    return Prototypes(step.vectors, classes, clusters, radii, taken // 2)


def _radii(distances: Floats, offsets: Ints) -> Floats:
    """Each prototype's match radius: the largest leave-one-out distance of a training match."""
    counts = np.diff(offsets)
    if not len(counts):
        return np.empty(0, np.float32)
    radii = reduce_runs(np.max, distances, offsets) * (counts / np.maximum(counts - 1, 1)) ** 2
    # A few matches understate the spread, so the typical radius is a floor.
    floor = np.median(radii[counts > 1]) if (counts > 1).any() else 0
    return np.asarray(np.maximum(radii, np.where(counts < 5, floor, 0)), np.float32)
