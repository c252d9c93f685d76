"""Where a zoomed and panned picture lies in its widget."""

from dataclasses import dataclass, replace

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt

from milviewer.gui.inspector.picture.source_image import Box

_LEAST_TOP_ZOOM = 8.0
_MOST_POINTS_A_PIXEL = 4.0


@dataclass(frozen=True)
class Viewport:
    room: QSizeF
    picture: QSizeF
    """At full size."""
    zoom: float = 1.0
    """1 fits the picture into the room."""
    centre: tuple[float, float] = (0.5, 0.5)
    """What is in the middle of the room, as shares of the picture's width and height."""

    @property
    def rect(self) -> QRectF:
        """The whole picture, which leaves no gap at an edge that it could cover."""
        size = self.picture.scaled(self.room, Qt.AspectRatioMode.KeepAspectRatio) * self.zoom
        left = _start(self.room.width(), size.width(), self.centre[0])
        return QRectF(
            QPointF(left, _start(self.room.height(), size.height(), self.centre[1])), size
        )

    @property
    def scale(self) -> float:
        """Points on the screen for each pixel of the picture."""
        return self.rect.width() / self.picture.width()

    @property
    def in_sight(self) -> Box:
        seen = self.rect.intersected(QRectF(QPointF(), self.room))
        return (*self.share_at(seen.topLeft()), *self.share_at(seen.bottomRight()))

    def share_at(self, point: QPointF) -> tuple[float, float]:
        rect = self.rect
        return (point.x() - rect.x()) / rect.width(), (point.y() - rect.y()) / rect.height()

    def place(self, box: Box) -> QRectF:
        rect, (left, top, right, bottom) = self.rect, box
        corner = rect.topLeft() + QPointF(left * rect.width(), top * rect.height())
        return QRectF(corner, QSizeF((right - left) * rect.width(), (bottom - top) * rect.height()))

    def panned(self, by: QPointF) -> "Viewport":
        return replace(self, centre=self.share_at(self._middle - by))

    def zoomed(self, times: float, about: QPointF | None = None) -> "Viewport":
        """What is under ``about`` stays there."""
        most = max(_LEAST_TOP_ZOOM, _MOST_POINTS_A_PIXEL * self.zoom / self.scale)
        zoom = min(most, max(1.0, self.zoom * times))
        about = self._middle if about is None else about
        centre = self.share_at(about + (self._middle - about) * (self.zoom / zoom))
        return replace(self, zoom=zoom, centre=centre)

    @property
    def _middle(self) -> QPointF:
        return QRectF(QPointF(), self.room).center()


def _start(room: float, length: float, centre: float) -> float:
    if length <= room:
        return (room - length) / 2
    return min(0.0, max(room - length, room / 2 - centre * length))
