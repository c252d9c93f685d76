"""A bar for each of the likeliest classes."""

from collections.abc import Iterable

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from milviewer.core.phrases import percent
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.captions import paint_caption
from milviewer.gui.widgets.controls import described
from milviewer.gui.widgets.painting import paint_bar, paint_bullet
from milviewer.workflow.inference.explanation import Explanation

_LIKELIEST = 3
_BAR = 6


class Probabilities(QWidget):
    chosen = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.rows: list[tuple[str, float]] = []
        described(self, "Probabilities", "How likely each class is. Click one to see why.")
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_classes(self, why: Explanation, also: Iterable[str | None]) -> None:
        """``also`` are shown however unlikely they are."""
        order, wanted = np.argsort(-why.scores, kind="stable").tolist(), set(also)
        self.rows = [
            (why.classes[index], float(why.probabilities[index]))
            for rank, index in enumerate(order)
            if rank < _LIKELIEST or why.classes[index] in wanted
        ]
        self.setAccessibleDescription(", ".join(f"{n} {percent(p)}" for n, p in self.rows))
        self.setFixedHeight(len(self.rows) * self._line())
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if 0 <= (row := int(event.position().y() // self._line())) < len(self.rows):
            self.chosen.emit(self.rows[row][0])

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, metrics, line = self._session.theme.colours, self.fontMetrics(), self._line()
        figure = metrics.horizontalAdvance("100 %") + 6
        longest = max((metrics.horizontalAdvance(name) for name, _ in self.rows), default=0)
        names = min(longest + 2, self.width() // 2)
        flags = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
        with QPainter(self) as painter:
            for row, (name, share) in enumerate(self.rows):
                area = QRectF(0, row * line, self.width(), line)
                words = paint_bullet(painter, self._session.look, name, area.adjusted(1, 0, 0, 0))
                words.setWidth(names)
                painter.setPen(QColor(colours.text))
                paint_caption(painter, words, name)
                painter.drawText(area, flags | Qt.AlignmentFlag.AlignRight, percent(share))
                track = QRectF(words.right() + 8, area.center().y() - _BAR / 2, 0, _BAR)
                track.setRight(self.width() - figure)
                paint_bar(
                    painter, track, [(share, self._session.colour(name))], QColor(colours.border)
                )

    def _line(self) -> int:
        return self.fontMetrics().height() + 3
