"""The objective of one run, plotted in step with its replay."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from milviewer.gui.pages.prototypes.narration import amount
from milviewer.gui.pages.prototypes.playback import faded
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import described
from milviewer.gui.widgets.plots.plot import Plot
from milviewer.learning.inspection.replay import Replay

_HINT = (
    "The sum of the squared distances from the prototype to its matches, measured in "
    "the full space and not in the picture. Neither matching nor moving can raise it."
)


class ObjectivePlot(Plot):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "Objective", "iterations")
        self._replay: Replay | None = None
        self._time = 0.0
        described(self, "Objective", _HINT)
        self.setMinimumHeight(60)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        # A title of pyqtgraph's would keep the plot wider than its text.
        self._title = pg.LabelItem(parent=self.plotItem, justify="left")
        self._done = pg.PlotDataItem(symbol="o", symbolSize=5, symbolPen=None)
        self._head = pg.ScatterPlotItem(symbol="d", size=15, pen=None)

    def show_moment(self, replay: Replay | None, time: float) -> None:
        old, self._replay, self._time = self._replay, replay, time
        if replay is not old:
            self.redraw()
        elif replay is not None:
            self._draw_progress(replay)

    def redraw(self) -> None:
        self.clear()
        self.plotItem.setVisible(self._replay is not None)
        if (replay := self._replay) is None:
            return
        colours = self.look.colours
        curves = [(replay.trace.objective, self.pen(faded(colours.accent, 0.25), 2))]
        if replay.original is not None:
            curves.append((replay.own.trace.objective, self.pen(colours.muted, 1.5, dashed=True)))
        for values, pen in curves:
            self.add_curve(np.arange(len(values)) / 2, values, pen)
        self.addItem(self._done)
        self.addItem(self._head)
        iterations = max(len(values) for values, _ in curves) // 2
        self.tick_whole_numbers(iterations)
        self.setXRange(0, iterations, padding=0.05)
        # From zero, so that a slight fall looks slight.
        self.setYRange(0, 1.12 * max(values.max() for values, _ in curves) or 1, padding=0)
        self._draw_progress(replay)

    def _draw_progress(self, replay: Replay) -> None:
        colours, step = self.look.colours, (moment := replay.moment(self._time)).step
        before, after = replay.objective(step - 1), replay.objective(step)
        now = before + moment.share * (after - before)
        x = np.append(np.arange(step - 1), max(0, step - 2 + moment.share))[:step] / 2
        y = np.append(replay.trace.objective[: step - 1], now)[:step]
        self._done.setData(x, y, pen=self.pen(colours.accent, 2), symbolBrush=colours.accent)
        self._head.setData(x[-1:], y[-1:], brush=colours.text)
        unit = f"<small style='color: {colours.muted}'>total squared distance</small>"
        title = f"<b>Objective &nbsp;{amount(now) if step else ''}</b> &nbsp;{unit}"
        self._title.setText(title, color=colours.text, size=f"{self.fontInfo().pixelSize()}px")
        self.plotItem.layout.setContentsMargins(1, self.fontMetrics().height() + 8, 1, 1)
