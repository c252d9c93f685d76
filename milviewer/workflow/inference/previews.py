"""Images and their regions at a size for people to look at."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from milviewer.core.arrays import Ints, Pixels
from milviewer.data.images.image_files import ImageFiles
from milviewer.data.images.loading import Reading, read_reduced
from milviewer.vision.drawing.evidence import Drawable, draw_close_up, draw_evidence
from milviewer.vision.drawing.outlines import Point, fit_outlines, piece_at
from milviewer.vision.drawing.overlays import crop_region, square_around
from milviewer.workflow.extraction.describing import Describer

OUTLINE_SIDE = 384
"""Fitting decides which specks survive, so evidence of every size starts from a fit at this one."""
_CROP_SOURCE_SIDE = 320
_CLOSEST = 44
"""The least that a close-up shows, in pixels of that fit: a speck needs its surroundings."""


def shown_pixels(files: ImageFiles, side: int, reading: Reading) -> Pixels:
    """The picture with its longer side at ``side`` pixels."""
    return at_side(read_reduced(files, side, reading).pixels, side)


def at_side(pixels: Pixels, side: int) -> Pixels:
    picture = Image.fromarray(pixels)
    factor = side / max(picture.size)
    size = (max(1, round(picture.width * factor)), max(1, round(picture.height * factor)))
    return np.asarray(picture.resize(size, Image.Resampling.BICUBIC))


def common_outlines(regions: Ints, pixels: Pixels) -> Ints:
    """`fit_outlines`, with the same pieces at every size from `OUTLINE_SIDE` up."""
    if max(regions.shape) < OUTLINE_SIDE < max(pixels.shape[:2]):
        regions = fit_outlines(regions, at_side(pixels, OUTLINE_SIDE))
    return fit_outlines(regions, pixels)


def evidence_pixels(
    files: ImageFiles, side: int, reading: Reading, regions: Ints, places: Sequence[Drawable]
) -> Pixels:
    """`shown_pixels` with the places outlined, in the same pieces however small it is."""
    if not places:
        return shown_pixels(files, side, reading)
    whole = shown_pixels(files, max(side, OUTLINE_SIDE), reading)
    return draw_evidence(at_side(whole, side), common_outlines(regions, whole), places)


def place_crop(
    files: ImageFiles, reading: Reading, regions: Ints, region: int, heart: Point, side: int
) -> Pixels:
    """A close-up of a region's piece at ``heart``, from as many of the file's pixels as needed."""
    whole = shown_pixels(files, max(OUTLINE_SIDE, 2 * max(regions.shape)), reading)
    inside = common_outlines(regions, whole) == region
    box = square_around(piece_at(inside, heart), _CLOSEST)
    needed = round(side * min(inside.shape) / (box[2] - box[0]))
    return draw_close_up(read_reduced(files, needed, reading).pixels, inside, box, side)


def region_crop(
    describer: Describer, files: ImageFiles, digest: str, region: int, side: int
) -> Pixels:
    regions = describer.recall(files, digest).regions.map
    pixels = shown_pixels(files, max(_CROP_SOURCE_SIDE, 4 * max(regions.shape)), describer.reading)
    return crop_region(pixels, fit_outlines(regions, pixels, region), region, side)
