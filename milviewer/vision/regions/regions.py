"""What an extractor makes of one picture."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Regions:
    """One picture's bag, and where each of its instances lies."""

    vectors: Floats
    """(regions, features)"""
    map: Ints
    """A small label map of the whole upright picture. Each of 0..regions-1 occurs in it."""
    context: Floats | None = None
    """(any,): what describes the picture as a whole."""
    weights: Floats | None = None
    """(regions,): how much each region stands out, above 0. None where all count alike."""

    @property
    def areas(self) -> Ints:
        """(regions,): in cells of the map."""
        return np.bincount(self.map.ravel())
