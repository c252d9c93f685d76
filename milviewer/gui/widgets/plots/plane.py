"""A zoomable plot of a plane: it has no axes, and one scale in both directions."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QWheelEvent

from milviewer.core.arrays import Floats
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.navigation import wheel_zoom
from milviewer.gui.widgets.plots.plot import Plot

_MOST_ZOOM = 200


class PlanePlot(Plot):
    def __init__(self, session: Session, name: str) -> None:
        super().__init__(session, name)
        self.extent = QRectF(0, 0, 1, 1)
        """What is in sight when the plot is zoomed out."""
        self.view.setAspectLocked()
        self.view.disableAutoRange()
        self.hideAxis("left")
        self.hideAxis("bottom")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    @property
    def magnification(self) -> float:
        """1 when zoomed out."""
        seen = self.view.viewRect()
        ratios = self.extent.width() / seen.width(), self.extent.height() / seen.height()
        return round(float(max(ratios)), 6)

    def show_whole(self) -> None:
        self.view.setRange(self.extent, padding=0)

    def zoom(self, factor: float, about: Floats) -> None:
        """Zoom in or out about a place, but never out past the extent."""
        if (wanted := min(factor * self.magnification, _MOST_ZOOM)) <= 1:
            self.show_whole()
        else:
            self.view.scaleBy([self.magnification / wanted] * 2, QPointF(*about.tolist()))

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom(wheel_zoom(event), self.to_data(event.position()))


def bounds_of(places: Floats, padding: float) -> QRectF:
    """The rectangle around (n, 2) places, with a share of its longer side added all round."""
    margin = padding * float(np.ptp(places, axis=0).max()) or 1
    low, high = places.min(axis=0) - margin, places.max(axis=0) + margin
    return QRectF(QPointF(*low.tolist()), QPointF(*high.tolist()))
