"""One pattern of an explanation, as a button: its crops, and where they were found."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy

from milviewer.gui.background.renderers import Picture, match_colour
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.captions import paint_caption
from milviewer.gui.widgets.controls import described
from milviewer.gui.widgets.painting import paint_picture

CROP_SIDE = 46

_PAD, _GAP = 4, 4
_SMALL_CROP = 36
"""Cards share a row, and their crops give way before their captions do."""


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
        """The first line goes under the crops, and all of them in the tooltip."""
        self.pictures, self.lines, self._found = pictures, lines, found
        action = "Click to see where." if found else "The crops are from training pictures."
        described(self, ": ".join(lines), "\n".join((*lines, action)))
        self.setMaximumWidth((CROP_SIDE + _GAP) * max(2, len(pictures)) + 2 * _PAD)
        self.show()
        self.update()

    def put_away(self) -> None:
        self.pictures = ()  # They hold on to a decoded photo.
        self.hide()

    def sizeHint(self) -> QSize:
        metrics, crops = self.fontMetrics(), len(self.pictures) * _SMALL_CROP
        caption = metrics.horizontalAdvance(self.lines[0]) if self.lines else 0
        return QSize(max(crops, caption) + 2 * _PAD, CROP_SIDE + metrics.height() + 2 * _PAD + 2)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, count = self._session.theme.colours, max(1, len(self.pictures))
        inner = QRectF(self.rect()).adjusted(_PAD, _PAD, -_PAD, -_PAD)
        side = min(CROP_SIDE, (inner.width() + _GAP) / count - _GAP)
        left = inner.center().x() - (count * (side + _GAP) - _GAP) / 2
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(colours.accent if self.hasFocus() else colours.border))
            painter.setBrush(QColor(colours.selected if self.underMouse() else colours.surface))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 7, 7)
            for place, picture in enumerate(self.pictures):
                box = QRectF(left, _PAD + 1 + (CROP_SIDE - side) / 2, side, side)
                frame = QColor(*match_colour(place)) if self._found else None
                paint_picture(painter, self._session, picture, box, frame)
                left += side + _GAP
            inner.setTop(_PAD + CROP_SIDE + 3)
            painter.setPen(QColor(colours.text if self._found else colours.bad))
            paint_caption(painter, inner, self.lines[0], align=Qt.AlignmentFlag.AlignHCenter)
