"""The replay's plot under the pointer and the keyboard, which give the run another start."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent

from milviewer.core.arrays import Floats
from milviewer.gui.pages.prototypes.playback import Playback
from milviewer.gui.pages.prototypes.replay_plot import START_RADIUS, ReplayPlot
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.card import Card
from milviewer.gui.widgets.controls import described
from milviewer.gui.widgets.gallery import Tile
from milviewer.gui.widgets.navigation import ARROW_KEYS, ZOOM_KEYS
from milviewer.gui.widgets.plots.plane import bounds_of

_HINT = """Drag the start, or click a dot to start there. The model does not change.
Scroll to zoom, and drag the background to pan.
Left, Right: go from dot to dot. Enter: start there. Shift and an arrow: move the start.
Space: play or pause. Plus, minus, 0: zoom. Escape: back to the model's start."""
_MOST_SIBLINGS = 30
_NUDGE = 16
_SLOP = 4


class ReplayView(ReplayPlot):
    start_moved = Signal(object, bool)
    """A place in the plane, and whether the start has been let go there."""
    point_picked = Signal(int)
    reset_requested = Signal()
    play_requested = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        described(self, "Replay", _HINT)
        self.setMinimumSize(220, 120)
        self.card = Card(session, self)
        self._forget()

    def _forget(self) -> None:
        self._pointed: int | None = None
        self._pressed: QPointF | None = None
        self._grip: QPointF | None = None
        """From the pointer to the start, while the start is held."""
        self._moved = False
        self._held: Floats | None = None
        """Where the start has been moved to, until its run has been worked out."""
        self.card.hide()

    def show_moment(self, playback: Playback | None, time: float) -> None:
        old = self.playback
        if playback is None or old is None or playback.replay.problem is not old.replay.problem:
            self._forget()
        elif playback.replay is not old.replay and self._grip is None:
            self._held = None
        super().show_moment(playback, time)

    def toggle_close_up(self) -> None:
        """Zoom to the prototype's path, or out to every point again."""
        if self.playback is None or self.magnification > 1:
            self.show_whole()
        else:
            path = bounds_of(self.playback.replay.path, 0.4)
            self.view.setRange(path, padding=0)
            wanted = float(np.clip(self.magnification, 1.5, 40))
            self.zoom(wanted / self.magnification, np.array(path.center().toTuple()))

    def start(self, playback: Playback) -> Floats:
        return super().start(playback) if self._held is None else self._held

    def draw_layers(self, playback: Playback) -> None:
        super().draw_layers(playback)
        replay, colours = playback.replay, self.look.colours
        if self._held is not None:
            # The whole path, so that the user sees where a start leads before letting go.
            path = np.vstack([self._held, replay.path[2::2]])
            self.line("preview", path, colours.text, 1.5, dashed=True)
            self.dots("preview's end", path[-1:], 8, None, colours.text)
        elif self._pointed is not None:
            bag, here = int(replay.owners[self._pointed]), replay.points[self._pointed]
            siblings = replay.points[slice(*replay.problem.offsets[bag : bag + 2])][:_MOST_SIBLINGS]
            self.segments("bag", here, siblings, colours.muted, 1, dashed=True)
            size = self.dot_size(playback) + 6
            self.dots("siblings", siblings, size, None, colours.muted)
            self.dots("pointed", here[None], size, None, colours.text)
            # A table's instance has no picture that would be worth hiding its neighbours for.
            if not playback.study.kind.has_pictures:
                self.tag(f"bag {playback.bag_name(bag)}", here, here, colours.text)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.playback is not None and event.button() == Qt.MouseButton.LeftButton:
            self._pressed, self._moved = event.position(), False
            self._grip = self._grip_at(self.playback, event.position())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.playback is None:
            return
        pixel = event.position()
        if self._pressed is None:
            self._hover(self.playback, pixel)
        elif self._moved or (pixel - self._pressed).manhattanLength() > _SLOP:
            self._moved = True
            if self._grip is not None:
                self._move_start(pixel + self._grip, released=False)
            elif self.magnification > 1:
                self.view.translateBy(self.to_data(self._pressed) - self.to_data(pixel))
                self._pressed = pixel

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        left = event.button() == Qt.MouseButton.LeftButton
        if not (self.playback and left) or self._pressed is None:
            return
        pixel, grip, self._grip, self._pressed = event.position(), self._grip, None, None
        if self._moved and grip is not None:
            self._move_start(pixel + grip, released=True)
        elif not self._moved and (point := self._point_at(self.playback, pixel)) is not None:
            self.point_picked.emit(point)

    def leaveEvent(self, event: QEvent) -> None:
        self._point_to(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if (playback := self.playback) is None:
            event.ignore()
        elif key in ARROW_KEYS and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            nudge = QPointF(*ARROW_KEYS[key]) * _NUDGE
            self._move_start(self.to_pixel(self.start(playback)) + nudge, released=True)
        elif key in ARROW_KEYS:
            order = np.argsort(playback.replay.points[:, 0], kind="stable")
            by = sum(ARROW_KEYS[key])
            at = min(by, 0) if self._pointed is None else np.argmax(order == self._pointed) + by
            self._point_to(int(order[at % len(order)]))
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self._pointed is not None:
            self.point_picked.emit(self._pointed)
        elif key in ZOOM_KEYS:
            self.zoom(ZOOM_KEYS[key], playback.replay.moment(self.time).place)
        elif key == Qt.Key.Key_Space:
            self.play_requested.emit()
        elif key == Qt.Key.Key_Escape:
            self._forget()
            self.reset_requested.emit()
        else:
            event.ignore()

    def _grip_at(self, playback: Playback, pixel: QPointF) -> QPointF | None:
        grip = self.to_pixel(self.start(playback)) - pixel
        return grip if np.hypot(grip.x(), grip.y()) <= START_RADIUS + _SLOP else None

    def _point_at(self, playback: Playback, pixel: QPointF) -> int | None:
        gaps = np.linalg.norm(playback.replay.points - self.to_data(pixel), axis=1)
        reach = (self.dot_size(playback) / 2 + _SLOP) * self.view.viewPixelSize()[0]
        return int(gaps.argmin()) if gaps.min() <= reach else None

    def _hover(self, playback: Playback, pixel: QPointF) -> None:
        on_start = self._grip_at(playback, pixel) is not None
        point = None if on_start else self._point_at(playback, pixel)
        shape = Qt.CursorShape.ArrowCursor if point is None else Qt.CursorShape.PointingHandCursor
        self.setCursor(Qt.CursorShape.OpenHandCursor if on_start else shape)
        if point != self._pointed:
            self._point_to(point)

    def _point_to(self, point: int | None) -> None:
        self._pointed = point
        self.card.hide()
        self.draw_frame()
        if (playback := self.playback) and point is not None:
            name = playback.bag_name(playback.replay.owners[point])
            self.setAccessibleDescription(name)
            if playback.study.kind.has_pictures:
                picture = playback.crop(point, self.card.picture_side)
                tile = Tile(picture, name, playback.label, playback.label)
                self.card.show_beside(tile, self.to_pixel(playback.replay.points[point]).toPoint())

    def _move_start(self, pixel: QPointF, released: bool) -> None:
        self._held = np.clip(self.to_data(pixel), *np.transpose(self.view.viewRange()))
        self.start_moved.emit(self._held, released)
        self.draw_frame()
