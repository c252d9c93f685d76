"""One picture file, from which the viewer's renderings are drawn. It uses no Qt, and is slow."""

import math
import threading
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from milviewer.core.arrays import Ints, Pixels
from milviewer.core.progress import Progress
from milviewer.data.images.image_files import ImageFiles
from milviewer.data.images.loading import Reading, read_reduced
from milviewer.gui.background.renderers import MapPaint, Paint
from milviewer.vision.drawing.outlines import fit_outlines
from milviewer.workflow.inference.previews import at_side, common_outlines

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of the whole picture."""

_LARGEST_CLOSE_UP = 2800
"""Handing a larger one to Qt would stall the window."""


@dataclass(frozen=True, eq=False)
class Rendering:
    """The whole picture or a part of it, with and without its overlay."""

    box: Box
    full_shape: tuple[int, int]
    photo: Pixels
    drawn: Pixels | None
    regions: Ints | None
    """The map at the size of ``photo``."""


class SourceImage:
    """Decodes a file once for the whole view, and finer only when the user zooms in."""

    def __init__(self, files: ImageFiles, reading: Reading, side: int) -> None:
        self._files, self._reading, self._side = files, reading, side
        self._lock = threading.Lock()
        self._whole: tuple[Pixels, tuple[int, int]] | None = None
        self._fitted: tuple[Ints, Ints] | None = None
        self._finest: Pixels | None = None

    def whole(self, regions: Ints | None, paint: Paint | None, progress: Progress) -> Rendering:
        photo, shape = self._photo()
        progress.check()
        fitted = None if regions is None else self._fit(regions, photo)
        return _rendering((0, 0, 1, 1), shape, photo, fitted, paint)

    def close_up(
        self, whole: Rendering, box: Box, times: float, paint: Paint | None, progress: Progress
    ) -> Rendering:
        """At least ``box``, with ``times`` as many pixels along a side as ``whole`` has there."""
        # Cut along the whole rendering's pixels, so that its map and the new photo line up.
        size = np.array(whole.photo.shape[1::-1])
        first = np.maximum(np.floor(box[:2] * size) - 2, 0).astype(int)
        last = np.minimum(np.ceil(box[2:] * size) + 2, size).astype(int)
        times = min(times, _LARGEST_CLOSE_UP / (last - first).max())
        source = self._source(times * size.min(), min(whole.full_shape))
        progress.check()
        corners, finer = np.array([first, last]) / size, np.array(source.shape[1::-1])
        if (finer > size).all():  # And along the file's pixels, which at 100 % then stay sharp.
            corners = np.round(corners * finer) / finer
        left, top, right, bottom = corners.ravel().tolist()
        sides = np.round((corners[1] - corners[0]) * finer * (times * size[0] / finer[0]))
        width, height = np.maximum(sides, last - first).astype(int).tolist()
        photo = _resampled(source, (left, top, right, bottom), width, height)
        fitted = whole.regions
        if fitted is not None:
            fitted = fit_outlines(fitted[first[1] : last[1], first[0] : last[0]], photo)
        return _rendering((left, top, right, bottom), whole.full_shape, photo, fitted, paint)

    def _photo(self) -> tuple[Pixels, tuple[int, int]]:
        with self._lock:
            if self._whole is None:
                reduced = read_reduced(self._files, self._side, self._reading)
                self._whole = at_side(reduced.pixels, self._side), reduced.full_shape
            return self._whole

    def _fit(self, regions: Ints, photo: Pixels) -> Ints:
        with self._lock:
            if self._fitted is None or not np.array_equal(self._fitted[0], regions):
                self._fitted = regions, common_outlines(regions, photo)
            return self._fitted[1]

    def _source(self, wanted: float, most: int) -> Pixels:
        """The picture with about ``wanted`` pixels or more on its shorter side, if it has them."""
        side = min(most, math.ceil(wanted))
        if self._finest is None or min(self._finest.shape[:2]) < side:
            self._finest = None
            # Twice what is needed now spares a decoding at the next turn of the wheel.
            self._finest = read_reduced(self._files, 2 * side, self._reading).pixels
        step = max(1, min(self._finest.shape[:2]) // (3 * side))
        return self._finest[step // 2 :: step, step // 2 :: step]


def _rendering(
    box: Box, shape: tuple[int, int], photo: Pixels, regions: Ints | None, paint: Paint | None
) -> Rendering:
    paint = replace(paint, box=box) if isinstance(paint, MapPaint) else paint
    drawn = None if paint is None or regions is None else paint(photo, regions, 1.0)
    return Rendering(box, shape, photo, drawn, regions)


def _resampled(source: Pixels, box: Box, width: int, height: int) -> Pixels:
    """Only the part is handed to Pillow, which would otherwise copy the whole picture."""
    edges = np.multiply(box, source.shape[1::-1] * 2).round(6)
    x, y = np.floor(edges[:2]).astype(int).tolist()
    part = np.ascontiguousarray(source[y : math.ceil(edges[3]), x : math.ceil(edges[2])])
    left, top, right, bottom = (edges - (x, y, x, y)).tolist()
    picture = Image.fromarray(part)
    return np.asarray(
        picture.resize((width, height), Image.Resampling.BICUBIC, (left, top, right, bottom))
    )
