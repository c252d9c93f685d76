"""What stands above a saved plot, so that it can be read without the window around it."""

from dataclasses import dataclass

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter

from milviewer.gui.app.look import Look
from milviewer.gui.widgets.painting import SYMBOL_INDENT, paint_bullet

_GAP = 8
_WRAPPED = Qt.TextFlag.TextWordWrap


@dataclass(frozen=True)
class Heading:
    title: str
    caption: str
    classes: tuple[str, ...]
    """Those that the plot tells only by colour and symbol."""
    look: Look
    font: QFont
    width: float

    @property
    def height(self) -> float:
        return max(box.bottom() for box in (self._caption_box(), *self._key_boxes())) + _GAP

    def paint(self, painter: QPainter) -> None:
        bold, colours = QFont(self.font), self.look.colours
        bold.setBold(True)
        painter.setFont(bold)
        painter.setPen(QColor(colours.text))
        painter.drawText(QRectF(0, 0, self.width, self._line), self.title)
        painter.setFont(self.font)
        for name, box in zip(self.classes, self._key_boxes(), strict=True):
            painter.drawText(paint_bullet(painter, self.look, name, box), name)
        painter.setPen(QColor(colours.muted))
        painter.drawText(self._caption_box(), _WRAPPED, self.caption)

    @property
    def _line(self) -> float:
        return QFontMetricsF(self.font).height()

    def _caption_box(self) -> QRectF:
        box = QRectF(0, self._line + 2, self.width, 0)
        if self.caption:
            box.setHeight(
                QFontMetricsF(self.font).boundingRect(box, _WRAPPED, self.caption).height()
            )
        return box

    def _key_boxes(self) -> list[QRectF]:
        boxes, left, top = [], 0.0, self._caption_box().bottom() + 2
        for name in self.classes:
            width = SYMBOL_INDENT + QFontMetricsF(self.font).horizontalAdvance(name) + 2 * _GAP
            if left and left + width > self.width:
                left, top = 0, top + self._line
            boxes.append(QRectF(left, top, width, self._line))
            left += width
        return boxes
