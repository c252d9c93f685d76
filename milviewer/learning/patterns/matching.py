"""The prototypes, and the instance of each bag that lies nearest to each."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.learning.clustering.batches import Batch
from milviewer.learning.geometry import runs_by_length, spans, squared_norms


@dataclass(frozen=True, eq=False)
class Prototypes:
    """One vector for each (class, cluster) that a pattern uses."""

    vectors: Floats
    """(prototypes, features), in the scaled space."""
    classes: Ints
    clusters: Ints
    radii: Floats
    """The squared distance within which a prototype counts as found."""
    iterations: Ints
    """How many moves Algorithm 1 made."""
    saliences: Floats
    """The mean of `Batch.saliences` over its training matches."""

    def __len__(self) -> int:
        return len(self.classes)

    def take(self, prototypes: Ints) -> "Prototypes":
        return Prototypes(*(column[prototypes] for column in vars(self).values()))


@dataclass(frozen=True, eq=False)
class BestMatches:
    distances: Floats
    """(bags, prototypes), squared; infinite where a bag is wholly ignored."""
    rows: Ints
    """(bags, prototypes): rows of ``Bags.instances``, or places in merged bags' parts."""
    found: Bools
    """(bags, prototypes): whether the instance lies within the prototype's radius."""


def bag_distances(batch: Batch, vectors: Floats) -> Floats:
    """(bags, vectors): the squared distance to each bag's nearest instance."""
    least = np.empty((len(batch.bags), len(vectors)), np.float32)
    for bags, distances in _instance_distances(batch, vectors):
        least[bags] = distances.min(axis=1)
    return np.maximum(least, 0, out=least)


def best_matches(batch: Batch, prototypes: Prototypes) -> BestMatches:
    """Each bag's nearest instance to each prototype."""
    least = np.empty((len(batch.bags), len(prototypes)), np.float32)
    places = np.empty(least.shape, np.int64)
    for bags, distances in _instance_distances(batch, prototypes.vectors):
        least[bags], places[bags] = distances.min(axis=1), distances.argmin(axis=1)
    return BestMatches(
        np.maximum(least, 0), places + batch.bags.starts[:, None], least <= prototypes.radii
    )


def _instance_distances(batch: Batch, vectors: Floats) -> Iterator[tuple[Ints, Floats]]:
    """A few bags of one size at a time, with their squared (bags, instances, vectors) distances.

    Rounding may put one just below 0. An ignored instance is infinitely far from everything.
    """
    # With the norms as two more columns, one product gives the distances and no pass follows.
    points = np.pad(batch.points, ((0, 0), (0, 2)), constant_values=1)
    others = np.pad(-2 * vectors, ((0, 0), (0, 2)), constant_values=1)
    points[:, -2], others[:, -1] = squared_norms(batch.points), squared_norms(vectors)
    for bags, rows in runs_by_length(batch.bags.offsets):
        for span in spans(len(bags), rows.shape[1] * len(vectors)):
            own = rows[span]
            distances = (points[own.ravel()] @ others.T).reshape(*own.shape, len(vectors))
            distances[batch.weights[own] == 0] = np.inf
            yield bags[span], distances
