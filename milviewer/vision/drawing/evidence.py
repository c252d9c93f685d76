"""Drawing the places of an explanation: on the whole picture, and close up.

Evidence is black and white, which no class is, and lies around a place, never on it.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Protocol

import numpy as np
import scipy
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from milviewer.core.arrays import Bools, Ints, Pixels
from milviewer.vision.drawing.legend import add_legend
from milviewer.vision.drawing.outlines import Point, borders, piece_at
from milviewer.vision.drawing.strokes import (
    SHADE,
    WHITE,
    as_mask,
    chosen,
    faded,
    line_width,
    rim,
    stroke,
)

Box = tuple[float, float, float, float]
"""Left, top, right and bottom."""

FULL_EVIDENCE = 3.0
"""Drawn at full strength. Scores are log odds, so one scale serves every picture and fold."""
AGAINST = "–"
"""What stands for a number on a place that speaks against."""

_MOST_DIMMING = 0.42
_SUPERSAMPLING = 4
_ROOMY = 240
"""A smaller picture has one tag for each place."""


class Drawable(Protocol):
    @property
    def regions(self) -> tuple[int, ...]: ...

    @property
    def evidence(self) -> float: ...

    @property
    def tag(self) -> str: ...

    @property
    def heart(self) -> Point: ...


def draw_evidence(
    pixels: Pixels, map: Ints, places: Sequence[Drawable], opacity: float = 1.0
) -> Pixels:
    """Outline and number the ``places``, and dim the rest. One that speaks against is dashed.

    More evidence gives a bolder line and a darker rest, by the same scale in every picture.
    The map may be larger than the picture: every piece of a place is then still drawn.
    """
    picture, nothing = Image.fromarray(pixels).copy(), np.zeros(pixels.shape[:2], bool)
    unit = _unit(nothing)
    areas = [(one, _touched(chosen(map, one.regions), picture.size)) for one in places]
    areas = [(one, _grown(area, 0.6 + unit)) for one, area in areas if area.any()]
    covered = np.logical_or.reduce([nothing, *(area for _, area in areas)])
    dimming = _MOST_DIMMING * _strength(max([0, *(one.evidence for one in places)]))
    picture.paste(SHADE, mask=as_mask(~covered * np.float32(dimming)))
    for place, area in reversed(areas):
        _outline(picture, area, place.evidence, unit)
    for place, area in areas:
        for piece in _tagged_pieces(area, place.heart, len(areas) > 1):
            covered = _tagged(picture, place.tag, piece, covered)
    return faded(pixels, picture, opacity)


def draw_close_up(pixels: Pixels, inside: Bools, box: Box, side: int) -> Pixels:
    """(side, side, 3): a ``box`` of the mask ``inside``, cut from ``pixels`` of any size."""
    times = np.divide(pixels.shape[1::-1], inside.shape[::-1])
    edges = np.minimum(np.reshape(box, (2, 2)) * times, pixels.shape[1::-1])
    left, top, right, bottom = edges.ravel().tolist()
    size, resampling = (side, side), Image.Resampling
    picture = Image.fromarray(pixels).resize(size, resampling.LANCZOS, (left, top, right, bottom))
    soft = Image.fromarray(inside).convert("L").resize(size, resampling.BILINEAR, box)
    area = _grown(np.asarray(soft) > 127, side / 36)
    picture.paste(SHADE, mask=as_mask(~area * np.float32(0.12)))
    stroke(picture, borders(area), WHITE, side / 130, strength=0.8)
    return np.array(picture)


def with_legend(pixels: Pixels, title: str, keys: Sequence[tuple[str, str]]) -> Pixels:
    """A picture from `draw_evidence`, above its title and a line for each (tag, meaning)."""
    return add_legend(pixels, title, [(tag_pixels(tag, 48), text) for tag, text in keys])


@lru_cache(maxsize=64)
def tag_pixels(tag: str, side: int) -> Pixels:
    """(side, side, 4): a number on a white disc, or `AGAINST` on a black one."""
    large = side * _SUPERSAMPLING
    paper, ink = (SHADE, WHITE) if tag == AGAINST else (WHITE, SHADE)
    disc = Image.new("RGBA", (large, large), (*ink, 0))
    draw = ImageDraw.Draw(disc)
    draw.ellipse((0, 0, large - 1, large - 1), paper, ink, max(_SUPERSAMPLING, large // 16))
    if tag == AGAINST:
        draw.rectangle((0.27 * large, 0.44 * large, 0.73 * large, 0.56 * large), ink)
    else:
        font = ImageFont.load_default(0.72 * large)
        draw.text((large / 2, large / 2), tag, ink, font, "mm", stroke_width=large // 40)
    return np.asarray(disc.reduce(_SUPERSAMPLING))


def _strength(evidence: float) -> float:
    return float(min(1.0, abs(evidence) / FULL_EVIDENCE) ** 0.7)


def _unit(area: Bools) -> float:
    return line_width(area) * min(1.2, 0.4 + max(area.shape) / 480)


def _touched(inside: Bools, size: tuple[int, int]) -> Bools:
    """The pixels of a picture of this width and height that any of a mask falls on."""
    return np.asarray(Image.fromarray(inside).convert("L").resize(size, Image.Resampling.BOX)) > 0


def _grown(inside: Bools, by: float) -> Bools:
    """A little larger and rounder, so that its outline covers none of it."""
    soft = Image.fromarray(inside).convert("L").filter(ImageFilter.GaussianBlur(by))
    return inside | (np.asarray(soft) > 12)


def _outline(picture: Image.Image, area: Bools, evidence: float, unit: float) -> None:
    line, width = rim(area), unit * (0.5 + 1.9 * _strength(evidence))
    stroke(picture, line, SHADE, width + 1.8 * unit, strength=0.8)
    if evidence < 0:
        line &= _dashes(area.shape)
    stroke(picture, line, WHITE, width)


def _dashes(shape: tuple[int, ...]) -> Bools:
    """A chequerboard, which breaks up a line that runs any way."""
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    step = max(4, max(shape) // 60)
    return np.asarray((rows // step + columns // step) % 2 == 0)


def _tagged_pieces(area: Bools, heart: Point, among_others: bool) -> list[Bools]:
    """The piece that a close-up shows and, where places could be confused, other large ones."""
    first = piece_at(area, heart)
    if not among_others or max(area.shape) < _ROOMY:
        return [first]
    pieces, _ = scipy.ndimage.label(area & ~first)
    sizes = np.bincount(pieces.ravel())[1:]
    return [first, *(pieces == n + 1 for n in np.argsort(-sizes)[:3] if sizes[n] > area.sum() / 10)]


def _tagged(picture: Image.Image, tag: str, area: Bools, covered: Bools) -> Bools:
    """Put a tag beside an area, off what is ``covered`` if there is room. Gives what is now."""
    side = min(round(np.clip(9 + max(area.shape) / 26, 13, 44)), *area.shape)
    step = max(1, side // 4)

    def under_a_tag(some: Bools, reach: float) -> Ints:
        coarse = Image.fromarray(some).convert("L").reduce(step)
        return np.asarray(coarse.filter(ImageFilter.BoxBlur(reach * side / step)), np.int64)

    near = under_a_tag(area, 0.9)
    merit = (near > 0) * 1024 + near - 4 * under_a_tag(covered, 0.4)
    corners = (np.indices(merit.shape).reshape(2, -1).T + 0.5) * step - side / 2
    within = corners.clip(0, np.subtract(area.shape, side))
    best = (merit.ravel() - 64 * np.abs(within - corners).sum(axis=1)).argmax()
    top, left = within[best].astype(int).tolist()
    disc = Image.fromarray(tag_pixels(tag, side))
    picture.paste(disc, (left, top), disc)
    covered = covered.copy()
    covered[top : top + side, left : left + side] = True
    return covered
