"""The crops that lie on the map."""

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from milviewer.core.arrays import Floats
from milviewer.gui.background.renderers import crop
from milviewer.gui.pages.clusters.layers import CROP_PIXELS, Layer
from milviewer.gui.state.session import Session

_FRAME = 3.5
_FADED = 0.3


class MapCrops(pg.GraphicsObject):  # type: ignore[misc]
    """They scale with the map until the next layer comes, and so never overlap while it zooms."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.layer: Layer | None = None
        self.density = 1.0
        """Device pixels to a logical one."""

    def show_layer(self, layer: Layer | None) -> None:
        self.prepareGeometryChange()
        self.layer = layer
        self.update()

    def row_at(self, place: Floats) -> int | None:
        if (layer := self.layer) is None:
            return None
        under = (abs(layer.crops.places - place) <= layer.crops.side / 2).all(axis=1)
        return int(layer.crops.rows[under][0]) if under.any() else None

    def boundingRect(self) -> QRectF:
        if self.layer is None:
            return QRectF()
        reach = self.layer.crops.side
        return QRectF(QPointF(*self.layer.box[0] - reach), QPointF(*self.layer.box[1] + reach))

    def paint(self, painter: QPainter, *_: object) -> None:
        if (layer := self.layer) is None:
            return
        data, crops, to_pixels = layer.data, layer.crops, painter.transform()
        side, styles = round(CROP_PIXELS * self.density), layer.style.of(data, crops.rows)
        # The map's y axis points up, which would turn the crops over.
        painter.resetTransform()
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.setPen(Qt.PenStyle.NoPen)
        for row, place, style in zip(crops.rows.tolist(), crops.places, styles, strict=True):
            pixmap = self._session.pixmaps.get(crop(data.study, row, side))
            if pixmap is None or pixmap.isNull():
                continue
            left, top = place - crops.side / 2
            box = to_pixels.mapRect(QRectF(left, top, crops.side, crops.side))
            painter.setOpacity(1)
            painter.setBrush(QColor(*layer.style.colours[style].tolist()))
            painter.drawRoundedRect(box, 5, 5)
            painter.setOpacity(_FADED if data.profiles.ignored_rows[row] else 1)
            inner = box.adjusted(_FRAME, _FRAME, -_FRAME, -_FRAME)
            painter.drawPixmap(inner, pixmap, QRectF(pixmap.rect()))
