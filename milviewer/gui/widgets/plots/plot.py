"""A pyqtgraph plot that follows the theme and can be saved as a picture."""

import pyqtgraph as pg
from PySide6.QtCore import Qt

from milviewer.gui.state.session import Session
from milviewer.gui.widgets.plots.plot_files import Drawing, SavePlot
from milviewer.gui.widgets.plots.plot_items import drawing_of

pg.setConfigOptions(imageAxisOrder="row-major", antialias=True, exitCleanup=False)


class Plot(pg.PlotWidget):  # type: ignore[misc]
    """Titles, axis labels, legends and text items parse HTML: pass users' text through `tip`."""

    def __init__(self, session: Session, name: str) -> None:
        super().__init__(enableMenu=False)
        self.session = session
        self.setAccessibleName(name)
        self.setMinimumSize(120, 90)
        self.getPlotItem().hideButtons()
        # pyqtgraph makes this menu even when it is off, and with no parent it would outlive us.
        self.getPlotItem().ctrlMenu.setParent(self, Qt.WindowType.Popup)
        self.save_action = SavePlot(self, session, self._drawing)
        session.theme.changed.connect(self._restyle)
        self._restyle()

    def _drawing(self) -> Drawing:
        self.scene().prepareForPaint()
        return drawing_of(self)

    def _restyle(self) -> None:
        colours = self.session.theme.colours
        self.setBackground(colours.surface)
        for side in ("left", "bottom", "top", "right"):
            axis = self.getPlotItem().getAxis(side)
            axis.setPen(colours.border)
            axis.setTextPen(colours.muted)
            axis.enableAutoSIPrefix(False)
