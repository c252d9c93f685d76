"""A line that says what the overlay's colours mean."""

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QWidget

from milviewer.gui.inspector.layers import LegendEntry
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.text import tip
from milviewer.vision.drawing.evidence import tag_pixels

_SWATCH, _GAP, _BETWEEN = 14, 5, 12


def tag_pixmap(tag: str, side: int, ratio: float) -> QPixmap:
    """A place's tag, as the overlay draws it."""
    pixels = tag_pixels(tag, round(side * ratio))
    image = QImage(pixels.data, len(pixels), len(pixels), QImage.Format.Format_RGBA8888)
    pixmap = QPixmap.fromImage(image)
    pixmap.setDevicePixelRatio(ratio)
    return pixmap


class Legend(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.keys: tuple[LegendEntry, ...] = ()
        self.setAccessibleName("Legend")
        self.setFixedHeight(self.fontMetrics().height() + 2)

    def show_keys(self, keys: tuple[LegendEntry, ...]) -> None:
        self.keys = keys
        text = "\n".join(key.text for key in keys)
        self.setToolTip(tip(text))
        self.setAccessibleDescription(text)
        self.update()

    def minimumSizeHint(self) -> QSize:
        return QSize(40, self.height())

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, left = self._session.theme.colours, 1.0
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for key, text in zip(self.keys, self._fitted_texts(), strict=True):
                if key.tag:
                    disc = tag_pixmap(key.tag, _SWATCH, self.devicePixelRatioF())
                    painter.drawPixmap(round(left), (self.height() - _SWATCH) // 2, disc)
                    left += _SWATCH + _GAP
                elif key.colour is not None:
                    swatch = QRectF(left, (self.height() - _SWATCH) / 2, _SWATCH, _SWATCH)
                    painter.setPen(QColor(colours.border))
                    painter.setBrush(QColor(*key.colour))
                    painter.drawRoundedRect(swatch, 3, 3)
                    if key.striped:
                        stripes = QBrush(Qt.GlobalColor.white, Qt.BrushStyle.BDiagPattern)
                        painter.fillRect(swatch.adjusted(1, 1, -1, -1), stripes)
                    left += _SWATCH + _GAP
                painter.setPen(QColor(colours.text if key.colour or key.tag else colours.muted))
                flags = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
                painter.drawText(QRectF(left, 0, self.width(), self.height()), flags, text)
                left += self.fontMetrics().horizontalAdvance(text) + _BETWEEN

    def _fitted_texts(self) -> list[str]:
        """Short texts stay whole, and the long ones share what is left."""
        metrics, texts = self.fontMetrics(), [key.text for key in self.keys]
        swatches = sum(bool(key.colour or key.tag) for key in self.keys)
        room = self.width() - swatches * (_SWATCH + _GAP) - (len(texts) - 1) * _BETWEEN - 2
        by_length = sorted(range(len(texts)), key=lambda n: metrics.horizontalAdvance(texts[n]))
        for done, number in enumerate(by_length):
            share = room // (len(texts) - done)
            texts[number] = metrics.elidedText(texts[number], Qt.TextElideMode.ElideRight, share)
            room -= metrics.horizontalAdvance(texts[number])
        return texts
