"""Sorts the instances of all classes into clusters, by k-means."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.core.bags import Bags
from milviewer.core.cores import in_parallel, single_threaded_blas
from milviewer.core.progress import Progress
from milviewer.learning.clustering.batches import Batch
from milviewer.learning.clustering.sampling import class_weights, scaling_sample, searched_bags
from milviewer.learning.clustering.scaling import Scaling, fit_scaling
from milviewer.learning.geometry import (
    nearest,
    nearest_of_many,
    run_means,
    run_offsets,
    spans,
    squared_distances,
    squared_norms,
)
from milviewer.learning.settings import LearningSettings

_MOST_CLUSTERS = 300
_MOST_CLUSTERS_OF_AN_EMBEDDING = 128
_SMALLEST_SAMPLE = 8000
_SAMPLE_FOR_EACH_CLUSTER = 10
_SEEDING_ROUNDS = 16
_FEWEST_CANDIDATES = 8
_LLOYD_ITERATIONS = 6
_LARGE_BAG = 64
_SHARE_FOR_OUTLIERS = 0.25
_OUTLIERS_IN_A_BAG = 8


@dataclass(frozen=True, eq=False)
class Clustering:
    scaling: Scaling
    centres: Floats
    """(clusters, features), in the scaled space."""
    spreads: Floats
    """The mean squared distance of each cluster's instances from its centre."""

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
    scaling = fit_scaling(scaling_sample(bags), bags)
    batch = Batch.of(bags, scaling, progress=progress)
    counted = batch.counted()
    progress.check()
    count = settings.clusters or _suitable_count(bags, int(labels.max()) + 1)
    random = np.random.default_rng(settings.seed)
    weights = (class_weights(labels) / bags.sizes)[bags.owners[counted]]
    reserved = int(count * _SHARE_FOR_OUTLIERS) if bags.sizes.mean() > _LARGE_BAG else 0
    centres, spreads = _k_means(batch.points, counted, weights, count - reserved, random, progress)
    if reserved:
        outliers = _outliers(batch, counted, centres, progress)
        more = _k_means(
            batch.points, counted[outliers], weights[outliers], reserved, random, progress
        )
        centres, spreads = np.vstack([centres, more[0]]), np.hstack([spreads, more[1]])
    return Clustering(scaling, centres, spreads)


def _outliers(batch: Batch, counted: Ints, centres: Floats, progress: Progress) -> Bools:
    """Which of ``counted`` are among the few of their bag that lie farthest from any centre.

    A thing that occurs once in a large bag is too rare to draw a centre of its own otherwise.
    """

    def gaps(span: slice) -> Floats:
        progress.check()
        least: Floats = squared_distances(batch.points[counted[span]], centres).min(axis=1)
        return least

    owners = batch.bags.owners[counted]
    steps = spans(len(counted), max(centres.shape))
    order = np.lexsort((-np.concatenate(in_parallel(gaps, steps)), owners))
    ranks = np.argsort(order) - np.searchsorted(owners, owners)
    return ranks < _OUTLIERS_IN_A_BAG


def _k_means(
    points: Floats,
    among: Ints,
    weights: Floats,
    count: int,
    random: np.random.Generator,
    progress: Progress,
) -> tuple[Floats, Floats]:
    """The centres and spreads of up to ``count`` clusters, from a sample of some of the points.

    scikit-learn's KMeans takes five times the processor time for 1 % less inertia (8,000 DINOv2
    vectors, 200 clusters, k-means++ and six iterations). It also cannot be cancelled, and its
    centres change with the number of threads, so it would have to stay on one core.
    """
    sample = _draw(weights, max(_SMALLEST_SAMPLE, _SAMPLE_FOR_EACH_CLUSTER * count), random)
    points = points[among[sample]]
    centres = _seeds(points, weights[sample], count, random, progress)
    for _ in range(_LLOYD_ITERATIONS):
        labels = nearest_of_many(points, centres, progress)
        order = np.argsort(labels, kind="stable")
        # A centre that has no point is dropped here.
        offsets = run_offsets(labels[order])
        centres = run_means(points[order], offsets)
    gaps = points[order] - np.repeat(centres, np.diff(offsets), axis=0)
    return centres, run_means(squared_norms(gaps)[:, None], offsets)[:, 0]


def _suitable_count(bags: Bags, classes: int) -> int:
    """How many clusters these bags can fill, where the user has not said."""
    instances = len(bags.rows)
    supported = min(instances // 3, max(2 * len(bags), instances // 30))
    most = _MOST_CLUSTERS_OF_AN_EMBEDDING if bags.standardised else _MOST_CLUSTERS
    return int(np.clip(supported, 2, max(most, 5 * classes)))


def _draw(weights: Floats, count: int, random: np.random.Generator) -> Ints:
    """Up to ``count`` different indices, each drawn in proportion to its weight."""
    possible = np.flatnonzero(weights > 0)
    keys = random.exponential(size=len(possible)) / weights[possible]
    return possible[np.argsort(keys)[:count]]


def _seeds(
    points: Floats, weights: Floats, count: int, random: np.random.Generator, progress: Progress
) -> Floats:
    """Greedy k-means++, several seeds at a time: what lies far from every seed is drawn next."""
    seeds = points[_draw(weights, 1, random)]
    gaps = squared_distances(seeds, points)[0]
    while len(seeds) < count and gaps.any():
        progress.check()
        wanted = min(count - len(seeds), len(seeds), -(-count // _SEEDING_ROUNDS))
        candidates = points[_draw(weights * gaps, max(wanted, _FEWEST_CANDIDATES), random)]
        left = np.minimum(gaps, squared_distances(candidates, points))
        best = np.argsort(left @ weights)[:wanted]
        seeds, gaps = np.vstack([seeds, candidates[best]]), left[best].min(axis=0)
    return seeds
