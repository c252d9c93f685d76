"""The crop that follows the pointer over a plot."""

from PySide6.QtCore import QPoint, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from milviewer.gui.state.session import Session
from milviewer.gui.widgets.captions import paint_caption
from milviewer.gui.widgets.gallery import Tile
from milviewer.gui.widgets.painting import paint_bullet, paint_picture

_SIDE, _PAD, _OFFSET = 112, 6, 14


class Card(QWidget):
    def __init__(self, session: Session, plot: QWidget) -> None:
        super().__init__(plot)
        self._session, self._plot, self.tile = session, plot, Tile(None)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.resize(_SIDE + 2 * _PAD, _SIDE + 2 * _PAD + 2 * self.fontMetrics().height() + 2)
        self.hide()
        session.pixmaps.arrived.connect(self.update)

    @property
    def picture_side(self) -> int:
        return round(_SIDE * self.devicePixelRatioF())

    def show_beside(self, tile: Tile, pointer: QPoint) -> None:
        left, top = pointer.x() + _OFFSET, min(pointer.y(), self._plot.height() - self.height())
        if left + self.width() > self._plot.width():
            left = pointer.x() - _OFFSET - self.width()
        self.tile = tile
        self.move(max(0, left), max(0, top))
        self.show()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        session, colours, metrics = self._session, self._session.theme.colours, self.fontMetrics()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(colours.border))
            painter.setBrush(QColor(colours.window))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)
            paint_picture(painter, session, self.tile.picture, QRectF(_PAD, _PAD, _SIDE, _SIDE))
            first = QRectF(_PAD, _PAD + _SIDE + 3, _SIDE, metrics.height())
            second = first.translated(0, first.height())
            second = paint_bullet(painter, session.look, self.tile.label, second)
            painter.setPen(QColor(colours.text))
            paint_caption(painter, first, self.tile.title)
            paint_caption(painter, second, self.tile.detail)
