"""Which instances a model ignores, and what it removes from the others."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Bools, Floats
from milviewer.learning.geometry import nearest, spans


@dataclass(frozen=True, eq=False)
class IgnoredKinds:
    """An instance is ignored if the nearest of ``centres`` is one of the first ``count``."""

    centres: Floats
    """(any, features), in the scaled space."""
    count: int
    directions: Floats
    """(any, features): orthonormal directions in which the kinds show in other instances."""
    clusters_after_projection: bool = False
    """Whether training found the instances' clusters after projecting, as format 1 did."""
    flags_wholly_ignored: bool = True
    """Whether a bag of which nothing is left is unfamiliar. Not so before format 3."""

    def covers(self, points: Floats) -> Bools:
        steps = spans(len(points), len(self.centres))
        return np.concatenate([nearest(points[step], self.centres) for step in steps]) < self.count

    def projected(self, points: Floats) -> Floats:
        """The points with the ignored directions projected out."""
        return np.asarray(points - (points @ self.directions.T) @ self.directions)
