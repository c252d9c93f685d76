"""Images and their regions at a size for people to look at."""

from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image

from milviewer.core.arrays import Ints, Pixels
from milviewer.data.images.depth import PixelScale
from milviewer.data.images.loading import read_reduced
from milviewer.vision.drawing.outlines import fit_outlines
from milviewer.vision.drawing.overlays import crop_region
from milviewer.workflow.pipeline.describing import Describer

_CROP_SOURCE_SIDE = 320


def shown_pixels(path: Path, side: int, scale: PixelScale) -> Pixels:
    """The picture with its longer side at ``side`` pixels."""
    return at_side(read_reduced(path, side, scale).pixels, side)


def at_side(pixels: Pixels, side: int) -> Pixels:
    picture = Image.fromarray(pixels)
    factor = side / max(picture.size)
    size = (max(1, round(picture.width * factor)), max(1, round(picture.height * factor)))
    return np.asarray(picture.resize(size, Image.Resampling.BICUBIC))


def region_crop(describer: Describer, path: Path, digest: str, region: int, side: int) -> Pixels:
    return crop_region(*_recalled(describer, path, digest), region, side)


@lru_cache(maxsize=48)
def _recalled(describer: Describer, path: Path, digest: str) -> tuple[Pixels, Ints]:
    """Several crops of one image are often wanted together."""
    regions = describer.recall(path, digest).regions.map
    pixels = shown_pixels(path, max(_CROP_SOURCE_SIDE, 4 * max(regions.shape)), describer.scale)
    return pixels, fit_outlines(regions, pixels)
