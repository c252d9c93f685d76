"""Tells when a bag is unlike anything in training."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.learning.geometry import squared_distances

_NEIGHBOURS = 5
_QUANTILE = 0.98


@dataclass(frozen=True, eq=False)
class Familiarity:
    known: Floats
    """(landmarks, any): the `Description.gist` of training bags."""
    neighbours: int
    limit: float
    """The mean squared distance to that many of them, beyond which a bag is unfamiliar."""

    def unfamiliar(self, gists: Floats) -> Bools:
        distances = squared_distances(gists, self.known)
        return _remoteness(distances, self.neighbours) > self.limit


def fit_familiarity(gists: Floats, groups: Ints) -> Familiarity:
    """Set the limit by how far each training bag lies from those of other groups."""
    distances = squared_distances(gists, gists)
    related = groups[:, None] == groups
    distances[related] = np.inf
    neighbours = int(np.clip((~related).sum(axis=1).min(), 1, _NEIGHBOURS))
    limit = np.quantile(_remoteness(distances, neighbours), _QUANTILE, method="higher")
    # With one group there is no distance to go by, and no bag is unfamiliar.
    return Familiarity(gists, neighbours, min(float(limit), 1e30) + 1e-3)


def _remoteness(distances: Floats, neighbours: int) -> Floats:
    closest: Floats = np.partition(distances, neighbours - 1, axis=1)[:, :neighbours].mean(axis=1)
    return closest
