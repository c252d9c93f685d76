"""The prototypes, and the instance of each bag that lies nearest to each."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.learning.batches import Batch
from milviewer.learning.geometry import reduce_runs, squared_distances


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

    def __len__(self) -> int:
        return len(self.classes)


@dataclass(frozen=True, eq=False)
class Matches:
    distances: Floats
    """(bags, prototypes), squared; infinite where a bag is wholly ignored."""
    rows: Ints
    """(bags, prototypes): rows of ``Bags.instances``."""


def instance_distances(batch: Batch, vectors: Floats) -> Floats:
    """(instances, vectors), squared. An ignored instance is infinitely far from everything."""
    distances = squared_distances(batch.points, vectors)
    distances[batch.weights == 0] = np.inf
    return distances


def bag_distances(batch: Batch, vectors: Floats) -> Floats:
    """(bags, vectors): the squared distance to each bag's nearest instance."""
    return reduce_runs(np.min, instance_distances(batch, vectors), batch.bags.offsets)


def best_matches(batch: Batch, vectors: Floats) -> Matches:
    """Each bag's nearest instance to each of (vectors, features)."""
    distances, offsets = instance_distances(batch, vectors), batch.bags.offsets
    rows = reduce_runs(np.argmin, distances, offsets) + batch.bags.starts[:, None]
    return Matches(reduce_runs(np.min, distances, offsets), rows)
