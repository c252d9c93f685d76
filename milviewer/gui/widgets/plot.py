"""A pyqtgraph plot that follows the theme and can be saved as a picture."""

from pathlib import Path

import pyqtgraph as pg
from PySide6.QtCore import QBuffer, QIODevice, Qt
from PySide6.QtGui import QAction

from milviewer.core.files import replacing
from milviewer.gui.dialogs import ask_save_path
from milviewer.gui.session import Session

pg.setConfigOptions(imageAxisOrder="row-major", antialias=True, exitCleanup=False)

_PNG_SCALE = 2


class Plot(pg.PlotWidget):  # type: ignore[misc]
    """Titles, axis labels, legends and text items parse HTML: pass users' text through `tip`."""

    def __init__(self, session: Session, name: str, view: pg.ViewBox | None = None) -> None:
        super().__init__(viewBox=view, enableMenu=False)
        self.session = session
        self.setAccessibleName(name)
        self.setMinimumSize(120, 90)
        self.getPlotItem().hideButtons()
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        save = QAction("Save as PNG or SVG…", self)
        save.triggered.connect(self.ask_and_save)
        self.addAction(save)
        session.theme.changed.connect(self._restyle)
        self._restyle()

    def ask_and_save(self) -> None:
        kinds = {"PNG picture": ".png", "SVG drawing": ".svg"}
        if path := ask_save_path(self, "Save the plot", self.accessibleName(), kinds):
            self.save(path)
            self.session.announced.emit(f"Saved {path.name}.")

    def save(self, path: Path) -> None:
        from pyqtgraph.exporters import ImageExporter, SVGExporter

        if path.suffix.lower() == ".svg":
            data = SVGExporter(self.scene()).export(toBytes=True)
        else:
            exporter, buffer = ImageExporter(self.scene()), QBuffer()
            exporter.parameters()["width"] = _PNG_SCALE * self.width()
            buffer.open(QIODevice.OpenModeFlag.WriteOnly)
            exporter.export(toBytes=True).save(buffer, "PNG")
            data = buffer.data().data()
        with replacing(path) as file:
            file.write(data)

    def _restyle(self) -> None:
        colours = self.session.theme.colours
        self.setBackground(colours.surface)
        for side in ("left", "bottom", "top", "right"):
            axis = self.getPlotItem().getAxis(side)
            axis.setPen(colours.border)
            axis.setTextPen(colours.muted)
            axis.enableAutoSIPrefix(False)
