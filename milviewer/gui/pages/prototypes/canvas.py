"""A widget that draws a moment of a replay, on the screen or into a file."""

from pathlib import Path

from PySide6.QtCore import QBuffer, QIODevice, Qt
from PySide6.QtGui import QAction, QColor, QImage, QImageWriter, QPainter, QPaintEvent
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QWidget

from milviewer.core.files import replacing
from milviewer.gui.dialogs import ask_save_path
from milviewer.gui.pages.prototypes.reel import Reel
from milviewer.gui.session import Session

_PNG_SCALE = 2


class Canvas(QWidget):
    def __init__(self, session: Session, name: str) -> None:
        super().__init__()
        self.session = session
        self.reel: Reel | None = None
        self.time = 0.0
        self.setAccessibleName(name)
        self.setMinimumSize(120, 90)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        save = QAction("Save as PNG or SVG…", self)
        save.triggered.connect(self.ask_and_save)
        self.addAction(save)

    def show_moment(self, reel: Reel | None, time: float) -> None:
        self.reel, self.time = reel, time
        self.update()

    def draw(self, painter: QPainter, reel: Reel) -> None:
        raise NotImplementedError

    def draw_on_screen(self, painter: QPainter, reel: Reel) -> None:
        self.draw(painter, reel)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.reel is not None:
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self.draw_on_screen(painter, self.reel)

    def ask_and_save(self) -> None:
        kinds = {"PNG picture": ".png", "SVG drawing": ".svg"}
        if path := ask_save_path(self, "Save the plot", self.accessibleName(), kinds):
            self.save(path)
            self.session.announced.emit(f"Saved {path.name}.")

    def save(self, path: Path) -> None:
        buffer = QBuffer()
        buffer.open(QIODevice.OpenModeFlag.WriteOnly)
        if path.suffix.lower() == ".svg":
            drawing = QSvgGenerator()
            drawing.setOutputDevice(buffer)
            drawing.setSize(self.size())
            drawing.setViewBox(self.rect())
            self._draw_on(drawing)
        else:
            image = QImage(self.size() * _PNG_SCALE, QImage.Format.Format_RGB32)
            image.setDevicePixelRatio(_PNG_SCALE)
            self._draw_on(image)
            QImageWriter(buffer, b"png").write(image)
        with replacing(path) as file:
            file.write(buffer.data().data())

    def _draw_on(self, device: QImage | QSvgGenerator) -> None:
        with QPainter(device) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(self.rect(), QColor(self.session.theme.colours.surface))
            if self.reel is not None:
                self.draw(painter, self.reel)
