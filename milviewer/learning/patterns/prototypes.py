"""Finds a prototype for each class and cluster, by Algorithm 1."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.core.bags import Bags
from milviewer.core.cores import in_parallel
from milviewer.core.errors import MilviewerError
from milviewer.core.progress import Progress
from milviewer.learning.clustering.batches import Batch
from milviewer.learning.clustering.clusters import Clustering
from milviewer.learning.clustering.ignoring import IgnoredKinds
from milviewer.learning.clustering.sampling import searched_bags
from milviewer.learning.geometry import (
    nearest_of_many,
    run_offsets,
    spans,
    squared_distances,
    squared_norms,
)
from milviewer.learning.patterns.descent import HalfStep, half_steps
from milviewer.learning.patterns.matching import Prototypes

_MOST_POINTS = 16_000
"""A run takes no more bags than hold this many instances, unless they would be too few."""
_FEWEST_BAGS = 10
_WIDENING = 1.5
_GOLDEN = 0.618034
_RUNS_AT_ONCE = 8


@dataclass(frozen=True, eq=False)
class Runs:
    """Some runs of Algorithm 1 for one class, ready to be made together."""

    prototypes: Ints
    points: Floats
    places: Ints
    """Where each of ``points`` lies in the batch."""
    offsets: Ints
    offered: Bools
    """(prototypes, points)"""
    starts: Floats

    def half_steps(self) -> Iterator[HalfStep]:
        return half_steps(self.points, self.offsets, self.offered, self.starts)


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

    @cached_property
    def holds(self) -> Bools:
        """(bags, clusters)"""
        holds = np.zeros((len(self.bags), len(self.centres)), bool)
        holds[self.owners, self.clusters] = True
        return holds

    def runs(self, classes: Ints, clusters: Ints, whole_bags: bool) -> Iterator[Runs]:
        """The run for each (class, cluster), over the class's bags that hold the cluster.

        With ``whole_bags`` a bag offers all its instances, and a run starts on the cluster's most
        distinctive one. Otherwise it offers those of the cluster, and a run starts at the centre.
        """
        owners = self.owners
        for label in np.unique(classes):
            own = np.flatnonzero(self.classes[owners] == label)
            places, offsets = self.counted[own], run_offsets(owners[own])
            points, sizes = self.batch.points[places], np.diff(offsets)
            distinctiveness = self._distinctiveness(points, label)
            wanted = np.flatnonzero(classes == label)
            for span in spans(len(wanted), len(own)):
                starts = self.centres[clusters[wanted[span]]]
                offered = clusters[wanted[span], None] == self.clusters[own]
                if not offered.any(axis=1).all():
                    raise MilviewerError(
                        "These are not the bags that the model learned from: train again."
                    )
                taken = np.logical_or.reduceat(offered, offsets[:-1], axis=1)
                if whole_bags:
                    if self.batch.bags.standardised:
                        taken = _widened(taken, squared_distances(starts, points), offsets)
                    starts = points[np.where(offered, distinctiveness, -1).argmax(axis=1)]
                    taken = _thinned(taken, sizes)
                    offered = np.repeat(taken, sizes, axis=1)
                used = np.repeat(taken.any(axis=0), sizes)
                ends = run_offsets(owners[own[used]])
                yield Runs(wanted[span], points[used], places[used], ends, offered[:, used], starts)

    def _distinctiveness(self, points: Floats, label: int) -> Floats:
        """Each point's squared distance from the clusters that other classes hold as often."""
        inside = self.classes == label
        outside = self.holds[~inside].sum(axis=0) / max(1, np.count_nonzero(~inside))
        shared = outside >= self.holds[inside].mean(axis=0)
        ground = self.centres[shared] if shared.any() else self.centres
        steps = spans(len(points), len(ground))
        return np.hstack([squared_distances(points[step], ground).min(axis=1) for step in steps])


def _widened(holders: Bools, distances: Floats, offsets: Ints) -> Bools:
    """(runs, bags): the holders, and some more bags whose instances come nearest to the centre.

    An embedding's clusters cut a continuum, so a bag may show the thing under another label.
    """
    nearest = np.where(holders, -1, np.minimum.reduceat(distances, offsets[:-1], axis=1))
    ranks = nearest.argsort(axis=1, kind="stable").argsort(axis=1)
    widened: Bools = ranks < np.floor(_WIDENING * holders.sum(axis=1, keepdims=True))
    return widened


def _thinned(holders: Bools, sizes: Ints) -> Bools:
    """(runs, bags): of each run's bags, as many as it can take, spread over the class."""
    if sizes.sum() <= _MOST_POINTS:
        return holders
    order = np.argsort(np.arange(len(sizes)) * _GOLDEN % 1)
    held = holders[:, order]
    fits = ((held * sizes[order]).cumsum(axis=1) <= _MOST_POINTS) | (
        held.cumsum(axis=1) <= _FEWEST_BAGS
    )
    thinned: Bools = (held & fits)[:, np.argsort(order)]
    return thinned


def fit_prototypes(
    clustered: ClusteredInstances,
    classes: Ints,
    clusters: Ints,
    whole_bags: bool,
    progress: Progress,
) -> Prototypes:
    """Run Algorithm 1 for each (class, cluster)."""
    vectors = np.empty((len(classes), clustered.centres.shape[1]), np.float32)
    taken, counts = np.zeros((2, len(classes)), np.int64)
    farthest, weights = np.empty((2, len(classes)), np.float32)
    relative = clustered.batch.saliences()

    def solve(runs: Runs) -> None:
        own = runs.prototypes
        for step in runs.half_steps():
            progress.check()
            taken[own] += step.running
        vectors[own], farthest[own] = step.vectors, step.distances.max(axis=1)
        counts[own] = (step.matches >= 0).sum(axis=1)
        weights[own] = relative[runs.places[step.matches]].mean(axis=1, where=step.matches >= 0)

    waiting = clustered.runs(classes, clusters, whole_bags)
    while some := list(islice(waiting, _RUNS_AT_ONCE)):
        in_parallel(solve, some)
    # Rounding puts even an exact match at some distance, which grows with the vector's length.
    rounding = np.maximum(1e-5 * squared_norms(vectors), 1e-4)
    radii = np.maximum(_radii(farthest, counts), rounding)
    return Prototypes(vectors, classes, clusters, radii, taken // 2, weights)


def _radii(farthest: Floats, counts: Ints) -> Floats:
    """Each prototype's match radius: the largest leave-one-out distance of a training match."""
    radii = farthest * (counts / np.maximum(counts - 1, 1)) ** 2
    # A few matches understate the spread, so the typical radius is a floor.
    floor = np.median(radii[counts > 1]) if (counts > 1).any() else 0
    return np.asarray(np.maximum(radii, np.where(counts < 5, floor, 0)), np.float32)
