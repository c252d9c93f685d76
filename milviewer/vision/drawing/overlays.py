"""Drawing regions and maps on a picture.

Each function takes the picture and a label map of its size, and returns a new picture.
"""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from milviewer.core.arrays import Bools, Floats, Ints, Pixels
from milviewer.vision.drawing.outlines import borders
from milviewer.vision.drawing.palette import Colour
from milviewer.vision.drawing.strokes import (
    WHITE,
    as_mask,
    chosen,
    dimmed_outside,
    faded,
    line_width,
    rim,
    stripes,
    stroke,
)
from milviewer.vision.maps.class_map import THRESHOLD

MAP_COLOUR: Colour = (255, 40, 210)
IGNORED_COLOUR: Colour = (70, 76, 90)


def draw_outlines(pixels: Pixels, map: Ints, opacity: float = 1.0) -> Pixels:
    """Light lines between regions, with a soft shadow that keeps them visible on white."""
    picture = Image.fromarray(pixels).copy()
    stroke(picture, borders(map), WHITE, line_width(map), strength=0.85)
    return faded(pixels, picture, opacity)


def tint_regions(
    pixels: Pixels, map: Ints, colours: NDArray[np.uint8], opacity: float = 1.0
) -> Pixels:
    """Wash each region with its row of (regions, 4) RGBA ``colours``."""
    picture = Image.fromarray(pixels).copy()
    wash = Image.fromarray(colours.take(map, axis=0))
    picture.paste(wash, mask=wash)
    kinds = np.unique(colours, axis=0, return_inverse=True)[1].ravel()
    stroke(picture, borders(kinds[map]), WHITE, line_width(map), strength=0.5)
    return faded(pixels, picture, opacity)


def highlight_regions(
    pixels: Pixels, map: Ints, colours: Mapping[int, Colour], opacity: float = 1.0
) -> Pixels:
    """Outline some regions, each in its colour, and dim the rest."""
    picture = dimmed_outside(pixels, chosen(map, list(colours)), 0.45)
    # On a thumbnail, a line of full width would hide a small region.
    width = line_width(map) * min(1.0, 0.35 + max(map.shape) / 500)
    for colour in dict.fromkeys(colours.values()):
        regions = [region for region, own in colours.items() if own == colour]
        line = rim(chosen(map, regions))
        # A white casing keeps a dark colour visible on the dimmed picture.
        stroke(picture, line, WHITE, 3.6 * width, strength=0.9)
        stroke(picture, line, colour, max(1.3, 1.8 * width))
    return faded(pixels, picture, opacity)


def draw_map(pixels: Pixels, heat: Floats, ignored: Bools) -> Pixels:
    """The mask outlined, in a faint wash of its ``heat``. What is ignored is striped grey."""
    picture = Image.fromarray(pixels).copy()
    picture.paste(IGNORED_COLOUR, mask=as_mask((0.7 - 0.3 * stripes(heat.shape)) * ignored))
    picture.paste(MAP_COLOUR, mask=as_mask(0.2 * heat.clip(0, 1) ** 2))
    stroke(picture, rim(heat > THRESHOLD), MAP_COLOUR, 1.2 * line_width(ignored))
    return np.array(picture)


def crop_region(pixels: Pixels, map: Ints, region: int, side: int) -> Pixels:
    """A (side, side, 3) close-up of one region, outlined amid its dimmed surroundings."""
    inside = map == region
    box = square_around(inside)
    close = Image.fromarray(pixels).resize((side, side), Image.Resampling.BICUBIC, box)
    blur = ImageFilter.GaussianBlur(0.6 * side / (box[2] - box[0]))
    soft = Image.fromarray(inside).convert("L").resize((side, side), Image.Resampling.BILINEAR, box)
    inside = np.asarray(soft.filter(blur)) > 127
    picture = dimmed_outside(np.asarray(close), inside, 0.4)
    # On a small crop the dimming is nearly enough, and a full line would hide the region.
    stroke(picture, borders(inside), WHITE, side / 110, strength=min(0.9, side / 130))
    return np.array(picture)


def square_around(inside: Bools, least: int = 24) -> tuple[float, float, float, float]:
    """Left, top, right and bottom of a square in the picture, around a region or its thick part."""
    rows, columns = inside.shape
    # A picture with fewer pixels than regions may have none left for this one.
    inside = inside if inside.any() else ~inside
    ys, xs = (np.flatnonzero(inside.any(axis)) for axis in (1, 0))
    extent = max(ys[-1] - ys[0], xs[-1] - xs[0]) + 1
    girth = math.sqrt(np.count_nonzero(inside))
    compact = extent <= min(2.2 * girth, rows, columns)
    side = int(min(max(1.3 * extent if compact else 1.6 * girth, least), rows, columns))
    middle = np.array([ys[0] + ys[-1] + 1, xs[0] + xs[-1] + 1]) / 2
    if side < extent:
        # All of a long, thin or ring-shaped region would show little but its surroundings.
        middle = _thickest(inside, side)
    top, left = (middle - side / 2).clip(0, [rows - side, columns - side]).tolist()
    return left, top, left + side, top + side


def _thickest(inside: Bools, side: int) -> Floats:
    step = max(1, side // 8)
    cover = np.asarray(Image.fromarray(inside).convert("L").reduce(step))
    around = np.asarray(Image.fromarray(cover).filter(ImageFilter.GaussianBlur(2)), np.float32)
    cell = np.unravel_index((cover * around).argmax(), cover.shape)
    middle: Floats = (np.array(cell) + 0.5) * step
    return middle
