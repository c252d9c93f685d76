"""Drawing regions and evidence on a picture.

Each function takes the picture and a label map of its size, and returns a new picture.
"""

import math
from collections.abc import Mapping

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from PIL import Image, ImageEnhance, ImageFilter

from milviewer.core.arrays import Bools, Floats, Ints, Pixels
from milviewer.vision.drawing.legend import add_legend
from milviewer.vision.drawing.outlines import borders
from milviewer.vision.drawing.palette import Colour
from milviewer.vision.maps.class_map import THRESHOLD

FOR_COLOUR: Colour = (255, 150, 20)
AGAINST_COLOUR: Colour = (40, 130, 255)
MAP_COLOUR: Colour = (255, 40, 210)
IGNORED_COLOUR: Colour = (70, 76, 90)

_WHITE: Colour = (255, 255, 255)
_SHADE: Colour = (12, 14, 20)
# Evidence above this share of the strongest is outlined.
_STRONG = 0.5


def draw_outlines(pixels: Pixels, map: Ints, opacity: float = 1.0) -> Pixels:
    """Light lines between regions, with a soft shadow that keeps them visible on white."""
    picture = Image.fromarray(pixels).copy()
    _stroke(picture, borders(map), _WHITE, _line_width(map), strength=0.85)
    return _faded(pixels, picture, opacity)


def tint_regions(
    pixels: Pixels, map: Ints, colours: NDArray[np.uint8], opacity: float = 1.0
) -> Pixels:
    """Wash each region with its row of (regions, 4) RGBA ``colours``."""
    picture = Image.fromarray(pixels).copy()
    wash = Image.fromarray(colours.take(map, axis=0))
    picture.paste(wash, mask=wash)
    kinds = np.unique(colours, axis=0, return_inverse=True)[1].ravel()
    _stroke(picture, borders(kinds[map]), _WHITE, _line_width(map), strength=0.5)
    return _faded(pixels, picture, opacity)


def highlight_regions(
    pixels: Pixels, map: Ints, colours: Mapping[int, Colour], opacity: float = 1.0
) -> Pixels:
    """Outline some regions, each in its colour, and dim the rest."""
    picture = _dimmed_outside(pixels, _chosen(map, list(colours)), 0.45)
    # On a thumbnail, a line of full width would hide a small region.
    width = _line_width(map) * min(1.0, 0.35 + max(map.shape) / 500)
    for colour in dict.fromkeys(colours.values()):
        regions = [region for region, own in colours.items() if own == colour]
        rim = _rim(_chosen(map, regions))
        # A white casing keeps a dark colour visible on the dimmed picture.
        _stroke(picture, rim, _WHITE, 3.6 * width, strength=0.9)
        _stroke(picture, rim, colour, max(1.3, 1.8 * width))
    return _faded(pixels, picture, opacity)


def draw_evidence(
    pixels: Pixels, map: Ints, evidence: Floats, opacity: float = 1.0, strongest: float = 0
) -> Pixels:
    """(regions,) ``evidence``: for is solid orange, against is striped blue. More is stronger.

    Pictures that are drawn with the same ``strongest`` evidence can be compared.
    """
    shares = evidence / (max(strongest, np.abs(evidence).max()) or 1.0)
    # Faint evidence fades faster, so that the picture stays legible under it.
    tints = (np.abs(shares) ** 1.4).astype(np.float32)
    # A muted picture cannot be mistaken for either colour.
    picture = ImageEnhance.Color(Image.fromarray(pixels)).enhance(0.5)
    picture.paste(_SHADE, mask=_mask((0.18 * (1 - tints))[map]))
    picture.paste(FOR_COLOUR, mask=_mask((0.48 * tints * (shares > 0))[map]))
    against = (tints * (shares < 0))[map]
    picture.paste(AGAINST_COLOUR, mask=_mask(against * (0.22 + 0.55 * _stripes(map.shape))))
    for colour, sign in ((AGAINST_COLOUR, -1), (FOR_COLOUR, 1)):
        _stroke(picture, _rim((sign * shares >= _STRONG)[map]), colour, 1.5 * _line_width(map))
    return _faded(pixels, picture, opacity)


def draw_map(pixels: Pixels, heat: Floats, ignored: Bools) -> Pixels:
    """The mask outlined, in a faint wash of its ``heat``. What is ignored is striped grey."""
    picture = Image.fromarray(pixels).copy()
    picture.paste(IGNORED_COLOUR, mask=_mask((0.7 - 0.3 * _stripes(heat.shape)) * ignored))
    picture.paste(MAP_COLOUR, mask=_mask(0.2 * heat.clip(0, 1) ** 2))
    _stroke(picture, _rim(heat > THRESHOLD), MAP_COLOUR, 1.2 * _line_width(ignored))
    return np.array(picture)


def with_legend(pixels: Pixels, title: str, for_text: str, against_text: str) -> Pixels:
    """A picture from `draw_evidence`, above a band with its title and what the colours mean."""
    grey, one_region = np.full((24, 24, 3), 150, np.uint8), np.zeros((24, 24), np.uint8)
    keys = [
        (draw_evidence(grey, one_region, np.array([sign])), text)
        for sign, text in ((1.0, for_text), (-1.0, against_text))
    ]
    return add_legend(pixels, title, keys)


def crop_region(pixels: Pixels, map: Ints, region: int, side: int) -> Pixels:
    """A (side, side, 3) close-up of one region, outlined amid its dimmed surroundings."""
    inside = map == region
    box = _square_around(inside)
    close = Image.fromarray(pixels).resize((side, side), Image.Resampling.BICUBIC, box)
    blur = ImageFilter.GaussianBlur(0.6 * side / (box[2] - box[0]))
    soft = Image.fromarray(inside).convert("L").resize((side, side), Image.Resampling.BILINEAR, box)
    inside = np.asarray(soft.filter(blur)) > 127
    picture = _dimmed_outside(np.asarray(close), inside, 0.4)
    _stroke(picture, borders(inside), _WHITE, max(1.2, side / 90), strength=0.9)
    return np.array(picture)


def _square_around(inside: Bools) -> tuple[float, float, float, float]:
    """Left, top, right and bottom of a square in the picture, around a region or its thick part."""
    rows, columns = inside.shape
    # A picture with fewer pixels than regions may have none left for this one.
    inside = inside if inside.any() else ~inside
    ys, xs = (np.flatnonzero(inside.any(axis)) for axis in (1, 0))
    extent = max(ys[-1] - ys[0], xs[-1] - xs[0]) + 1
    girth = math.sqrt(np.count_nonzero(inside))
    compact = extent <= min(2.2 * girth, rows, columns)
    side = int(min(max(1.3 * extent if compact else 1.6 * girth, 24), rows, columns))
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


def _chosen(map: Ints, regions: list[int]) -> Bools:
    return np.isin(np.arange(int(map.max()) + 1), regions)[map]


def _rim(inside: Bools) -> Bools:
    """The border of an area, also where it runs along the picture's edge."""
    return borders(np.pad(inside, 1))[1:-1, 1:-1]


def _line_width(map: Ints | Bools) -> float:
    return max(1.0, max(map.shape) / 400)


def _stripes(shape: tuple[int, ...]) -> Floats:
    period = max(6.0, max(shape) / 56)
    wave = np.sin(np.arange(sum(shape), dtype=np.float32) * (2 * np.pi / period))
    return sliding_window_view((wave * period / 4).clip(0, 1), shape[1])[: shape[0]]


def _dimmed_outside(pixels: Pixels, inside: Bools, amount: float) -> Image.Image:
    picture = Image.fromarray(pixels).copy()
    picture.paste(_SHADE, mask=_mask(~inside * np.float32(amount)))
    return picture


def _stroke(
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
    for paint, cover in ((_SHADE, shadow), (colour, (width / 2 + 0.6 - distances).clip(0, 1))):
        picture.paste(paint, mask=soft.point((255 * strength * cover).astype(int).tolist()))


def _mask(cover: Floats) -> Image.Image:
    return Image.fromarray((255 * cover).astype(np.uint8))


def _faded(pixels: Pixels, drawn: Image.Image, opacity: float) -> Pixels:
    return np.array(drawn if opacity >= 1 else Image.blend(Image.fromarray(pixels), drawn, opacity))
