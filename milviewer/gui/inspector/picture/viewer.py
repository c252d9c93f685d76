"""The inspected picture, small or large: zoom, pan, and regions to point at."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QEvent, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QWidget

from milviewer.core.phrases import percent
from milviewer.gui.inspector.picture.marking import MarkingTool
from milviewer.gui.inspector.picture.rendering_pixmaps import RenderingPixmaps
from milviewer.gui.inspector.picture.source_image import Rendering
from milviewer.gui.inspector.picture.viewport import Viewport
from milviewer.gui.state.selection import Selection
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import IconButton, described
from milviewer.gui.widgets.navigation import ARROW_KEYS, ZOOM_KEYS, wheel_zoom
from milviewer.gui.widgets.painting import paint_badge

Namer = Callable[[int], str]
"""Says what a region is."""

_PAN_STEP = 40
_STEPS: dict[int, int] = {Qt.Key.Key_PageDown: 1, Qt.Key.Key_PageUp: -1}
_HINT = "Click a region to select it and its cluster. Double-click to see the picture large."


class Viewer(QWidget):
    region_chosen = Signal(object)
    """A region's number, or None."""
    moved = Signal()
    """Another part of the picture is in sight, or the same at another size."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._whole: RenderingPixmaps | None = None
        self._close: RenderingPixmaps | None = None
        self.viewport = Viewport(QSizeF(1, 1), QSizeF(1, 1))
        self.message = ""
        self._opacity = 1.0
        self._name_of: Namer | None = None
        self._hovered: int | None = None
        self._selected: int | None = None
        self._pressed: QPointF | None = None
        self._dragged = False
        self.marking = MarkingTool(session, self)
        self.is_large = False
        self._before_click = Selection()
        self._enlarge = IconButton(
            "arrow-expand", "Large viewer", lambda: session.enlarge_requested.emit(None)
        )
        described(self._enlarge, "Large viewer", "See it large, and make marks on it (Space)")
        self._enlarge.setProperty("role", "tools")
        self._enlarge.setParent(self)
        described(self, "Picture", _HINT)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(120, 110)

    @property
    def whole(self) -> Rendering | None:
        return None if self._whole is None else self._whole.rendering

    @property
    def close_up(self) -> Rendering | None:
        return None if self._close is None else self._close.rendering

    @property
    def caption(self) -> str:
        """The name of the region under the pointer, or else of the selected one."""
        region = self._selected if self._hovered is None else self._hovered
        return "" if region is None or self._name_of is None else self._name_of(region)

    def show_message(self, message: str) -> None:
        self._whole = self._close = self._name_of = self._hovered = None
        self.message = message
        self.marking.let_go()
        self.update()

    def show_whole(self, rendering: Rendering, name_of: Namer | None, same_picture: bool) -> None:
        """Without names, the regions cannot be pointed at."""
        self._whole, self._close, self._hovered, self.message = (
            RenderingPixmaps(rendering),
            None,
            None,
            "",
        )
        self._name_of = name_of
        self.marking.take_up()
        fitted = Viewport(QSizeF(self.size()), QSizeF(*rendering.full_shape[::-1]))
        kept = same_picture and fitted.picture == self.viewport.picture
        self._move(self.viewport if kept else fitted)

    def show_close_up(self, rendering: Rendering) -> None:
        self._close = RenderingPixmaps(rendering)
        self.update()

    def mark(self, region: int | None) -> None:
        self._selected = region
        self.setAccessibleDescription(self.caption)
        self.update()

    def set_large(self, large: bool) -> None:
        """At either size it starts whole, with its overlay and no tool."""
        self.is_large = large
        self._enlarge.setHidden(large)
        self.setToolTip("" if large else _HINT)  # It would cover what the user is studying.
        self.marking.put_away()
        self.set_opacity(1)
        self.zoom(0)

    def set_opacity(self, opacity: float) -> None:
        self._opacity = opacity
        self.update()

    def zoom(self, times: float) -> None:
        """0 fits the picture."""
        self._move(self.viewport.zoomed(times))

    def zoom_to_pixels(self) -> None:
        """One pixel of the file to one of the screen, or the whole if that is larger."""
        self.zoom(1 / (self.viewport.scale * self.devicePixelRatioF()))

    def region_at(self, point: QPointF) -> int | None:
        if self._name_of is None:
            return None
        for rendering in (self.close_up, self.whole):
            if rendering is not None and rendering.regions is not None:
                rect, (rows, columns) = self.viewport.place(rendering.box), rendering.regions.shape
                x, y = (point.x() - rect.x()) / rect.width(), (point.y() - rect.y()) / rect.height()
                if 0 <= x < 1 and 0 <= y < 1:
                    return int(rendering.regions[int(y * rows), int(x * columns)])
        return None

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, frame = self._session.theme.colours, QPainterPath()
        frame.addRoundedRect(QRectF(self.rect()), 8, 8)
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            painter.fillPath(frame, QColor(colours.raised))
            if not self.is_large:  # Clipping to round corners is slow over so many pixels.
                painter.setClipPath(frame)
            for layer in self._layers():
                self._paint_layer(painter, layer)
            painter.setPen(QColor(colours.muted))
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(self.rect().adjusted(12, 12, -12, -12), flags, self.message)
            inner = QRectF(self.rect()).adjusted(3, 3, -3, -3)
            if self._whole is not None:
                self.marking.paint_marks(painter, self.viewport)
                paint_badge(
                    painter,
                    self.marking.prompt or self.caption,
                    inner,
                    Qt.AlignmentFlag.AlignBottom,
                )
            if self._whole is not None and self.viewport.zoom > 1:
                size = percent(self.viewport.scale * self.devicePixelRatioF())
                paint_badge(painter, size, inner, Qt.AlignmentFlag.AlignTop)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._enlarge.adjustSize()
        self._enlarge.move(self.width() - self._enlarge.width() - 4, 4)
        self._move(replace(self.viewport, room=QSizeF(self.size())))

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._move(self.viewport.zoomed(wheel_zoom(event), event.position()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed, self._dragged = event.position(), False
            self._before_click = self._session.selection.current

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed is None:
            self._hover(None if self.marking.kind else self.region_at(event.position()))
            return
        by = event.position() - self._pressed
        if self._dragged or by.manhattanLength() >= QApplication.startDragDistance():
            self._pressed, self._dragged = event.position(), True
            self.setCursor(Qt.CursorShape.ClosedHandCursor)
            self._move(self.viewport.panned(by))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        clicked, self._pressed = self._pressed is not None and not self._dragged, None
        self.marking.restore_cursor()
        if clicked and self.marking.kind:
            self.marking.click(event.position(), self.viewport)
        elif clicked and self._name_of is not None:
            region = self.region_at(event.position())
            self.region_chosen.emit(None if region == self._selected else region)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.marking.kind is not None:
            return
        # Its first click was not meant to select a region.
        was, selection = self._before_click, self._session.selection
        if selection.current.has_picture_of(was):
            selection.select(
                region=was.region, cluster=was.cluster, pattern=was.pattern, prototype=was.prototype
            )
        if self.is_large:
            self._move(self.viewport.zoomed(3 if self.viewport.zoom == 1 else 0, event.position()))
        else:
            self._session.enlarge_requested.emit(None)

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, regions = event.key(), None if self.whole is None else self.whole.regions
        if key in ZOOM_KEYS:
            self.zoom(ZOOM_KEYS[key])
        elif key in ARROW_KEYS and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._move(self.viewport.panned(QPointF(*ARROW_KEYS[key]) * -_PAN_STEP))
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.marking.kind:
            self.marking.click(QRectF(self.rect()).center(), self.viewport)
        elif key in _STEPS and regions is not None and self._name_of is not None:
            region = 0 if self._selected is None else self._selected + _STEPS[key]
            self.region_chosen.emit(region % (int(regions.max()) + 1))
        else:
            super().keyPressEvent(event)

    def _hover(self, region: int | None) -> None:
        if region != self._hovered:
            self._hovered = region
            self.update()

    def _move(self, viewport: Viewport) -> None:
        self.viewport = viewport
        self.update()
        self.moved.emit()

    def _layers(self) -> list[RenderingPixmaps]:
        """Those that show: a close-up may cover all of the whole that is in sight."""
        place, sight = self.viewport.place, self.viewport.in_sight
        covered = self._close and place(self._close.rendering.box).contains(place(sight))
        return list(filter(None, (None if covered else self._whole, self._close)))

    def _paint_layer(self, painter: QPainter, layer: RenderingPixmaps) -> None:
        place, ratio = self.viewport.place(layer.rendering.box), self.devicePixelRatioF()
        # Between the screen's pixels it would be blurred.
        place.moveTopLeft(QPointF((place.topLeft() * ratio).toPoint()) / ratio)
        if layer.drawn is None or self._opacity < 1:
            painter.drawPixmap(place, layer.photo, layer.photo.rect())
        if not self._opacity:
            return
        if layer.drawn is not None:
            painter.setOpacity(self._opacity)
            painter.drawPixmap(place, layer.drawn, layer.drawn.rect())
        painter.setOpacity(1)
        selected = None if self._name_of is None else self._selected
        patches = layer.patch(self._hovered, outlined=False), layer.patch(selected, outlined=True)
        for pixmap, box in filter(None, patches):
            painter.drawPixmap(self.viewport.place(box), pixmap, pixmap.rect())
