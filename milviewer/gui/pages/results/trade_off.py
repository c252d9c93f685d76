"""What is caught against false alarms, with a slider that chooses between them."""

from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSlider, QWidget

from milviewer.core.arrays import Floats
from milviewer.core.phrases import figure
from milviewer.gui.pages.base import Computed
from milviewer.gui.pages.results.trials import TrialGallery
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import (
    IconButton,
    button,
    chooser,
    column,
    described,
    panel,
    row,
    splitter,
)
from milviewer.gui.widgets.plots.plot import Plot
from milviewer.gui.widgets.text import label
from milviewer.workflow.evaluation.trade_off import (
    TradeOff,
    catch_warning,
    rates_in_words,
    trade_offs,
)
from milviewer.workflow.pipeline.stages import Completed

_NO_NORMAL = "To make the model keep to a share, choose a normal class in Settings."
_NO_CURVE = (
    "Only one class was tested, so there is no curve. Add a few {noun}s of another class, "
    "to learn from or in a test folder, to see what is caught."
)


class _Curve(Plot):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "Caught against false alarms", "False alarms, %", "Caught, %")
        self.legend.setOffset((-2, -2))
        self.view.setRange(xRange=(0, 100), yRange=(0, 100), padding=0.03)
        self._lines: tuple[Floats, ...] = ()

    def show_values(self, *lines: Floats) -> None:
        """The curve, the model as tested and the slider's point, each as (2, points) shares."""
        self._lines = lines
        self.redraw()

    def redraw(self) -> None:
        self.clear()
        if not self._lines:
            return
        (curve, tested, chosen), colours = (100 * line for line in self._lines), self.look.colours
        self.add_curve(curve[0], curve[1], self.pen(colours.accent, 2))
        for (x, y), name, symbol, colour in (
            (chosen, "The slider", "o", colours.accent),
            (tested, "The model, as tested", "d", colours.text),
        ):
            style = {"symbol": symbol, "symbolBrush": colour, "symbolPen": colours.surface}
            self.plot(x, y, pen=None, name=name, symbolSize=12, **style)


class TradeOffView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._study: Completed | None = None
        self._all: list[TradeOff] = []
        self._finding = Computed(session, self._show)
        self.sought = chooser("What to catch")
        self.sought.currentIndexChanged.connect(self._choose)
        self.plot, self._auc = _Curve(session), label(role="muted")
        self.slider = described(QSlider(Qt.Orientation.Horizontal), "Share to catch")
        self.slider.setRange(1, 99)
        self.slider.valueChanged.connect(self._slide)
        self.reading, self.remarks = label(role="heading", wrap=True), label(wrap=True)
        hint = "Learn again, with the threshold set for this share inside each fold"
        self._use = button("Use this", self._use_slider, hint)
        hint = "Let the most probable class win again"
        self._reset = button("Reset", partial(self._set_catch, None), hint)
        save = IconButton("download-outline", "Save as PNG or SVG", self.plot.save_action.trigger)
        self.trials = TrialGallery(session, "Misses and false alarms at the slider")
        left = column(
            row((self.sought, 1), self._auc, save),
            (self.plot, 1),
            self.reading,
            row((self.slider, 1), self._use, self._reset),
            spacing=4,
        )
        left.setContentsMargins(0, 0, 8, 0)
        self.trials.setContentsMargins(10, 0, 0, 0)
        self._halves = splitter(Qt.Orientation.Horizontal, (panel(left), 3), (self.trials, 2))
        layout = column(self.remarks, (self._halves, 1), spacing=6)
        layout.setAlignment(Qt.AlignmentFlag.AlignTop)
        layout.setContentsMargins(0, 8, 0, 0)
        self.setLayout(layout)

    def show_study(self, study: Completed) -> None:
        self._finding.request(lambda _: (study, trade_offs(study), _remarks(study)))

    def clear(self) -> None:
        self._study, self._all = None, []

    def _show(self, found: tuple[Completed, list[TradeOff], str]) -> None:
        study, self._all, remarks = found
        self._study, chosen = study, self.sought.currentText()
        self.remarks.setText(remarks if self._all else _NO_CURVE.format(noun=study.unit))
        self._halves.setVisible(bool(self._all))
        with QSignalBlocker(self.sought):
            self.sought.clear()
            self.sought.addItems([one.name for one in self._all])
            self.sought.setCurrentIndex(max(0, self.sought.findText(chosen)))
        self._use.setVisible(study.model.normal is not None and not study.model.knows_only_normal)
        self._reset.setVisible(study.settings.normal.catch is not None)
        self._choose()

    def _choose(self) -> None:
        if self._study is None or not self._all:
            return
        index, catch = self.sought.currentIndex(), self._study.settings.normal.catch
        self._auc.setText(f"AUC {figure(self._all[index].auc)}")
        share = catch if catch is not None and index == 0 else self._all[index].as_tested[1]
        with QSignalBlocker(self.slider):
            self.slider.setValue(int(100 * share + 1e-6))
        self._slide()

    def _slide(self) -> None:
        if self._study is None or not self._all:
            return
        one, catch = self._all[self.sought.currentIndex()], self.slider.value() / 100
        self.reading.setText(one.words(catch))
        points = (np.array(point)[:, None] for point in (one.as_tested, one.point(catch)))
        self.plot.show_values(np.array(one.curve), *points)
        self.trials.show_trials(self._study, "Missed or rejected", lambda _: one.errors(catch))

    def _use_slider(self) -> None:
        """The setting is a share of all that is not normal, whichever class is shown."""
        catch = self.slider.value() / 100
        if index := self.sought.currentIndex():
            every, threshold = self._all[0], self._all[index].threshold(catch)
            share = np.mean(every.scores[every.sought] >= threshold)
            catch = float(np.clip(share, 0.01, 0.99).round(2))
        self._set_catch(catch)

    def _set_catch(self, catch: float | None) -> None:
        self._session.document.apply_draft(catch=catch)


def _remarks(study: Completed) -> str:
    if study.model.normal is None:
        return _NO_NORMAL
    said = [rates_in_words(study.evaluation), catch_warning(study, study.settings.normal.catch)]
    if study.model.knows_only_normal and study.settings.normal.catch is None:
        said.append("To choose another share, give it some defects to learn from too.")
    return " ".join(filter(None, said))
