"""A rendering as pixmaps, with the outline or the wash of one of its regions."""

import numpy as np
from PySide6.QtGui import QImage, QPixmap, qRgba

from milviewer.core.arrays import Bools
from milviewer.gui.background.pixmaps import as_pixmap
from milviewer.gui.inspector.picture.source_image import Box, Rendering
from milviewer.vision.drawing.outlines import borders

# Clear, the hovered region's wash, and the selected region's shadow and line.
_MARK_COLOURS = [0, qRgba(255, 255, 255, 70), qRgba(0, 0, 0, 170), qRgba(255, 255, 255, 255)]
_Patch = tuple[QPixmap, Box]


class RenderingPixmaps:
    def __init__(self, rendering: Rendering) -> None:
        self.rendering, self.photo = rendering, as_pixmap(rendering.photo)
        self.drawn = None if rendering.drawn is None else as_pixmap(rendering.drawn)
        self._patches: dict[bool, tuple[int, _Patch | None]] = {}

    def patch(self, region: int | None, outlined: bool) -> _Patch | None:
        """A region's outline, or else its wash, and where that lies."""
        if region is None or self.rendering.regions is None:
            return None
        if outlined not in self._patches or self._patches[outlined][0] != region:
            inside = self.rendering.regions == region
            self._patches[outlined] = region, _patch(inside, self.rendering.box, outlined)
        return self._patches[outlined][1]


def _patch(inside: Bools, box: Box, outlined: bool) -> _Patch | None:
    """Only the region's own part: a whole large picture would be slow at each hover."""
    rows, columns = (np.flatnonzero(inside.any(axis=axis)) for axis in (1, 0))
    if not len(rows):
        return None
    size = np.array(inside.shape[::-1])
    first = np.maximum([columns[0] - 2, rows[0] - 2], 0)
    last = np.minimum([columns[-1] + 3, rows[-1] + 3], size)
    part = inside[first[1] : last[1], first[0] : last[0]]
    marks = part.astype(np.uint8, order="C")
    if outlined:
        line = borders(part)
        marks[:] = 2 * borders(line)
        marks[line] = 3
    height, width = marks.shape
    image = QImage(marks.data, width, height, width, QImage.Format.Format_Indexed8)
    image.setColorTable(_MARK_COLOURS)
    corners = box[:2] + np.array([first, last]) / size * np.subtract(box[2:], box[:2])
    left, top, right, bottom = corners.ravel().tolist()
    return QPixmap.fromImage(image), (left, top, right, bottom)
