"""The map of regions under the pointer and the keyboard."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainterPath, QPolygonF, QWheelEvent
from PySide6.QtWidgets import QApplication

from milviewer.gui.background.renderers import crop
from milviewer.gui.pages.clusters.cluster_data import ClusterData
from milviewer.gui.pages.clusters.map_plot import MapPlot
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.card import Card
from milviewer.gui.widgets.gallery import Tile
from milviewer.gui.widgets.navigation import ARROW_KEYS, ZOOM_KEYS

_REACH_PIXELS = 6


class RegionMapView(MapPlot):
    """Dragging draws a lasso; with Shift or the middle button it pans. The wheel zooms."""

    row_chosen = Signal(int)
    cluster_chosen = Signal(int)
    family_chosen = Signal(int)
    lassoed = Signal(object)
    """The corners of a polygon on the map, (corners, 2)."""

    def __init__(self, session: Session) -> None:
        self._trail: list[QPointF] = []
        super().__init__(session)
        self.current = 0
        """The cluster that the arrow keys start from."""
        self.card = Card(session, self)
        self._panning = False
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setAccessibleDescription("Arrow keys move among clusters; plus, minus and 0 zoom.")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        middle = event.button() == Qt.MouseButton.MiddleButton
        if middle or event.button() == Qt.MouseButton.LeftButton:
            self._trail = [event.position()]
            self._panning = middle or bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self.card.hide()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._trail:
            self._hover(event.position())
        elif self._panning:
            self.view.translateBy(self.to_data(self._trail[0]) - self.to_data(event.position()))
            self._trail = [event.position()]
        else:
            self._trail.append(event.position())
            path = QPainterPath()
            path.addPolygon(QPolygonF([*map(self.view.mapSceneToView, self._trail)]))
            self.loop.setPath(path)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        trail, self._trail = self._trail, []
        self.loop.setPath(QPainterPath())
        if not trail or self._panning or self.data is None:
            return
        extent = QPolygonF(trail).boundingRect().size()
        if max(extent.toTuple()) >= QApplication.startDragDistance():
            self.lassoed.emit(np.array([self.to_data(pixel) for pixel in trail]))
        elif (family := self.family_at(trail[0])) is not None:
            self.family_chosen.emit(family)
        elif (row := self._row_at(self.data, trail[0])) is not None:
            self.row_chosen.emit(row)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.card.hide()
        super().wheelEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self.card.hide()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if self.data is None or key not in (*ZOOM_KEYS, *ARROW_KEYS):
            event.ignore()
            return
        centres = self.data.map.centres
        if key in ZOOM_KEYS:
            self.zoom(ZOOM_KEYS[key], centres[self.current])
            return
        steps = centres - centres[self.current]
        across, down = ARROW_KEYS[key]
        ahead = steps @ (across, -down)
        if len(open_ := np.flatnonzero((ahead > 0) & (self.data.study.clusters.sizes > 0))):
            cluster = int(open_[((steps[open_] ** 2).sum(axis=1) / ahead[open_]).argmin()])
            if not self.view.viewRect().contains(QPointF(*centres[cluster])):
                self.view.translateBy(QPointF(*centres[cluster]) - self.view.viewRect().center())
            self.cluster_chosen.emit(cluster)

    def _row_at(self, data: ClusterData, pixel: QPointF) -> int | None:
        place = self.to_data(pixel)
        if (row := self.crops.row_at(place)) is not None:
            return row
        return data.map.row_at(place, _REACH_PIXELS * self.view.viewPixelSize()[0])

    def _hover(self, pixel: QPointF) -> None:
        if (data := self.data) is None or (row := self._row_at(data, pixel)) is None:
            self.card.hide()
            return
        label, picture = data.class_of(row), crop(data.study, row, self.card.picture_side)
        title = data.clusters.title(int(data.study.clusters.labels[row]))
        tile = Tile(picture, title, label, label or "no class")
        self.card.show_beside(tile, pixel.toPoint())
