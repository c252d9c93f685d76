"""The training curves: every prototype's objective, and the loss of the attention."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent

from milviewer.core.arrays import Floats
from milviewer.core.phrases import count_of, percent
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.plots.plot import Plot
from milviewer.gui.widgets.text import tip
from milviewer.learning.inspection.overview import ObjectiveCurves
from milviewer.learning.patterns.attention import STEPS_BETWEEN_LOSSES, Attention
from milviewer.workflow.inference.model import Model

_CAPTION = "Each line is one prototype's objective by iteration, as a share of its first."
_HINT = f"{_CAPTION} Click one to replay it."
_LOSS_CAPTION = (
    "After Algorithm 1, gradient steps learn where to look. This is their training loss."
)
_REACH = 8
_STEPS: dict[int, int] = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}


class _SmallPlot(Plot):
    def __init__(self, session: Session, name: str, caption: str) -> None:
        super().__init__(session, name)
        self.setMinimumHeight(50)
        self.tick_font = self.font()
        self.tick_font.setPixelSize(round(0.85 * self.fontInfo().pixelSize()))
        for side in ("left", "bottom"):
            self.getAxis(side).setStyle(tickFont=self.tick_font)
        self.setToolTip(tip(caption))
        self.save_action.explain(caption)


class ObjectiveOverview(_SmallPlot):
    chosen = Signal(int)

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Every prototype's objective", _CAPTION)
        self.setToolTip(tip(_HINT))
        self.getAxis("left").setWidth(4 * self.tick_font.pixelSize())
        self._shown: tuple[Model, ObjectiveCurves] | None = None
        self._marked: int | None = None
        self._all, self._pointed, self._current = (pg.PlotCurveItem() for _ in range(3))
        # Separate segments are stroked far faster than one path that crosses itself.
        self._all.setSegmentedLineMode("on")
        for curve in (self._all, self._pointed, self._current):
            self.addItem(curve)

    def show_curves(self, shown: tuple[Model, ObjectiveCurves] | None) -> None:
        self._shown = shown
        self._pointed.clear()
        self._current.clear()
        self._all.clear()
        if shown is None:
            return
        shares = shown[1].shares
        colour = pg.mkColor(self.look.colours.muted)
        colour.setAlphaF(float(np.clip(4 / np.sqrt(len(shares)), 0.12, 0.7)))
        across = np.tile(np.arange(shares.shape[1] + 1) / 2, len(shares))
        apart = np.pad(shares, ((0, 0), (0, 1)), constant_values=np.nan)
        hairline = pg.mkPen(colour, width=0)  # On a dense screen, any other is many times slower.
        self._all.setData(across, apart.ravel(), connect="finite", pen=hairline)
        iterations = shares.shape[1] // 2
        self.tick_whole_numbers(iterations)
        # From zero, so that a slight fall looks slight.
        self.getAxis("left").setTicks([[(at, percent(at)) for at in (0, 0.5, 1)]])
        self.setRange(xRange=(0, iterations), yRange=(0, 1), padding=0.07)

    def set_current(self, prototype: int) -> None:
        self._marked = prototype
        self._trace(self._current, prototype, self.look.colours.accent)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        prototype = self._prototype_at(event.position())
        if prototype is not None and event.button() == Qt.MouseButton.LeftButton:
            self.chosen.emit(prototype)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        prototype = self._prototype_at(event.position())
        self._trace(self._pointed, prototype, self.look.colours.text)
        about = self._shown and prototype is not None and _about(*self._shown, prototype)
        self.setToolTip(tip(about or _HINT))

    def leaveEvent(self, event: QEvent) -> None:
        self._pointed.clear()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Up and Down go through the curves by how low they end."""
        if self._shown is None or event.key() not in _STEPS:
            event.ignore()
            return
        order = np.argsort(-np.nanmin(self._shown[1].shares, axis=1), kind="stable")
        at = int(np.argmax(order == self._marked)) + _STEPS[event.key()]
        self.chosen.emit(int(order[np.clip(at, 0, len(order) - 1)]))

    def _trace(self, curve: pg.PlotCurveItem, prototype: int | None, colour: str) -> None:
        if self._shown is None or prototype is None:
            curve.clear()
        else:
            shares = self._shown[1].curve(prototype)
            pen = self.pen(colour, 2)
            curve.setData(np.arange(len(shares)) / 2, shares, pen=pen)

    def _prototype_at(self, pixel: QPointF) -> int | None:
        if self._shown is None:
            return None
        reach: Floats = _REACH * np.array(self.view.viewPixelSize())
        return self._shown[1].nearest(self.to_data(pixel) * (2, 1), reach * (2, 1))


def _about(model: Model, curves: ObjectiveCurves, prototype: int) -> str:
    label, shares = (
        model.classes[model.learner.prototypes.classes[prototype]],
        curves.curve(prototype),
    )
    return (
        f"{label}: {model.prototype_name(prototype)}\n"
        f"Falls to {percent(shares[-1])} in {count_of(len(shares) // 2, 'iteration')}"
    )


class AttentionLoss(_SmallPlot):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "The loss while learning where to look", _LOSS_CAPTION)
        self.curve = pg.PlotCurveItem()
        self.addItem(self.curve)

    def show_losses(self, attention: Attention) -> None:
        losses = attention.losses.astype(float)
        steps, top = STEPS_BETWEEN_LOSSES * np.arange(len(losses)), losses.max()
        self.curve.setData(steps, losses, pen=self.pen(self.look.colours.accent, 2))
        self.getAxis("left").setTicks([[(0, "0"), (top, f"{top:.1f}")]])
        self.getAxis("bottom").setTicks([[(step, str(step)) for step in steps[:: len(steps) // 2]]])
        self.setRange(xRange=(0, steps[-1]), yRange=(0, top), padding=0.07)
