"""Lines, dots and signs, drawn from arrays of places in pixels."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from milviewer.core.arrays import Floats

CROWD = 400
"""More marks than this are drawn in Qt's plain, fast way: smooth ones would cost the frame rate."""


def pen(colour: QColor | str, width: float = 1, *, dashed: bool = False) -> QPen:
    style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
    return QPen(QColor(colour), width, style, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)


def draw_segments(
    painter: QPainter, starts: Floats, ends: Floats, colour: QColor, width: float
) -> None:
    places = np.stack(np.broadcast_arrays(starts, ends), axis=1).reshape(-1, 2)
    painter.save()
    # Qt strokes lines of one device pixel many times faster than any others.
    painter.setPen(pen(colour, width if len(ends) <= CROWD / 8 else 0))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, len(ends) <= CROWD)
    painter.drawLines([QPointF(x, y) for x, y in places.tolist()])
    painter.restore()


def draw_dots(painter: QPainter, places: Floats, colour: QColor, size: float) -> None:
    painter.save()
    if len(places) <= CROWD:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        for x, y in places.tolist():
            painter.drawEllipse(QPointF(x, y), size / 2, size / 2)
    else:
        # One dot for each cell of two pixels looks the same, and bounds the work.
        cells = np.unique(np.round(places / 2) @ np.array([2, 2j]))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(QPen(colour, min(size, 3)))
        painter.drawPoints(pg.functions.arrayToQPolygonF(cells.real, cells.imag))
    painter.restore()


def draw_line(painter: QPainter, places: Floats, stroke: QPen) -> None:
    painter.setPen(stroke)
    painter.drawPolyline([QPointF(x, y) for x, y in places.tolist()])


def draw_ring(painter: QPainter, place: Floats, radius: float, stroke: QPen) -> None:
    painter.setPen(stroke)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawEllipse(QPointF(*place.tolist()), radius, radius)


def draw_diamond(painter: QPainter, place: Floats, radius: float, fill: str, edge: str) -> None:
    corners = place + radius * np.array([(0, -1), (1, 0), (0, 1), (-1, 0)])
    painter.setPen(pen(edge, 2))
    painter.setBrush(QColor(fill))
    painter.drawPolygon([QPointF(x, y) for x, y in corners.tolist()])
