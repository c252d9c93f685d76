"""Reading a photo as tiles, so that small things stay visible."""

import math

from milviewer.vision.backbones import network
from milviewer.vision.regions import classic
from milviewer.vision.regions.settings import MOST_DETAIL, RegionSettings

# Tiles of about this many pixels are read nearly at their own resolution.
_TILE_PIXELS = 300


def tile_overlap(settings: RegionSettings) -> int:
    """How many patches neighbouring tiles share. Each describes the half that is nearer to it."""
    return 2 if settings.uses_backbone and settings.extraction == "steady" else 0


def tile_grid(shape: tuple[int, ...], detail: int) -> tuple[int, int]:
    """Rows and columns of nearly square tiles, with ``detail`` along the longer side."""
    rows, columns = (max(1, round(detail * side / max(shape[:2]))) for side in shape[:2])
    return rows, columns


def tile_count(shape: tuple[int, ...], detail: int) -> int:
    return math.prod(tile_grid(shape, detail))


def smallest_visible(shape: tuple[int, ...], settings: RegionSettings) -> int:
    """The width, in the photo's pixels, of the smallest thing that can be a region of its own."""
    across = network.GRID if settings.uses_backbone else classic.CELLS // 3
    shared = tile_overlap(settings)
    cells = [count * (across - shared) + shared for count in tile_grid(shape, settings.detail)]
    return math.ceil(max(shape[0] / cells[0], shape[1] / cells[1]))


def suggested_detail(shape: tuple[int, ...]) -> int:
    """The detail at which little of a photo of this shape is lost: 1 for a small one."""
    return min(max(1, round(max(shape[:2]) / _TILE_PIXELS)), MOST_DETAIL)
