"""Sorts the instances of all classes into kinds, by k-means."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.core.bags import Bags
from milviewer.core.cores import single_threaded_blas
from milviewer.core.errors import MilviewerError
from milviewer.core.progress import Progress
from milviewer.learning.batches import Batch
from milviewer.learning.geometry import (
    nearest,
    run_means,
    run_offsets,
    spans,
    squared_distances,
)
from milviewer.learning.sampling import class_weights, searched_bags
from milviewer.learning.scaling import Scaling, fit_scaling
from milviewer.learning.settings import LearningSettings

_MOST_CLUSTERS = 300
_MOST_CLUSTERS_OF_AN_EMBEDDING = 200
_SAMPLE_FOR_EACH_CLUSTER = 40
_SEEDING_ROUNDS = 16
_MOVES = 6


@dataclass(frozen=True, eq=False)
class Clustering:
    scaling: Scaling
    centres: Floats
    """(clusters, features), in the scaled space."""

    def scaled(self, instances: Floats) -> Floats:
        """Instances in the space where every distance is measured, as float32."""
        return self.scaling(instances)

    def assign(self, instances: Floats) -> Ints:
        """Each instance's cluster label."""
        steps = spans(len(instances), max(self.centres.shape))
        return np.concatenate([nearest(self.scaled(instances[s]), self.centres) for s in steps])


@single_threaded_blas()
def fit_clustering(
    bags: Bags, labels: Ints | None, settings: LearningSettings, progress: Progress | None = None
) -> Clustering:
    """Scale and cluster the instances. ``labels`` only keep rare classes from being swamped."""
    progress = progress or Progress()
    progress.start("Clustering regions")
    labels = np.zeros(len(bags), np.int64) if labels is None else labels
    chosen = searched_bags(bags, labels)
    bags, labels = bags.take(chosen), labels[chosen]
    rows = bags.rows if bags.weights is None else bags.rows[bags.weights[bags.rows] > 0]
    if not len(rows):
        raise MilviewerError("Every instance has weight 0: give some a weight above 0.")
    scaling = fit_scaling(bags.instances[rows], bags.standardised, len(bags))
    batch = Batch.of(bags, scaling)
    counted = batch.counted()
    count = settings.clusters or _suitable_count(bags, int(labels.max()) + 1)
    random = np.random.default_rng(settings.seed)
    chances = (class_weights(labels) / bags.sizes)[bags.owners[counted]]
    sample = _draw(
        chances, _SAMPLE_FOR_EACH_CLUSTER * max(count, _MOST_CLUSTERS_OF_AN_EMBEDDING), random
    )
    points = batch.points[counted[sample]]
    seeds = _seeds(points, chances[sample], count, random, progress)
    return Clustering(scaling, _lloyd(points, seeds, progress))


def _suitable_count(bags: Bags, classes: int) -> int:
    instances = len(bags.rows)
    supported = min(instances // 3, max(2 * len(bags), instances // 30))
    most = _MOST_CLUSTERS_OF_AN_EMBEDDING if bags.standardised else _MOST_CLUSTERS
    return int(np.clip(supported, 2, max(most, 5 * classes)))


def _draw(chances: Floats, count: int, random: np.random.Generator) -> Ints:
    """Up to ``count`` different indices, each drawn in proportion to its chance."""
    possible = np.flatnonzero(chances > 0)
    waits = random.exponential(size=len(possible)) / chances[possible]
    return possible[np.argsort(waits)[:count]]


def _seeds(
    points: Floats, chances: Floats, count: int, random: np.random.Generator, progress: Progress
) -> Floats:
    """k-means++, several seeds at a time: what lies far from every seed is drawn next."""
    seeds = newest = points[_draw(chances, 1, random)]
    gaps = np.full(len(points), np.inf)
    while len(newest) and len(seeds) < count:
        progress.check()
        gaps = np.minimum(gaps, squared_distances(newest, points).min(axis=0))
        wanted = min(count - len(seeds), len(seeds), -(-count // _SEEDING_ROUNDS))
        newest = points[_draw(chances * gaps, wanted, random)]
        seeds = np.concatenate([seeds, newest])
    return seeds


def _lloyd(points: Floats, centres: Floats, progress: Progress) -> Floats:
    """Move each centre to the mean of its points. One that has none is dropped."""
    for _ in range(_MOVES):
        labels = np.empty(len(points), np.int64)
        for span in spans(len(points), len(centres)):
            progress.check()
            labels[span] = nearest(points[span], centres)
        order = np.argsort(labels, kind="stable")
        centres = run_means(points[order], run_offsets(labels[order]))
    return centres
