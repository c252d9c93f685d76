"""A histogram of each class's distances to a pattern."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent

from milviewer.core.arrays import Floats
from milviewer.gui.pages.patterns.distances import Ranking
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.navigation import ARROW_KEYS
from milviewer.gui.widgets.plots.plot import Plot
from milviewer.gui.widgets.text import tip

_RIVALS = 4
"""Of more classes than these, the nearest are drawn, and the rest as one."""
_ROOM_FOR_LEGEND = (420, 160)


class Histogram(Plot):
    span_chosen = Signal(float, float)

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Distances by class", "distance to the pattern")
        self._edges: Floats = np.empty(0)
        self.hideAxis("left")
        self.plotItem.layout.setContentsMargins(10, 1, 10, 1)  # Room for a label at either end.
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.view.sigResized.connect(self._fit_legend)
        self._marker = pg.InfiniteLine(angle=90)
        self.view.addItem(self._marker, ignoreBounds=True)

    def show_ranking(self, ranking: Ranking, pattern: str) -> None:
        self.forget()
        classes = ranking.study.labelling.classes
        self._edges, shares, own = ranking.edges, ranking.shares, ranking.class_index
        nearest_first = np.argsort(shares @ self._edges[1:]).tolist()
        others = [other for other in nearest_first if other != own and shares[other].any()]
        if rest := others[_RIVALS:]:
            self._draw(shares[rest].mean(axis=0), None)
        for index in (*others[:_RIVALS], own):
            self._draw(shares[index], classes[index], filled=index == own)
        self.enableAutoRange()
        self._fit_legend()
        self._marker.setPen(self.pen(self.look.colours.text, dashed=True))
        said = (
            f"The share of each class at each distance from {pattern}. {classes[own]} is filled, "
            "and the dashed line is the selection."
        )
        self.save_action.explain(said, [classes[index] for index in (own, *others[:_RIVALS])])
        self.setToolTip(tip(f"{said} Click to list a bar, or use Left, Right and Enter."))

    def forget(self) -> None:
        self._edges = np.empty(0)
        self.clear()
        self.legend.clear()

    def mark(self, distance: float) -> None:
        """Where the selected image lies; nowhere for a distance that is not finite."""
        self._marker.setVisible(finite := bool(np.isfinite(distance)))
        if finite:
            self._marker.setValue(distance)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        at = self.to_data(event.position())[0]
        if event.button() == Qt.MouseButton.LeftButton:
            self._choose(at)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Left and Right move the dashed line from bar to bar."""
        across = ARROW_KEYS.get(event.key(), (0, 0))[0]
        if across and len(self._edges):
            middles = (self._edges[1:] + self._edges[:-1]) / 2
            bar = int(np.abs(middles - self._marker.value()).argmin()) + across
            self.mark(float(middles[np.clip(bar, 0, len(middles) - 1)]))
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._choose(self._marker.value())
        else:
            event.ignore()

    def _choose(self, distance: float) -> None:
        if 0 < (after := int(np.searchsorted(self._edges, distance))) < len(self._edges):
            self.span_chosen.emit(float(self._edges[after - 1]), float(self._edges[after]))

    def _draw(self, shares: Floats, name: str | None, filled: bool = False) -> None:
        colour = self.look.colour(name)
        fill = {"fillLevel": 0, "brush": f"{colour.name()}5a"} if filled else {}
        self.add_curve(self._edges, shares, self.pen(colour, 1.5), "", stepMode="center", **fill)
        peak = int(shares.argmax())
        top = [(self._edges[peak : peak + 2].mean(), shares[peak])]
        symbol = self.look.symbol(name)
        mark = pg.ScatterPlotItem(pos=top, symbol=symbol, brush=colour, pen=None, size=8)
        self.addItem(mark)
        self.legend.addItem(mark, tip((name or "all others")[:24]))

    def _fit_legend(self) -> None:
        """Beside the bars, where there is room for it."""
        roomy = self.width() >= _ROOM_FOR_LEGEND[0] and self.height() >= _ROOM_FOR_LEGEND[1]
        self.legend.setVisible(roomy)
        if len(self._edges):
            taken = min(0.5, roomy * self.legend.width() / self.width())
            low, high = self._edges[[0, -1]].tolist()
            self.setXRange(low, low + (high - low) / (1 - taken), padding=0.02)
