"""One pattern of a story, as a button: its crops, and where they were found."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy

from milviewer.gui.pictures import MATCH_COLOURS, Picture
from milviewer.gui.session import Session
from milviewer.gui.widgets.controls import described
from milviewer.gui.widgets.painting import paint_picture

CROP_SIDE = 46

_PAD, _GAP = 4, 4


class ReasonButton(QAbstractButton):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.pictures: Sequence[Picture] = ()
        self.lines: Sequence[str] = ()
        self._found = True
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        described(self, "A reason")
        session.pixmaps.arrived.connect(self.update)

    def show_reason(self, pictures: Sequence[Picture], lines: Sequence[str], found: bool) -> None:
        self.pictures, self.lines, self._found = pictures, lines, found
        action = "Click to see where." if found else "The crops are from training pictures."
        described(self, ": ".join(lines), "\n".join((*lines, action)))
        self.show()
        self.update()

    def put_away(self) -> None:
        self.pictures = ()  # They hold on to a decoded photo.
        self.hide()

    def sizeHint(self) -> QSize:
        return QSize(200, max(CROP_SIDE, 2 * self.fontMetrics().height()) + 2 * _PAD)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, metrics, left = self._session.theme.colours, self.fontMetrics(), float(_PAD)
        side = min(CROP_SIDE, 0.55 * self.width() / max(1, len(self.pictures)) - _GAP)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(colours.accent if self.hasFocus() else colours.border))
            painter.setBrush(QColor(colours.selected if self.underMouse() else colours.surface))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 7, 7)
            for place, picture in enumerate(self.pictures):
                box = QRectF(left + 1, (self.height() - side) / 2, side, side)
                frame = QColor(*MATCH_COLOURS[place % len(MATCH_COLOURS)]) if self._found else None
                paint_picture(painter, self._session, picture, box, frame)
                left += side + _GAP
            left += _GAP
            top = (self.height() - len(self.lines) * metrics.height()) / 2
            inks = (colours.text if self._found else colours.bad, colours.muted)
            for number, (text, ink) in enumerate(zip(self.lines, inks, strict=False)):
                area = QRectF(left, top + number * metrics.height(), self.width(), metrics.height())
                room = int(self.width() - left - _PAD)
                painter.setPen(QColor(ink))
                shown = metrics.elidedText(text, Qt.TextElideMode.ElideRight, room)
                painter.drawText(area, Qt.TextFlag.TextSingleLine, shown)
