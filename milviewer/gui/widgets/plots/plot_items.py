"""A pyqtgraph plot's items, copied so that another thread can paint them."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pyqtgraph as pg
from pyqtgraph.graphicsItems.ScatterPlotItem import drawSymbol
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPicture, QTransform
from PySide6.QtWidgets import QGraphicsItem, QGraphicsView, QStyleOptionGraphicsItem

from milviewer.gui.widgets.plots.plot_files import Drawing

_Step = Callable[[QPainter], object]
_FLAG = QGraphicsItem.GraphicsItemFlag


def drawing_of(view: QGraphicsView) -> Drawing:
    """Each item gets its own clip: when a view renders to SVG, a text's clip outlasts it."""
    seen, whole = view.viewportTransform(), QRectF(view.viewport().rect())
    items = view.scene().items(Qt.SortOrder.AscendingOrder)
    frames = [one for one in items if one.flags() & _FLAG.ItemClipsChildrenToShape]
    steps = []
    for item in items:
        empty = item.flags() & _FLAG.ItemHasNoContents or item.boundingRect().isNull()
        if item.isVisible() and not empty:
            around = [one for one in frames if one.isAncestorOf(item)]
            clip = (
                around[-1].deviceTransform(seen).mapRect(around[-1].boundingRect())
                if around
                else whole
            )
            steps.append((clip, item.effectiveOpacity(), _copied(item, item.deviceTransform(seen))))
    return Drawing(view.viewport().size(), partial(_paint, steps))


def _paint(steps: list[tuple[QRectF, float, _Step]], painter: QPainter) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for clip, opacity, step in steps:
        painter.save()
        painter.setClipRect(clip, Qt.ClipOperation.IntersectClip)
        painter.setOpacity(opacity)
        step(painter)
        painter.restore()


def _copied(item: QGraphicsItem, placed: QTransform) -> _Step:
    """Dots and images would take too long to record."""
    if isinstance(item, pg.ScatterPlotItem):
        return partial(_paint_dots, item.data[item.data["visible"]], dict(item.opts), placed)
    if isinstance(item, pg.ImageItem):
        item.render()
        return partial(_paint_image, QImage() if item.image is None else item.qimage.copy(), placed)
    option, recording = QStyleOptionGraphicsItem(), QPicture()
    option.exposedRect = item.boundingRect()
    with QPainter(recording) as painter:
        painter.setTransform(placed)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        item.paint(painter, option, None)
    return recording.play


def _paint_dots(
    dots: np.ndarray, usual: dict[str, object], placed: QTransform, painter: QPainter
) -> None:
    origin = painter.transform()
    for dot in dots:
        symbol, pen, brush = (
            usual[name] if dot[name] is None else dot[name] for name in ("symbol", "pen", "brush")
        )
        painter.setTransform(origin)
        painter.translate(placed.map(QPointF(dot["x"], dot["y"])))
        drawSymbol(painter, symbol, usual["size"] if dot["size"] < 0 else dot["size"], pen, brush)


def _paint_image(image: QImage, placed: QTransform, painter: QPainter) -> None:
    painter.setTransform(placed, combine=True)
    painter.drawImage(0, 0, image)
