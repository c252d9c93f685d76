"""The base of every plot: a pyqtgraph widget that follows the theme and can be saved."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QSize, Qt
from PySide6.QtGui import QColor, QPen

from milviewer.core.arrays import Floats
from milviewer.gui.app.theme import Look
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.plots.plot_files import SavePlot
from milviewer.gui.widgets.text import tip

pg.setConfigOptions(imageAxisOrder="row-major", antialias=True, exitCleanup=False)


class Plot(pg.PlotWidget):  # type: ignore[misc]
    """A subclass keeps its values and adds its items in `redraw`, which a new theme calls too.

    Titles, axis labels and legends parse HTML: pass users' text through `tip`.
    """

    def __init__(
        self, session: Session, name: str, x_label: str = "", y_label: str = "", **axes: pg.AxisItem
    ) -> None:
        super().__init__(enableMenu=False, axisItems=axes)
        self.session = session
        self.view: pg.ViewBox = self.getViewBox()
        self.setAccessibleName(name)
        self.setMinimumSize(120, 90)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        # pyqtgraph makes this menu even when it is off. As a child, it would be styled with us.
        self.destroyed.connect(self.plotItem.ctrlMenu.deleteLater)
        self.legend: pg.LegendItem = self.addLegend((-2, 2), verSpacing=-6)
        self.legend.setEnabled(False)  # A click on it would hide an item.
        for side, text in (("bottom", x_label), ("left", y_label)):
            self.getAxis(side).setLabel(text or None)
            self.getAxis(side).setStyle(maxTickLevel=1, tickLength=3, hideOverlappingLabels=False)
            self.getAxis(side).enableAutoSIPrefix(False)
        self.save_action = SavePlot(self, session, self.laid_out_for_saving)
        self._colour_axes()
        session.theme.changed.connect(self._colour_axes)
        session.theme.changed.connect(self.redraw)

    @property
    def look(self) -> Look:
        return self.session.look

    def redraw(self) -> None:
        """Draw the plot's values in the present theme."""

    def add_curve(
        self, x: Floats, y: Floats, pen: QPen, name: str = "", **style: object
    ) -> pg.PlotDataItem:
        """A line, in the legend if it has a name. ``style`` is that of `pg.PlotDataItem`."""
        return self.plot(x, y, pen=pen, name=tip(name) or None, **style)

    def pen(self, colour: QColor | str, width: float = 1, *, dashed: bool = False) -> QPen:
        """A pen whose width is in logical pixels, whatever the screen's density."""
        style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
        return QPen(pg.mkPen(colour, width=width * self.devicePixelRatioF(), style=style))

    def tick_whole_numbers(self, last: int) -> None:
        """Label the bottom axis with about six of the numbers from 0 to ``last``."""
        ticks = range(0, last + 1, max(1, -(-last // 6)))
        self.getAxis("bottom").setTicks([[(tick, str(tick)) for tick in ticks]])

    def to_data(self, pixel: QPointF) -> Floats:
        return np.array(self.view.mapSceneToView(pixel).toTuple())

    def to_pixel(self, place: Floats) -> QPointF:
        return QPointF(self.view.mapViewToScene(QPointF(*place.tolist())))

    @contextmanager
    def laid_out_for_saving(self) -> Iterator[QSize]:
        """Give the size of the saved plot. By default it is saved as it is seen."""
        yield self.size()

    def _colour_axes(self) -> None:
        colours = self.look.colours
        self.setBackground(colours.surface)
        self.legend.setLabelTextColor(colours.text)
        for side in ("left", "bottom", "top"):
            self.getAxis(side).setPen(colours.border)
            self.getAxis(side).setTextPen(colours.muted)
