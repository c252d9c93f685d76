"""A heat map whose rows and columns come in runs of one class, each marked by a band."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from milviewer.core.arrays import Floats
from milviewer.gui.app.look import Look
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.plots.matrix import HeatMap
from milviewer.gui.widgets.plots.matrix_sheet import Sheet
from milviewer.gui.widgets.plots.plot_files import Drawing

Band = tuple[str, int, int]
"""A class, with where its run starts and stops."""
Bands = tuple[list[Band], list[Band]]
"""Of the rows, and of the columns."""

_BAND = 4


class BandedHeatMap(HeatMap):
    def __init__(self, session: Session, name: str) -> None:
        super().__init__(session, name)
        self.bands: Bands = ([], [])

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

    def drawing(self) -> Drawing:
        if self.matrix is None:
            return Drawing(self.size())
        return Drawing(self.size(), partial(_paint, self._sheet(), self.session.look, self.bands))

    def paint_on_screen(self, painter: QPainter) -> None:
        super().paint_on_screen(painter)
        if self.matrix is not None:
            _paint_bands(self._sheet(), self.session.look, self.bands, painter)


def _paint(sheet: Sheet, look: Look, bands: Bands, painter: QPainter) -> None:
    sheet.paint(painter, look)
    _paint_bands(sheet, look, bands, painter)


def _paint_bands(sheet: Sheet, look: Look, bands: Bands, painter: QPainter) -> None:
    area, flags = sheet.area, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextSingleLine
    for axis, edge in enumerate((area.left(), area.top())):
        painter.save()
        painter.setFont(sheet.font)
        painter.setPen(QColor(look.colours.text))
        painter.rotate(0 if axis else -90)
        for name, start, stop in bands[axis]:
            first, last = sheet.box(start, start), sheet.box(stop, stop)
            if axis:
                low, high = max(first.left(), area.left()), min(last.left(), area.right())
            else:
                low, high = -min(last.top(), area.bottom()), -max(first.top(), area.top())
            if (length := high - low - 1) > 0:
                painter.fillRect(QRectF(low, edge - _BAND - 2, length, _BAND), look.colour(name))
                text = painter.fontMetrics().elidedText(
                    name, Qt.TextElideMode.ElideRight, int(length)
                )
                painter.drawText(QRectF(low, 0, length, edge - _BAND - 3), flags, text)
        painter.restore()


def _runs(classes: Sequence[str]) -> list[Band]:
    runs: list[Band] = []
    for name, run in groupby(classes):
        start = runs[-1][2] if runs else 0
        runs.append((name, start, start + len(list(run))))
    return runs
