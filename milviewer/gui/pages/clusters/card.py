"""The crop that follows the pointer over the map."""

from PySide6.QtCore import QPoint, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from milviewer.gui.session import Session
from milviewer.gui.widgets.gallery import Tile
from milviewer.gui.widgets.painting import paint_class, paint_picture

_SIDE, _PAD, _SYMBOL, _OFFSET = 112, 6, 9, 14


class Card(QWidget):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self.tile = session, Tile(None)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.resize(_SIDE + 2 * _PAD, _SIDE + 2 * _PAD + 2 * self.fontMetrics().height() + 2)
        self.hide()
        session.pixmaps.arrived.connect(self.update)

    @property
    def picture_side(self) -> int:
        return round(_SIDE * self.devicePixelRatioF())

    def show_beside(self, tile: Tile, pointer: QPoint) -> None:
        parent = self.parentWidget()
        assert parent is not None
        left, top = pointer.x() + _OFFSET, min(pointer.y(), parent.height() - self.height())
        if left + self.width() > parent.width():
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
            second = first.translated(0, first.height()).adjusted(_SYMBOL + 4, 0, 0, 0)
            mark = QRectF(_PAD, second.center().y() - _SYMBOL / 2, _SYMBOL, _SYMBOL)
            paint_class(painter, session, self.tile.label, mark)
            painter.setPen(QColor(colours.text))
            for text, line in ((self.tile.title, first), (self.tile.detail, second)):
                shown = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, int(line.width()))
                painter.drawText(line, Qt.TextFlag.TextSingleLine, shown)
