"""Which instances a model ignores, and what it removes from the others."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Bools, Floats
from milviewer.learning.geometry import nearest


@dataclass(frozen=True, eq=False)
class IgnoredKinds:
    """An instance is ignored if the nearest of ``centres`` is one of the first ``count``."""

    centres: Floats
    """(any, features), in the scaled space."""
    count: int
    traces: Floats
    """(any, features): orthonormal directions in which the kinds show in other instances."""

    def covers(self, points: Floats) -> Bools:
        return nearest(points, self.centres) < self.count

    def projected(self, points: Floats) -> Floats:
        """The points with the ignored directions projected out."""
        return np.asarray(points - (points @ self.traces.T) @ self.traces)
