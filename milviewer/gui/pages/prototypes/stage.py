"""The plane in which a replay runs, and where the user gives it another start."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPixmap,
    QWheelEvent,
)

from milviewer.core.arrays import Floats
from milviewer.gui.pages.prototypes.marks import draw_line, draw_ring, pen
from milviewer.gui.pages.prototypes.pointing import paint_pointed
from milviewer.gui.pages.prototypes.reel import Reel
from milviewer.gui.pages.prototypes.scene import (
    START_RADIUS,
    View,
    dot_size,
    paint_backdrop,
    paint_moment,
    paint_start,
    whole_view,
)
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import described
from milviewer.gui.widgets.plots.canvas import Canvas
from milviewer.gui.widgets.plots.plot_files import Drawing
from milviewer.gui.widgets.steering import ARROW_KEYS, ZOOM_KEYS, wheel_zoom

_HINT = """Drag the start, or click a dot to start there. The model does not change.
Scroll to zoom, and drag the background to pan.
Left, Right: go from dot to dot. Enter: start there. Shift and an arrow: move the start.
Space: play or pause. Plus, minus, 0: zoom. Escape: back to the model's start."""
_MOST_ZOOM = 40
_NUDGE = 16
_SLOP = 4


class Stage(Canvas):
    start_moved = Signal(object, bool)
    """A place in the plane, and whether the start has been let go there."""
    point_picked = Signal(int)
    reset_requested = Signal()
    play_requested = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Replay")
        self.reel: Reel | None = None
        self.time = 0.0
        described(self, "Replay", _HINT)
        self.setMinimumSize(220, 120)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._backdrop: tuple[object, QPixmap] = (None, QPixmap())
        self._forget()
        session.pixmaps.arrived.connect(self._show_card)

    def _forget(self) -> None:
        self._zoom, self._pan = 1.0, np.zeros(2)
        self._whole: View | None = None
        self._pointed: int | None = None
        self._pressed: Floats | None = None
        self._grip: Floats | None = None
        """From the pointer to the start, while the start is held."""
        self._moved = False
        self._held: Floats | None = None
        """Where the start has been moved to, until its run has been worked out."""

    def show_moment(self, reel: Reel | None, time: float) -> None:
        old = self.reel
        if reel is None or old is None or reel.replay.problem is not old.replay.problem:
            self._forget()
            self._backdrop = (None, QPixmap())
        elif reel.replay is not old.replay and self._grip is None:
            self._held = None
        self.reel, self.time = reel, time
        self.update()

    @property
    def view(self) -> View:
        assert self.reel is not None
        if self._whole is None or self._whole.box != QRectF(self.rect()):
            self._whole = whole_view(self.reel, QRectF(self.rect()))
        whole = self._whole
        return replace(whole, centre=whole.centre + self._pan, scale=whole.scale * self._zoom)

    def toggle_close_up(self) -> None:
        """Fill the stage with the prototype's path, or show every point again."""
        if self.reel is None:
            return
        view, path = self.view, self.reel.replay.path
        if self._zoom > 1:
            self._zoom, self._pan = 1.0, np.zeros(2)
        else:
            close = View.around(path, view.box, self.height() / 6)
            self._zoom = float(np.clip(0.7 * close.scale / view.scale, 1.5, _MOST_ZOOM))
            self._pan = close.centre - view.centre
        self.update()

    def drawing(self) -> Drawing:
        if self.reel is None:
            return Drawing(self.size())
        return Drawing(self.size(), partial(_paint_whole, self.reel, self.view, self.time))

    def paint_on_screen(self, painter: QPainter) -> None:
        if (reel := self.reel) is None:
            return
        view = self.view
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.drawPixmap(0, 0, self._backdrop_for(reel, view))
        painter.setClipRect(self.rect().adjusted(2, 2, -2, -2))
        paint_moment(painter, reel, view, self.time)
        if self._held is not None:
            # The whole path, so that the user sees where a start leads before letting go.
            path = view.pixels(np.vstack([self._held, reel.replay.path[2::2]]))
            draw_line(painter, path, pen(reel.colours.text, 1.5, dashed=True))
            draw_ring(painter, path[-1], 4, pen(reel.colours.text, 2))
            paint_start(painter, reel, path)
        elif self._pointed is not None:
            paint_pointed(painter, self.session, reel, view, self._pointed)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.reel is not None and event.button() == Qt.MouseButton.LeftButton:
            self._pressed, self._moved = _pixel(event), False
            self._grip = self._grip_at(self._pressed)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.reel is None:
            return
        pixel = _pixel(event)
        if self._pressed is None:
            self._hover(pixel)
        elif self._moved or np.abs(pixel - self._pressed).max() > _SLOP:
            self._moved = True
            if self._grip is not None:
                self._move_start(pixel + self._grip, released=False)
            elif self._zoom > 1:
                self._pan = self._pan + self.view.place(self._pressed) - self.view.place(pixel)
                self._pressed = pixel
                self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._pressed is None or event.button() != Qt.MouseButton.LeftButton:
            return
        grip, self._grip, self._pressed = self._grip, None, None
        if self._moved and grip is not None:
            self._move_start(_pixel(event) + grip, released=True)
        elif not self._moved and (point := self._point_at(_pixel(event))) is not None:
            self.point_picked.emit(point)

    def leaveEvent(self, event: QEvent) -> None:
        self._pointed = None
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.reel is not None:
            self._zoom_at(_pixel(event), wheel_zoom(event))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if self.reel is None:
            event.ignore()
        elif key in ARROW_KEYS and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._move_start(self._start + _NUDGE * np.array(ARROW_KEYS[key]), released=True)
        elif key in ARROW_KEYS:
            self._point_at_next(self.reel, sum(ARROW_KEYS[key]))
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self._pointed is not None:
            self.point_picked.emit(self._pointed)
        elif key in ZOOM_KEYS:
            self._zoom_at(
                self.view.pixels(self.reel.replay.moment(self.time).place), ZOOM_KEYS[key]
            )
        elif key == Qt.Key.Key_Space:
            self.play_requested.emit()
        elif key == Qt.Key.Key_Escape:
            self._pointed = self._held = self._grip = self._pressed = None
            self.reset_requested.emit()
        else:
            event.ignore()

    @property
    def _start(self) -> Floats:
        assert self.reel is not None
        return self.view.pixels(self.reel.replay.path[0] if self._held is None else self._held)

    def _grip_at(self, pixel: Floats) -> Floats | None:
        grip = self._start - pixel
        return grip if np.linalg.norm(grip) <= START_RADIUS + _SLOP else None

    def _point_at(self, pixel: Floats) -> int | None:
        assert self.reel is not None
        gaps = np.linalg.norm(self.view.pixels(self.reel.replay.points) - pixel, axis=1)
        return int(gaps.argmin()) if gaps.min() <= dot_size(self.reel, self.view) / 2 + 4 else None

    def _point_at_next(self, reel: Reel, by: int) -> None:
        """Go through the points from left to right."""
        order = np.argsort(reel.replay.points[:, 0], kind="stable")
        at = min(by, 0) if self._pointed is None else int(np.argmax(order == self._pointed)) + by
        self._pointed = int(order[at % len(order)])
        self.setAccessibleDescription(reel.bag_name(reel.replay.owners[self._pointed]))
        self.update()

    def _hover(self, pixel: Floats) -> None:
        on_start = self._grip_at(pixel) is not None
        point = None if on_start else self._point_at(pixel)
        shape = Qt.CursorShape.ArrowCursor if point is None else Qt.CursorShape.PointingHandCursor
        self.setCursor(Qt.CursorShape.OpenHandCursor if on_start else shape)
        if point != self._pointed:
            self._pointed = point
            self.update()

    def _move_start(self, pixel: Floats, released: bool) -> None:
        inside = np.clip(pixel, _SLOP, np.array([self.width(), self.height()]) - _SLOP)
        self._held = self.view.place(inside)
        self.start_moved.emit(self._held, released)
        self.update()

    def _zoom_at(self, pixel: Floats, factor: float) -> None:
        anchor = self.view.place(pixel)
        self._zoom = float(np.clip(self._zoom * factor, 1, _MOST_ZOOM))
        self._pan = (self._pan + anchor - self.view.place(pixel)) * (self._zoom > 1)
        self.update()

    def _backdrop_for(self, reel: Reel, view: View) -> QPixmap:
        ratio = self.devicePixelRatioF()
        key = (view.box, view.scale, *view.centre, reel.colours, reel.font, ratio)
        if self._backdrop[0] != key:
            pixmap = QPixmap(self.size() * ratio)
            pixmap.setDevicePixelRatio(ratio)
            pixmap.fill(QColor(reel.colours.surface))
            with QPainter(pixmap) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                paint_backdrop(painter, reel, view)
            self._backdrop = (key, pixmap)
        return self._backdrop[1]

    def _show_card(self) -> None:
        if self._pointed is not None:
            self.update()


def _paint_whole(reel: Reel, view: View, time: float, painter: QPainter) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    paint_backdrop(painter, reel, view)
    paint_moment(painter, reel, view, time)


def _pixel(event: QMouseEvent | QWheelEvent) -> Floats:
    return np.array([event.position().x(), event.position().y()])
