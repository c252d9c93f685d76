"""Saving a plot as a PNG or an SVG file, under a heading that explains it."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QBuffer, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QAction, QColor, QImage, QImageWriter, QPainter, QPen, QPicture
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QAbstractGraphicsShapeItem, QGraphicsLineItem

from milviewer.core.files import replacing
from milviewer.core.progress import Progress
from milviewer.gui.background.saving import may_save_view, start_saving
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.dialogs import ask_save_path
from milviewer.gui.widgets.painting import SYMBOL_INDENT, paint_bullet

_MARGIN = 12
_LEAST_WIDTH = 320
_PNG_SCALE = 2
_LONGEST_SCALED_SIDE = 3072
"""Painting a larger picture would stall the window."""
# Browsers know neither Qt's name for the default font, nor its word for sharp pixels.
_SVG_STYLE = b"""<style>
text { font-family: sans-serif }
image[image-rendering=optimizeSpeed] { image-rendering: pixelated }
</style>"""

_DRAWN_BY_QT = (pg.AxisItem, QAbstractGraphicsShapeItem, QGraphicsLineItem)

_Layout = Callable[[], AbstractContextManager[QSize]]


class _DensePainter(QPainter):
    """pyqtgraph's pens are in device pixels, so the screen's must be turned into the file's."""

    def __init__(self, device: QImage | QSvgGenerator, screen: float) -> None:
        super().__init__(device)
        self._screen, self._file = screen, device.devicePixelRatioF()

    def widened(self, pen: QPen) -> QPen:
        if pen.isCosmetic():
            width, pen = max(1, pen.widthF() / self._screen), QPen(pen)
            pen.setCosmetic(True)
            pen.setWidthF(width * self._file)
        return pen

    def setPen(self, pen: Any) -> None:
        super().setPen(self.widened(pen) if isinstance(pen, QPen) else pen)


class SavePlot(QAction):
    """The entry in a plot's context menu."""

    def __init__(self, plot: pg.PlotWidget, session: Session, laid_out: _Layout) -> None:
        super().__init__("Save as PNG or SVG…", plot)
        self.plot, self._session, self._laid_out = plot, session, laid_out
        self.explain("")
        plot.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        plot.addAction(self)
        self.triggered.connect(self._ask_and_save)

    def explain(self, caption: str, classes: Sequence[str] = ()) -> None:
        """Set the caption of the saved picture, and the classes in its key."""
        self._caption, self._classes = caption, tuple(classes)

    def _ask_and_save(self) -> None:
        if not may_save_view(self._session):
            return
        name, kinds = self.plot.accessibleName(), {"PNG picture": ".png", "SVG drawing": ".svg"}
        if path := ask_save_path(self.plot, "Save the plot", name, kinds):
            with self._laid_out() as size:
                width, trial = max(size.width(), _LEAST_WIDTH) + 2 * _MARGIN, QPicture()
                with QPainter(trial) as painter:
                    top = self._paint_heading(painter, width)
                page = QSize(width, top + size.height() + _MARGIN)
                render = self._svg if path.suffix.lower() == ".svg" else self._image
                picture = render(page, QRectF(QPointF(_MARGIN, top), size))
            start_saving(self._session, "Saving the plot", path, partial(_write, picture))

    def _image(self, page: QSize, box: QRectF) -> QImage:
        scale = max(1, min(_PNG_SCALE, _LONGEST_SCALED_SIDE / max(page.width(), page.height())))
        image = QImage(page * scale, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(scale)
        self._paint(image, page, box)
        return image

    def _svg(self, page: QSize, box: QRectF) -> bytes:
        """pyqtgraph's own exporter cannot read the closed paths that Qt 6 writes."""
        generator, buffer = QSvgGenerator(), QBuffer()
        generator.setOutputDevice(buffer)
        generator.setSize(page)
        generator.setViewBox(QRectF(QPointF(), page))
        generator.setResolution(self.plot.logicalDpiX())
        generator.setTitle(self.plot.accessibleName())
        self._paint(generator, page, box)
        return bytes(buffer.data().data()).replace(b"<defs>", _SVG_STYLE + b"<defs>", 1)

    def _paint(self, device: QImage | QSvgGenerator, page: QSize, box: QRectF) -> None:
        scene, paper = self.plot.scene(), QColor(self._session.look.colours.surface)
        scene.prepareForPaint()
        # In export mode, dots are drawn as shapes, and not copied from a pixmap.
        dots = [item for item in scene.items() if isinstance(item, pg.ScatterPlotItem)]
        # Qt itself sets these items' pens, which so never pass through the painter's method.
        pens = [(item, item.pen()) for item in scene.items() if isinstance(item, _DRAWN_BY_QT)]
        painter = _DensePainter(device, self.plot.devicePixelRatioF())
        with painter:
            painter.fillRect(0, 0, page.width() + 1, page.height() + 1, paper)
            for item in dots:
                item.setExportMode(True)
            for item, pen in pens:
                _set_pen(item, painter.widened(pen))
            scene.render(painter, box, QRectF(QPointF(), box.size()))
            for item, pen in pens:
                _set_pen(item, pen)
            for item in dots:
                item.setExportMode(False)
            # Qt's SVG is not clipped, so the heading covers what a zoomed plot draws beyond itself.
            painter.fillRect(QRectF(0, 0, page.width(), box.top()), paper)
            self._paint_heading(painter, page.width())

    def _paint_heading(self, painter: QPainter, width: int) -> int:
        """Paint the title, the caption and the key to the classes. Returns their height."""
        look, bold, metrics = self._session.look, self.plot.font(), self.plot.fontMetrics()
        line = QRectF(_MARGIN, _MARGIN, width - 2 * _MARGIN, metrics.height())
        bold.setBold(True)
        painter.setFont(bold)
        painter.setPen(QColor(look.colours.text))
        painter.drawText(line, self.plot.accessibleName())
        painter.setFont(self.plot.font())
        painter.setPen(QColor(look.colours.muted))
        below, wrapped = line.translated(0, line.height() + 2), Qt.TextFlag.TextWordWrap
        caption = painter.boundingRect(below, wrapped, self._caption)
        painter.drawText(caption, wrapped, self._caption)
        painter.setPen(QColor(look.colours.text))
        line.moveTop(caption.bottom() + 2)
        for name in self._classes:
            needed = SYMBOL_INDENT + metrics.horizontalAdvance(name) + _MARGIN
            if line.left() > _MARGIN and line.left() + needed > width:
                line.moveTo(_MARGIN, line.bottom())
            painter.drawText(paint_bullet(painter, look, name, line), name)
            line.translate(needed, 0)
        return round(line.bottom() if self._classes else line.top()) + 6


def _set_pen(item: Any, pen: QPen) -> None:
    item.setPen(pen)
    if isinstance(item, pg.AxisItem):  # Its title has just taken the line's colour.
        item.setTextPen(item.textPen())


def _write(picture: QImage | bytes, path: Path, progress: Progress) -> None:
    if isinstance(picture, QImage):
        QImageWriter(buffer := QBuffer(), b"png").write(picture)
        picture = bytes(buffer.data().data())
    with replacing(path) as file:
        file.write(picture)
        progress.check()
