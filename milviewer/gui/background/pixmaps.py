"""Pictures drawn in the background when they are first looked at, and kept for a while."""

from collections import OrderedDict
from collections.abc import Hashable
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage, QPixmap

from milviewer.core.arrays import Pixels
from milviewer.core.errors import UnreadableImage
from milviewer.core.progress import Progress
from milviewer.gui.background.jobs import Jobs
from milviewer.gui.background.renderers import Picture

_KEPT_BYTES = 200e6
_BACKLOG = 400
"""Older requests than this have scrolled out of sight, and are dropped."""


def as_pixmap(pixels: Pixels) -> QPixmap:
    rows, columns = pixels.shape[:2]
    data = np.ascontiguousarray(pixels)
    image = QImage(data.data, columns, rows, 3 * columns, QImage.Format.Format_RGB888)
    return QPixmap.fromImage(image.convertToFormat(QImage.Format.Format_RGB32))


class Pixmaps(QObject):
    arrived = Signal()
    """A picture has come: whoever was given None should paint again."""

    def __init__(self, jobs: Jobs, threads: int, parent: QObject) -> None:
        super().__init__(parent)
        self._jobs, self._threads = jobs, min(threads, 4)
        self._kept: OrderedDict[Hashable, QPixmap] = OrderedDict()
        self._bytes = 0
        self._wanted: OrderedDict[Hashable, Picture] = OrderedDict()
        self._drawing: set[Hashable] = set()

    def get(self, picture: Picture) -> QPixmap | None:
        """Call while painting. None while it is on its way; a null pixmap if it cannot be read."""
        if picture.key in self._kept:
            self._kept.move_to_end(picture.key)
            return self._kept[picture.key]
        if picture.key not in self._drawing:
            self._wanted[picture.key] = picture
            self._wanted.move_to_end(picture.key)
            if len(self._wanted) > _BACKLOG:
                self._wanted.popitem(last=False)
            self._draw_next()
        return None

    def peek(self, picture: Picture) -> QPixmap | None:
        """The picture if it is at hand, without asking for it."""
        return self._kept.get(picture.key)

    def clear(self) -> None:
        self._kept.clear()
        self._wanted.clear()
        self._bytes = 0

    def _draw_next(self) -> None:
        while self._wanted and len(self._drawing) < self._threads:
            key, picture = self._wanted.popitem()
            self._drawing.add(key)
            self._jobs.start(
                partial(_drawn, picture),
                partial(self._keep, key),
                ended=partial(self._ended, key),
                failed=partial(self._failed, key),
            )

    def _keep(self, key: Hashable, pixels: Pixels | None) -> None:
        pixmap = self._kept[key] = QPixmap() if pixels is None else as_pixmap(pixels)
        self._bytes += 4 * pixmap.width() * pixmap.height()
        while self._bytes > _KEPT_BYTES:
            _, oldest = self._kept.popitem(last=False)
            self._bytes -= 4 * oldest.width() * oldest.height()
        self.arrived.emit()

    def _failed(self, key: Hashable, error: Exception) -> None:
        self._keep(key, None)
        self._jobs.failed.emit(error)

    def _ended(self, key: Hashable) -> None:
        self._drawing.discard(key)
        self._draw_next()


def _drawn(picture: Picture, progress: Progress) -> Pixels | None:
    try:
        return picture.draw()
    except UnreadableImage:
        return None
