"""The lines, shading and masks that overlays are made of."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image, ImageFilter

from milviewer.core.arrays import Bools, Floats, Ints, Pixels
from milviewer.vision.drawing.outlines import borders
from milviewer.vision.drawing.palette import Colour

WHITE: Colour = (255, 255, 255)
SHADE: Colour = (12, 14, 20)


def chosen(map: Ints, regions: Sequence[int]) -> Bools:
    return np.isin(np.arange(int(map.max()) + 1), regions)[map]


def rim(inside: Bools) -> Bools:
    """The border of an area, also where it runs along the picture's edge."""
    return borders(np.pad(inside, 1))[1:-1, 1:-1]


def line_width(map: Ints | Bools) -> float:
    return max(1.0, max(map.shape) / 400)


def stripes(shape: tuple[int, ...]) -> Floats:
    period = max(6.0, max(shape) / 56)
    wave = np.sin(np.arange(sum(shape), dtype=np.float32) * (2 * np.pi / period))
    return sliding_window_view((wave * period / 4).clip(0, 1), shape[1])[: shape[0]]


def dimmed_outside(pixels: Pixels, inside: Bools, amount: float) -> Image.Image:
    picture = Image.fromarray(pixels).copy()
    picture.paste(SHADE, mask=as_mask(~inside * np.float32(amount)))
    return picture


def stroke(
    picture: Image.Image, line: Bools, colour: Colour, width: float, strength: float = 1.0
) -> None:
    """Paint a two-pixel ``line`` smoothly at about ``width``, over a shadow."""
    if not line.any():
        return
    spread = 0.4 + 0.3 * width
    soft = Image.fromarray(line).convert("L").filter(ImageFilter.GaussianBlur(spread))
    # The blurred line's height tells each pixel's distance from its middle.
    heights = np.arange(256) / 255 / math.erf(1 / (spread * math.sqrt(2)))
    distances = spread * 1.15 * np.sqrt(-2 * np.log(heights.clip(1e-9, 1)))
    shadow = 0.3 * np.sqrt(heights.clip(0, 1))
    for paint, cover in ((SHADE, shadow), (colour, (width / 2 + 0.6 - distances).clip(0, 1))):
        picture.paste(paint, mask=soft.point((255 * strength * cover).astype(int).tolist()))


def as_mask(cover: Floats) -> Image.Image:
    return Image.fromarray((255 * cover).astype(np.uint8))


def faded(pixels: Pixels, drawn: Image.Image, opacity: float) -> Pixels:
    return np.array(drawn if opacity >= 1 else Image.blend(Image.fromarray(pixels), drawn, opacity))
