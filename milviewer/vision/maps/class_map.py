"""A map of where one class shows, and what is measured on it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy  # Loads its parts when they are first used, so the window starts without them.
from PIL import Image

from milviewer.core.arrays import Bools, Floats, Ints

THRESHOLD = 0.5
"""The mask is where the heat is above this."""
BELOW_THRESHOLD = 0.49

_LEAST_SPOT = 4
"""The least size of a spot, in the map's pixels. Anything smaller is noise."""
_LEAST_SPOT_HEAT = 0.7
"""A spot reaches this somewhere, so that a haze at the threshold is not counted as many spots."""


@dataclass(frozen=True)
class Spot:
    """One separate place. Its box is in pixels of the upright picture."""

    x: int
    y: int
    width: int
    height: int
    area: float
    """As a share of the picture, less what is ignored."""
    pixels: int
    score: float
    """Its mean heat."""


@dataclass(frozen=True, eq=False)
class ClassMap:
    heat: Floats
    """From 0 to 1, over the whole upright picture."""
    ignored: Bools
    full_shape: tuple[int, int]

    @classmethod
    def of(cls, heat: Floats, ignored: Bools, full_shape: tuple[int, int]) -> "ClassMap":
        """A map with no heat on what is ignored, and with specks kept out of its mask."""
        heat = np.where(ignored, 0, heat).astype(np.float32)
        places, count = _places(heat)
        sizes = np.bincount(places.ravel(), minlength=count + 1)
        sure = np.bincount(places[heat > _LEAST_SPOT_HEAT], minlength=count + 1) > 0
        is_spot = sure & (sizes >= min(_LEAST_SPOT, heat.size))
        return cls(
            np.where(is_spot[places], heat, heat.clip(max=BELOW_THRESHOLD)), ignored, full_shape
        )

    def mask(self) -> Bools:
        """The heat above `THRESHOLD`, at the picture's full size."""
        # Rounded up, so that the threshold stays where it is. Bytes take a quarter of the memory.
        levels = Image.fromarray(np.ceil(254 * self.heat).astype(np.uint8))
        full = levels.resize(self.full_shape[::-1], Image.Resampling.BILINEAR)
        return np.asarray(full) > 254 * THRESHOLD

    @cached_property
    def spots(self) -> tuple[Spot, ...]:
        """The mask's connected components, the largest first."""
        places, _ = _places(self.heat)
        sizes, heats = (np.bincount(places.ravel(), w) for w in (None, self.heat.ravel()))
        down, across = np.divide(self.full_shape, places.shape).tolist()
        counted = max(1, int((~self.ignored).sum()))
        spots = []
        for place, (rows, columns) in enumerate(scipy.ndimage.find_objects(places), 1):
            x, y, size = round(columns.start * across), round(rows.start * down), int(sizes[place])
            box = x, y, round(columns.stop * across) - x, round(rows.stop * down) - y
            score = float(heats[place] / size)
            spots.append(Spot(*box, size / counted, round(size * down * across), score))
        return tuple(sorted(spots, key=lambda spot: -spot.area))


def total_area(spots: tuple[Spot, ...]) -> float:
    return min(1.0, sum(spot.area for spot in spots))


def _places(heat: Floats) -> tuple[Ints, int]:
    places, count = scipy.ndimage.label(heat > THRESHOLD)
    return places, count
