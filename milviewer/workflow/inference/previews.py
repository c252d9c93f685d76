"""Images and their regions at a size for people to look at."""

from functools import lru_cache

import numpy as np
from PIL import Image

from milviewer.core.arrays import Ints, Pixels
from milviewer.data.images.image_files import ImageFiles
from milviewer.data.images.loading import Reading, read_reduced
from milviewer.vision.drawing.evidence import draw_close_up
from milviewer.vision.drawing.outlines import Point, fit_outlines, piece_at
from milviewer.vision.drawing.overlays import crop_region, square_around
from milviewer.workflow.extraction.describing import Describer

_CROP_SOURCE_SIDE = 320
_PLACE_SOURCE_SIDE = 384
_CLOSEST = 44
"""The least that a close-up shows, in pixels of that source: a speck needs its surroundings."""


def shown_pixels(files: ImageFiles, side: int, reading: Reading) -> Pixels:
    """The picture with its longer side at ``side`` pixels."""
    return at_side(read_reduced(files, side, reading).pixels, side)


def at_side(pixels: Pixels, side: int) -> Pixels:
    picture = Image.fromarray(pixels)
    factor = side / max(picture.size)
    size = (max(1, round(picture.width * factor)), max(1, round(picture.height * factor)))
    return np.asarray(picture.resize(size, Image.Resampling.BICUBIC))


def place_crop(
    files: ImageFiles, reading: Reading, regions: Ints, region: int, heart: Point, side: int
) -> Pixels:
    """A close-up of a region's piece at ``heart``, from as many of the file's pixels as needed."""
    whole = shown_pixels(files, max(_PLACE_SOURCE_SIDE, 2 * max(regions.shape)), reading)
    inside = fit_outlines(regions, whole) == region
    box = square_around(piece_at(inside, heart), _CLOSEST)
    needed = round(side * min(inside.shape) / (box[2] - box[0]))
    return draw_close_up(read_reduced(files, needed, reading).pixels, inside, box, side)


def region_crop(
    describer: Describer, files: ImageFiles, digest: str, region: int, side: int
) -> Pixels:
    return crop_region(*_recalled(describer, files, digest), region, side)


@lru_cache(maxsize=48)
def _recalled(describer: Describer, files: ImageFiles, digest: str) -> tuple[Pixels, Ints]:
    """Several crops of one image are often wanted together."""
    regions = describer.recall(files, digest).regions.map
    pixels = shown_pixels(files, max(_CROP_SOURCE_SIDE, 4 * max(regions.shape)), describer.reading)
    return pixels, fit_outlines(regions, pixels)
