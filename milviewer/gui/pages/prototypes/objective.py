"""The objective of one run, plotted in step with it."""

from functools import partial

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from milviewer.core.arrays import Floats
from milviewer.gui.pages.prototypes.marks import draw_diamond, draw_dots, draw_line, pen
from milviewer.gui.pages.prototypes.narration import amount
from milviewer.gui.pages.prototypes.reel import Reel, faded
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import described
from milviewer.gui.widgets.plots.canvas import Canvas
from milviewer.gui.widgets.plots.plot_files import Drawing

_ALIGN = Qt.AlignmentFlag


class ObjectivePlot(Canvas):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "Objective")
        self._reel: Reel | None = None
        self._time = 0.0
        hint = (
            "The sum of the squared distances from the prototype to its matches, measured in "
            "the full space and not in the picture. Neither matching nor moving can raise it."
        )
        described(self, "Objective", hint)
        self.setMinimumHeight(60)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def show_moment(self, reel: Reel | None, time: float) -> None:
        self._reel, self._time = reel, time
        self.update()

    def drawing(self) -> Drawing:
        if self._reel is None:
            return Drawing(self.size())
        box = QRectF(self.rect())
        return Drawing(
            self.size(), partial(paint_objective, reel=self._reel, box=box, time=self._time)
        )


def paint_objective(painter: QPainter, reel: Reel, box: QRectF, time: float) -> None:
    replay, colours = reel.replay, reel.colours
    moment = replay.moment(time)
    before, after = replay.objective(moment.step - 1), replay.objective(moment.step)
    now = before + moment.share * (after - before)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setFont(reel.sized_font(1, bold=True))
    painter.setPen(QColor(colours.text))
    painter.drawText(box, _ALIGN.AlignLeft, "Objective")
    painter.drawText(box, _ALIGN.AlignRight, amount(now) if moment.step else "")
    top = painter.fontMetrics().height()
    painter.setFont(reel.sized_font(0.85))
    painter.setPen(QColor(colours.muted))
    painter.drawText(box.adjusted(0, top, 0, 0), _ALIGN.AlignLeft, "total squared distance")
    chart = _Chart(painter, reel, box.adjusted(0, top + painter.fontMetrics().height(), 0, 0))
    chart.paint_axes()
    if replay.original is not None:
        models = chart.curve(replay.original.trace.objective)
        draw_line(painter, models, pen(colours.muted, 1.5, dashed=True))
        draw_diamond(painter, models[-1], 4.5, colours.surface, colours.muted)
    curve = chart.curve(replay.trace.objective)
    draw_line(painter, curve, pen(faded(colours.accent, 0.2), 2))
    if moment.step:
        head = chart.pixels(np.array(max(0, moment.step - 2 + moment.share)), np.array(now))
        draw_line(painter, np.vstack([curve[: moment.step - 1], head]), pen(colours.accent, 2))
        draw_dots(painter, curve[: moment.step - 1], QColor(colours.accent), 5)
        draw_diamond(painter, head, 7, colours.text, colours.surface)


class _Chart:
    """Half-steps along the bottom, and the objective up the side."""

    def __init__(self, painter: QPainter, reel: Reel, box: QRectF) -> None:
        self._painter, self._reel, replay = painter, reel, reel.replay
        values = np.concatenate([replay.trace.objective, replay.own.trace.objective])
        self._low, self._high = float(values.min()), float(values.max())
        self._last = max(replay.steps, replay.own.steps) - 1
        metrics = painter.fontMetrics()
        self._ticks = np.unique(np.linspace(self._low, self._high, 3))
        left = max(metrics.horizontalAdvance(amount(tick)) for tick in self._ticks)
        self._box, self._line = box, metrics.height()
        self._area = box.adjusted(left + 10, 14, -8, -2 * self._line - 10)

    def pixels(self, half_steps: Floats, values: Floats) -> Floats:
        area, heights = self._area, (values - self._low) / (self._high - self._low or 1)
        across = area.left() + area.width() * half_steps / self._last
        return np.stack([across, area.bottom() - area.height() * heights], axis=-1)

    def curve(self, values: Floats) -> Floats:
        return self.pixels(np.arange(len(values), dtype=float), values)

    def paint_axes(self) -> None:
        painter, colours, area, line = self._painter, self._reel.colours, self._area, self._line
        for tick in self._ticks:
            ends = self.pixels(np.array([0.0, self._last]), np.array([tick, tick]))
            draw_line(painter, ends, pen(colours.raised))
            beside = QRectF(area.left() - 108, ends[0, 1] - line / 2, 100, line)
            painter.setPen(QColor(colours.muted))
            painter.drawText(beside, _ALIGN.AlignRight, amount(tick))
        iterations = self._last // 2
        for iteration in range(0, iterations + 1, -(-iterations // 7)):
            across = area.left() + area.width() * iteration / iterations
            under = QRectF(across - 20, area.bottom() + 8, 40, line)
            painter.drawText(under, _ALIGN.AlignHCenter, str(iteration))
        foot = QRectF(area.left(), self._box.bottom() - line, area.width(), line)
        painter.drawText(foot, _ALIGN.AlignHCenter, "iterations done")
