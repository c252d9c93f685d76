"""Novelty detection by nearest neighbours: tells when a bag is unlike any in training."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.learning.geometry import squared_distances

_NEIGHBOURS = 5
_QUANTILE = 0.98


@dataclass(frozen=True, eq=False)
class NoveltyDetector:
    references: Floats
    """(landmarks, any): the `EmbeddedBags.global_features` of training bags."""
    neighbours: int
    threshold: float
    """The mean squared distance to that many of them, beyond which a bag is unfamiliar."""

    def unfamiliar(self, features: Floats) -> Bools:
        distances = squared_distances(features, self.references)
        return _knn_distance(distances, self.neighbours) > self.threshold


def fit_novelty_detector(features: Floats, groups: Ints) -> NoveltyDetector:
    """Set the threshold by how far each training bag lies from those of other groups."""
    distances = squared_distances(features, features)
    related = groups[:, None] == groups
    distances[related] = np.inf
    neighbours = int(np.clip((~related).sum(axis=1).min(), 1, _NEIGHBOURS))
    threshold = np.quantile(_knn_distance(distances, neighbours), _QUANTILE, method="higher")
    # With one group there is no distance to go by, and no bag is unfamiliar.
    return NoveltyDetector(features, neighbours, min(float(threshold), 1e30) + 1e-3)


def _knn_distance(distances: Floats, neighbours: int) -> Floats:
    closest: Floats = np.partition(distances, neighbours - 1, axis=1)[:, :neighbours].mean(axis=1)
    return closest
