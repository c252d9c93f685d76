"""What a plot paints, as a PNG or an SVG file.

pyqtgraph's own SVG exporter cannot read the closed paths that Qt 6 writes.
"""

from collections.abc import Callable
from typing import BinaryIO

from PIL import Image
from PySide6.QtCore import QBuffer, QPoint, QRect, QSize, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QGraphicsView, QStyleOptionGraphicsItem, QWidget

Writer = Callable[[BinaryIO], object]
"""Writes what was painted, from any thread: compressing a large picture takes a while."""

_PNG_SCALE = 2
# Browsers know neither Qt's name for the default font, nor its word for sharp pixels.
_SVG_STYLE = b"""<style>
text { font-family: sans-serif }
image[image-rendering=optimizeSpeed] { image-rendering: pixelated }
</style>"""


def as_png(widget: QWidget, size: QSize, paint: Callable[[QPainter], None]) -> Writer:
    picture = QImage(size * _PNG_SCALE, QImage.Format.Format_RGBX8888)
    picture.setDevicePixelRatio(_PNG_SCALE)
    with QPainter(picture) as painter:
        paint(painter)

    def write(file: BinaryIO) -> None:
        shape = (picture.width(), picture.height())
        Image.frombytes("RGB", shape, picture.constBits(), "raw", "RGBX").save(file, "PNG")

    return write


def as_svg(widget: QWidget, size: QSize, paint: Callable[[QPainter], None]) -> Writer:
    drawing, buffer = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11), QBuffer()
    drawing.setOutputDevice(buffer)
    drawing.setSize(size)
    drawing.setViewBox(QRect(QPoint(), size))
    drawing.setResolution(widget.logicalDpiX())
    drawing.setTitle(widget.accessibleName())
    with QPainter(drawing) as painter:
        paint(painter)
    data = bytes(buffer.data().data()).replace(b"<defs>", _SVG_STYLE + b"<defs>", 1)
    return lambda file: file.write(data)


def paint_items(view: QGraphicsView, painter: QPainter) -> None:
    """Each item under its own clip: when a view renders to SVG, a text's clip outlasts it."""
    option, seen = QStyleOptionGraphicsItem(), view.viewportTransform()
    items = view.scene().items(Qt.SortOrder.AscendingOrder)
    frames = [one for one in items if one.flags() & one.GraphicsItemFlag.ItemClipsChildrenToShape]
    for item in items:
        if not item.isVisible() or item.flags() & item.GraphicsItemFlag.ItemHasNoContents:
            continue
        painter.save()
        painter.setClipRect(view.viewport().rect())
        for frame in frames:
            if frame.isAncestorOf(item):
                painter.setClipPath(frame.deviceTransform(seen).map(frame.shape()))
        painter.setTransform(item.deviceTransform(seen))
        painter.setOpacity(item.effectiveOpacity())
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        option.exposedRect = item.boundingRect()
        # In export mode pyqtgraph's items draw shapes, not their cached sprites.
        set_mode = getattr(item, "setExportMode", lambda *_: None)
        set_mode(True, {"antialias": True})
        item.paint(painter, option, view.viewport())
        set_mode(False)
        painter.restore()
