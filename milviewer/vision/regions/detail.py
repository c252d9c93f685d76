"""Reading a photo as tiles, so that small things stay visible."""

import math

from milviewer.core.options import options_of
from milviewer.vision.backbones import network
from milviewer.vision.regions import classic
from milviewer.vision.regions.settings import RegionSettings

# Tiles of about this many pixels are read nearly at their own resolution.
_TILE_PIXELS = 340


def tile_grid(shape: tuple[int, ...], detail: int) -> tuple[int, int]:
    """Rows and columns of nearly square tiles, with ``detail`` along the longer side."""
    rows, columns = (max(1, round(detail * side / max(shape[:2]))) for side in shape[:2])
    return rows, columns


def tile_count(shape: tuple[int, ...], detail: int) -> int:
    return math.prod(tile_grid(shape, detail))


def smallest_visible(shape: tuple[int, ...], settings: RegionSettings) -> int:
    """The width, in the photo's pixels, of the smallest thing that can be a region of its own."""
    rows, columns = tile_grid(shape, settings.detail)
    across = network.GRID if settings.features == "dinov2" else classic.CELLS // 3
    return math.ceil(max(shape[0] / rows, shape[1] / columns) / across)


def suggested_detail(shape: tuple[int, ...]) -> int:
    """The detail at which little of a photo of this shape is lost: 1 for a small one."""
    bounds = options_of(RegionSettings)["detail"].bounds
    assert bounds is not None
    return int(min(max(1, round(max(shape[:2]) / _TILE_PIXELS)), bounds[1]))
