"""Saving a plot as a PNG or an SVG file. It is painted in the background, from plain values."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PySide6.QtCore import QBuffer, QPoint, QRect, QSize, QSizeF, Qt
from PySide6.QtGui import QAction, QColor, QImage, QImageWriter, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QWidget

from milviewer.core.files import replacing
from milviewer.core.progress import Progress
from milviewer.gui.background.saving import start_saving
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.dialogs import ask_save_path
from milviewer.gui.widgets.plots.plot_heading import Heading

_MARGIN = 12
_LEAST_WIDTH = 320
_PNG_SCALE = 2
_LONGEST_SCALED_SIDE = 3072
"""Qt holds the GIL while it paints, so a larger picture would stall the window."""
# Browsers know neither Qt's name for the default font, nor its word for sharp pixels.
_SVG_STYLE = b"""<style>
text { font-family: sans-serif }
image[image-rendering=optimizeSpeed] { image-rendering: pixelated }
</style>"""


@dataclass(frozen=True, eq=False)
class Drawing:
    size: QSize
    paint: Callable[[QPainter], None] = lambda painter: None
    """It runs in another thread, so it must hold no widget."""


class SavePlot(QAction):
    """The entry in a plot's context menu."""

    def __init__(self, plot: QWidget, session: Session, drawing: Callable[[], Drawing]) -> None:
        super().__init__("Save as PNG or SVG…", plot)
        self.plot, self._session, self._drawing = plot, session, drawing
        self.explain("")
        plot.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        plot.addAction(self)
        self.triggered.connect(self._ask_and_save)

    def explain(self, caption: str, classes: Sequence[str] = ()) -> None:
        """What the saved picture says under its title, and which classes it gives a key for."""
        self._caption, self._classes = caption, tuple(classes)

    def _ask_and_save(self) -> None:
        name, kinds = self.plot.accessibleName(), {"PNG picture": ".png", "SVG drawing": ".svg"}
        if path := ask_save_path(self.plot, "Save the plot", name, kinds):
            drawing, look, font = self._drawing(), self._session.look, self.plot.font()
            width = max(drawing.size.width(), _LEAST_WIDTH)
            heading = Heading(name, self._caption, self._classes, look, font, width)
            paper = _Paper(heading, drawing, self.plot.logicalDpiX())
            start_saving(self._session, "Saving the plot", path, partial(_write, paper))


@dataclass(frozen=True)
class _Paper:
    heading: Heading
    drawing: Drawing
    dots_an_inch: int

    @property
    def size(self) -> QSize:
        height = self.heading.height + self.drawing.size.height()
        return QSizeF(self.heading.width + 2 * _MARGIN, height + 2 * _MARGIN).toSize()

    @property
    def colour(self) -> QColor:
        return QColor(self.heading.look.colours.surface)

    def paint(self, painter: QPainter) -> None:
        painter.translate(_MARGIN, _MARGIN)
        self.heading.paint(painter)
        painter.translate(0, round(self.heading.height))
        painter.setClipRect(QRect(QPoint(), self.drawing.size))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        self.drawing.paint(painter)


def _write(paper: _Paper, path: Path, progress: Progress) -> None:
    with replacing(path) as file:
        (_write_svg if path.suffix.lower() == ".svg" else _write_png)(paper, file)
        progress.check()


def _write_png(paper: _Paper, file: BinaryIO) -> None:
    size = paper.size
    scale = max(1, min(_PNG_SCALE, _LONGEST_SCALED_SIDE / max(size.width(), size.height())))
    width, height = (size * scale).width(), (size * scale).height()
    pixels = np.full((height, width), paper.colour.rgb(), np.uint32)
    picture = QImage(pixels.data, width, height, QImage.Format.Format_RGB32)
    picture.setDevicePixelRatio(scale)
    with QPainter(picture) as painter:
        paper.paint(painter)
    buffer = QBuffer()
    QImageWriter(buffer, b"png").write(picture)
    file.write(buffer.data().data())


def _write_svg(paper: _Paper, file: BinaryIO) -> None:
    """pyqtgraph's own exporter cannot read the closed paths that Qt 6 writes."""
    generator, buffer = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11), QBuffer()
    whole = QRect(QPoint(), paper.size)
    generator.setOutputDevice(buffer)
    generator.setSize(whole.size())
    generator.setViewBox(whole)
    generator.setResolution(paper.dots_an_inch)
    generator.setTitle(paper.heading.title)
    with QPainter(generator) as painter:
        painter.fillRect(whole, paper.colour)
        paper.paint(painter)
    file.write(bytes(buffer.data().data()).replace(b"<defs>", _SVG_STYLE + b"<defs>", 1))
