"""A heat map whose rows and columns come in runs of one class, each marked by a band."""

from collections.abc import Callable, Sequence
from itertools import groupby

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter

from milviewer.core.arrays import Floats
from milviewer.gui.session import Session
from milviewer.gui.widgets.matrix import HeatMap

Band = tuple[str, int, int]
"""A class, with where its run starts and stops."""

_BAND = 4


class BandedHeatMap(HeatMap):
    def __init__(self, session: Session, name: str) -> None:
        self.bands: tuple[list[Band], list[Band]] = ([], [])
        super().__init__(session, name)

    def show_banded(
        self,
        deviations: Floats,
        rows: Sequence[str],
        columns: Sequence[str],
        hint: Callable[[int, int], str],
    ) -> None:
        self.bands = (_runs(rows), _runs(columns))
        # Blank titles keep room for the bands.
        self.show_matrix(deviations, None, None, levels=(-0.5, 2.5), hint=hint, titles=(" ", " "))

    def picture_size(self) -> QSize:
        return QSize(self.viewport().size())

    def paint_picture(self, painter: QPainter) -> None:
        self.drawForeground(painter, QRectF())

    def drawForeground(self, painter: QPainter, rect: QRectF) -> None:
        super().drawForeground(painter, rect)
        if self.matrix is None:
            return
        area = self._sheet().area
        for axis, bands in enumerate(self.bands):
            painter.save()
            painter.setFont(self.font())
            painter.rotate(0 if axis else -90)
            for name, start, stop in bands:
                first, last = self.cell_box(start, start), self.cell_box(stop, stop)
                if axis:
                    ends = max(first.left(), area.left()), min(last.left(), area.right())
                else:
                    ends = -min(last.top(), area.bottom()), -max(first.top(), area.top())
                self._paint_band(painter, name, *ends, area.top() if axis else area.left())
            painter.restore()

    def _paint_band(self, painter: QPainter, name: str, low: float, high: float, at: float) -> None:
        if (length := high - low - 1) <= 0:
            return
        painter.fillRect(QRectF(low, at - _BAND - 2, length, _BAND), self.session.colour(name))
        text = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, int(length))
        painter.setPen(QColor(self.session.theme.colours.text))
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextSingleLine
        painter.drawText(QRectF(low, 0, length, at - _BAND - 3), flags, text)


def _runs(classes: Sequence[str]) -> list[Band]:
    runs: list[Band] = []
    for name, run in groupby(classes):
        start = runs[-1][2] if runs else 0
        runs.append((name, start, start + len(list(run))))
    return runs
