"""The second falling curve: the loss while attention was learned, after Algorithm 1."""

import numpy as np
import pyqtgraph as pg

from milviewer.gui.state.session import Session
from milviewer.gui.widgets.plots.plot import Plot
from milviewer.gui.widgets.text import tip
from milviewer.learning.patterns.attention import STEPS_BETWEEN_LOSSES, Attention

_CAPTION = "After Algorithm 1, gradient steps learn where to look. This is their training loss."


class AttentionLoss(Plot):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "The loss while learning where to look")
        self.curve = pg.PlotCurveItem()
        self.addItem(self.curve)
        self.setMinimumHeight(50)
        small = self.font()
        small.setPixelSize(round(0.85 * self.fontInfo().pixelSize()))
        for side in ("left", "bottom"):
            self.getAxis(side).setStyle(tickFont=small)
        self.setToolTip(tip(_CAPTION))
        self.save_action.explain(_CAPTION)

    def show_losses(self, attention: Attention) -> None:
        losses = attention.losses.astype(float)
        steps, top = STEPS_BETWEEN_LOSSES * np.arange(len(losses)), losses.max()
        self.curve.setData(steps, losses, pen=self.pen(self.look.colours.accent, 2))
        self.getAxis("left").setTicks([[(0, "0"), (top, f"{top:.1f}")]])
        self.getAxis("bottom").setTicks([[(step, str(step)) for step in steps[:: len(steps) // 2]]])
        self.setRange(xRange=(0, steps[-1]), yRange=(0, top), padding=0.07)
