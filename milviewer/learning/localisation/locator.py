"""A linear score for each class that says which instances show it."""

from dataclasses import dataclass, replace

import numpy as np

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.core.bags import Bags
from milviewer.core.cores import single_threaded_blas
from milviewer.learning.clustering.sampling import balanced_subset
from milviewer.learning.geometry import squared_distances
from milviewer.learning.model import PatternModel

EVERY_CLASS = -1

_MOST_NUMBERS = 4_000_000
_FEWEST_BAGS_OF_A_CLASS = 4
_MOST_ROWS_FOR_COVARIANCE = 3000
_FOR_EMBEDDINGS, _FOR_FEATURES = (4.0, 4), (0.1, 10)
"""The shrinkage and the rounds. Hand-made features are few, and tell only in combination."""
_MARKS_LIKE_ALL_BAGS = 3
"""This many marks count as much as all of a class's bags."""
_MARK_REACH = 0.04
"""A mark settles the score of instances within this share of the variance, and so of its own."""
_NORMAL_QUANTILE = 0.97
_TINY = 1e-9


@dataclass(frozen=True, eq=False)
class MarkedInstances:
    """Instances of which a user has said whether a class shows in them."""

    vectors: Floats
    classes: Ints
    """Each a class, or `EVERY_CLASS`."""
    shows: Bools
    looks: Floats
    """(marks, any): the pixel under each mark, for whoever draws the map."""

    def about(self, label: int) -> "MarkedInstances":
        own = np.isin(self.classes, (label, EVERY_CLASS))
        return MarkedInstances(*(array[own] for array in vars(self).values()))


@dataclass(frozen=True, eq=False)
class Locator:
    """A linear discriminant for each class, which scores instances.

    A score is 0 for the other side's mean instance, and 1 for a class's usual telling one.
    """

    weights: Floats
    """(classes, features), in the learner's scaled space."""
    offsets: Floats
    floors: Floats
    """(classes,): the score that few normal bags reach. 0 where no class is normal."""
    marked: MarkedInstances
    """In the scaled space."""
    reach: float
    enough_marks: int = 5
    """Fewer marks tell too little of how a class looks, and their looks count that much less."""

    def scores(self, points: Floats, label: int) -> Floats:
        """(instances,), for points in the scaled space."""
        scores: Floats = points @ self.weights[label] + self.offsets[label]
        marked = self.marked.about(label)
        if not len(marked.shows):
            return scores
        distances = squared_distances(points, marked.vectors)
        shows = marked.shows[distances.argmin(axis=1)]
        wanted = np.where(
            shows, max(1, scores.max(), 1.2 * self.floors[label]), np.minimum(scores, 0)
        )
        settled: Floats = scores + np.exp(-distances.min(axis=1) / self.reach) * (wanted - scores)
        return settled


@single_threaded_blas()
def fit_locator(
    learner: PatternModel, bags: Bags, labels: Ints, normal: int | None, marked: MarkedInstances
) -> Locator:
    """Each class against the normal one or, without one, against all the others."""
    count = int(labels.max()) + 1
    fitting = int(_MOST_NUMBERS / (bags.sizes.mean() * bags.n_features))
    chosen = balanced_subset(labels, max(fitting, _FEWEST_BAGS_OF_A_CLASS * count))
    classes = [_Class.of(learner, bags.take(chosen[labels[chosen] == n])) for n in range(count)]
    marked = replace(marked, vectors=learner.clustering.scaled(marked.vectors))

    shrinkage, rounds = _FOR_EMBEDDINGS if bags.standardised else _FOR_FEATURES
    step = sum(len(one.points) for one in classes) // _MOST_ROWS_FOR_COVARIANCE + 1
    sample = np.vstack([one.points[::step] for one in classes])
    covariance = np.atleast_2d(np.cov(sample.T, ddof=0, dtype=np.float32))
    variance = float(np.trace(covariance)) + _TINY
    ridge = np.eye(len(covariance), dtype=np.float32) * (shrinkage * variance / len(covariance))
    precision = np.linalg.inv(covariance + ridge)

    means = np.array([one.mean(one.salience > 0) for one in classes])
    others = (means.sum(axis=0) - means) / max(1, count - 1)
    usual = others if normal is None else means[[normal] * count]
    weights = np.array(
        [
            one.direction(usual[n], precision, marked.about(n), rounds)
            for n, one in enumerate(classes)
        ]
    )
    offsets, floors = -np.einsum("cf,cf->c", usual, weights), np.zeros(count)
    if normal is not None:
        free = classes[normal]
        scores = (free.points @ weights.T + offsets) * (free.salience[:, None] > 0)
        peaks = np.maximum.reduceat(scores, free.bags.offsets[:-1])
        floors = np.quantile(peaks, _NORMAL_QUANTILE, axis=0)
    return Locator(weights, offsets, floors, marked, _MARK_REACH * variance)


@dataclass(frozen=True, eq=False)
class _Class:
    """One class's bags."""

    bags: Bags
    points: Floats
    salience: Floats
    """Each instance's weight, or 0 if it is ignored."""

    @classmethod
    def of(cls, learner: PatternModel, bags: Bags) -> "_Class":
        instances = bags.instances[bags.rows]
        weights = 1.0 if bags.weights is None else bags.weights[bags.rows]
        return cls(
            bags, learner.clustering.scaled(instances), ~learner.ignored(instances) * weights
        )

    def mean(self, weights: Floats | Bools) -> Floats:
        mean: Floats = (weights / (weights.sum() + _TINY)).astype(np.float32) @ self.points
        return mean

    def direction(
        self, usual: Floats, precision: Floats, marked: MarkedInstances, rounds: int
    ) -> Floats:
        """The class's discriminant. As in mi-SVM, it alternates with each bag's best instances."""
        starts, owners = self.bags.offsets[:-1], self.bags.owners
        against, focus = _drawn(usual, marked.vectors[~marked.shows]), self.salience
        for _ in range(rounds):
            shares = focus / (np.add.reduceat(focus, starts)[owners] + _TINY)
            telling = _drawn(self.mean(shares), marked.vectors[marked.shows])
            weights: Floats = precision @ (telling - against)
            scores = self.points @ weights
            kept = np.where(self.salience > 0, scores, scores.min())
            below = kept - np.maximum.reduceat(kept, starts)[owners]
            focus = self.salience * np.exp(below / (scores.std() + _TINY))
        return weights / max(float((telling - against) @ weights), _TINY)


def _drawn(mean: Floats, marked: Floats) -> Floats:
    """The weighted average of a mean and some marked instances."""
    drawn: Floats = marked.sum(axis=0) + _MARKS_LIKE_ALL_BAGS * mean
    return drawn / (len(marked) + _MARKS_LIKE_ALL_BAGS)
