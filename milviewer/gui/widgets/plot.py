"""A pyqtgraph plot that follows the theme and can be saved as a picture."""

from pathlib import Path

import pyqtgraph as pg
from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtGui import QAction, QColor, QPainter

from milviewer.core.files import replacing
from milviewer.gui.dialogs import ask_save_path
from milviewer.gui.session import Session
from milviewer.gui.widgets.plot_files import Writer, as_png, as_svg, paint_items

pg.setConfigOptions(imageAxisOrder="row-major", antialias=True, exitCleanup=False)


class Plot(pg.PlotWidget):  # type: ignore[misc]
    """Titles, axis labels, legends and text items parse HTML: pass users' text through `tip`."""

    def __init__(self, session: Session, name: str, view: pg.ViewBox | None = None) -> None:
        super().__init__(viewBox=view, enableMenu=False)
        self.session = session
        self.setAccessibleName(name)
        self.setMinimumSize(120, 90)
        self.getPlotItem().hideButtons()
        # pyqtgraph makes this menu even when it is off, and with no parent it would outlive us.
        self.getPlotItem().ctrlMenu.setParent(self, Qt.WindowType.Popup)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        save = QAction("Save as PNG or SVG…", self)
        save.triggered.connect(self.ask_and_save)
        self.addAction(save)
        session.theme.changed.connect(self._restyle)
        self._restyle()

    def ask_and_save(self) -> None:
        kinds = {"PNG picture": ".png", "SVG drawing": ".svg"}
        if path := ask_save_path(self, "Save the plot", self.accessibleName(), kinds):
            session, write = self.session, self._painted(path)
            session.jobs.start(
                lambda _: _write(write, path),
                lambda _: session.announced.emit(f"Saved {path.name}."),
            )

    def save(self, path: Path) -> None:
        """As a drawing if the name ends in .svg, and otherwise as a PNG picture."""
        _write(self._painted(path), path)

    def picture_size(self) -> QSize:
        return QSize(self.viewport().size())

    def paint_picture(self, painter: QPainter) -> None:
        """What `save` draws."""
        self.scene().prepareForPaint()
        paint_items(self, painter)

    def _painted(self, path: Path) -> Writer:
        encoded = as_svg if path.suffix.lower() == ".svg" else as_png
        return encoded(self, self.picture_size(), self._paint_with_background)

    def _paint_with_background(self, painter: QPainter) -> None:
        whole = QRect(QPoint(), self.picture_size())
        painter.fillRect(whole, QColor(self.session.theme.colours.surface))
        self.paint_picture(painter)

    def _restyle(self) -> None:
        colours = self.session.theme.colours
        self.setBackground(colours.surface)
        for side in ("left", "bottom", "top", "right"):
            axis = self.getPlotItem().getAxis(side)
            axis.setPen(colours.border)
            axis.setTextPen(colours.muted)
            axis.enableAutoSIPrefix(False)


def _write(write: Writer, path: Path) -> None:
    with replacing(path) as file:
        write(file)
