"""The last runs, and any two of them compared."""

from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from milviewer.core.arrays import Ints
from milviewer.core.phrases import encodable, percent
from milviewer.gui.background.renderers import thumbnail
from milviewer.gui.pages.base import Computed
from milviewer.gui.state.selection import Overlay
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import button, chooser, column, panel, splitter
from milviewer.gui.widgets.gallery import Gallery, Tile
from milviewer.gui.widgets.text import GAIN_ROLES, label, set_role, tip
from milviewer.workflow.history.comparison import Comparison
from milviewer.workflow.history.differences import differences
from milviewer.workflow.history.history import MOST_RUNS, History
from milviewer.workflow.history.run import Run
from milviewer.workflow.pipeline.stages import Completed

_SIDE = 96
_KINDS = ("Mended", "Broken", "Wrong in another way")
_ALONE = (
    "Change a setting and press Train, or make a correction. Any two of the last "
    f"{MOST_RUNS} runs can then be compared here."
)


@dataclass(frozen=True, eq=False)
class _Changed:
    """Cases whose answers changed, each by a trial of either run that shows how."""

    before: Ints
    after: Ints
    images: Ints
    """In the shown study; -1 for one that has gone."""


@dataclass(frozen=True, eq=False)
class _Compared:
    study: Completed
    history: History
    comparison: Comparison
    differences: str
    account: str
    changed: tuple[_Changed, ...]
    """One for each of `_KINDS`."""


class Runs(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._study: Completed | None = None
        self._history = History()
        self._comparing = Computed(session, self._show)
        self.after = chooser("Run to judge", "The run whose answers count as mended or broken")
        self.before = chooser("Run to compare with", "The run that it is measured against")
        hint = "Learn again with this run's settings. Your edits stay as they are"
        self.backs = [
            button("Use its settings", partial(self._go_back, n), hint, "link") for n in range(2)
        ]
        choosers = QGridLayout()
        choosers.setColumnStretch(1, 1)
        choosers.setHorizontalSpacing(8)
        for line, (words, runs) in enumerate((("Compare", self.after), ("with", self.before))):
            runs.activated.connect(self._compare)
            for place, part in enumerate((label(words, "muted"), runs, self.backs[line])):
                choosers.addWidget(part, line, place)
        self.verdict, self.account = label(role="heading", wrap=True), label(wrap=True)
        self.differences = label(role="muted", wrap=True)
        self.headings = [label(role="heading") for _ in _KINDS]
        self.galleries = [
            Gallery(session, kind, _SIDE, lines=2, whole_pictures=True) for kind in _KINDS
        ]
        self._panes = [
            panel(column(heading, (gallery, 1), margin=4, spacing=2))
            for heading, gallery in zip(self.headings, self.galleries, strict=True)
        ]
        for kind, gallery in enumerate(self.galleries):
            gallery.chosen.connect(partial(self._select, kind))
        panes = splitter(Qt.Orientation.Horizontal, *((pane, 1) for pane in self._panes))
        self._body = panel(
            column(choosers, self.differences, self.verdict, self.account, (panes, 1), spacing=3)
        )
        self._alone = label(_ALONE, "muted", wrap=True)
        self._alone.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(column((self._alone, 1), (self._body, 1)))
        self.setContentsMargins(0, 8, 0, 0)
        session.document.edited.connect(self._offer_settings)
        session.document.draft_changed.connect(self._offer_settings)

    def show_study(self, study: Completed) -> None:
        self._study, history = study, self._session.training.history
        numbers = [[run.number for run in one.runs] for one in (self._history, history)]
        self._history, several = history, len(history.runs) > 1
        self._alone.setVisible(not several)
        self._body.setVisible(several)
        for default, runs in enumerate((self.after, self.before)):
            chosen = runs.currentIndex() if numbers[0] == numbers[1] else default
            runs.clear()
            for place, run in enumerate(reversed(history.runs)):
                score = percent(run.scores["accuracy"], 1)
                text = f"Run {run.number}{'' if place else ' (now)'} · {score} · {run.change}"
                runs.addItem(encodable(text))
                runs.setItemData(place, tip(encodable(text)), Qt.ItemDataRole.ToolTipRole)
            runs.setCurrentIndex(chosen)
        if several:
            self._compare()

    def show_selection(self) -> None:
        if compared := self._comparing.value:
            image = self._session.selection.current.image
            for gallery, changed in zip(self.galleries, compared.changed, strict=True):
                gallery.mark_among(changed.images, image, scroll=False)

    def clear(self) -> None:
        self._study, self._history = None, History()

    def _chosen(self) -> list[Run]:
        """The run to judge, and the one to compare it with."""
        return [self._history.runs[-1 - runs.currentIndex()] for runs in (self.after, self.before)]

    def _compare(self) -> None:
        if (study := self._study) is not None:
            (after, before), history = self._chosen(), self._history
            self._comparing.request(lambda _: _compared(study, history, before, after))
            self._offer_settings()

    def _offer_settings(self) -> None:
        document = self._session.document
        if len(self._history.runs) > 1:
            for back, run in zip(self.backs, self._chosen(), strict=True):
                back.setEnabled(not run.settings == document.draft == document.settings)

    def _go_back(self, which: int) -> None:
        self._session.document.set_draft(self._chosen()[which].settings)
        self._session.document.apply_draft()

    def _show(self, compared: _Compared) -> None:
        comparison = compared.comparison
        self.verdict.setText(comparison.verdict)
        set_role(self.verdict, GAIN_ROLES.get(comparison.direction(), "heading"))
        self.account.setText(compared.account)
        self.differences.setText(compared.differences)
        for kind, changed in enumerate(compared.changed):
            count = len(changed.images)
            self.headings[kind].setText(f"{_KINDS[kind]} · {count:,}")
            self.galleries[kind].show_tiles(count, partial(_tile, compared, changed), "None.")
        self._panes[-1].setVisible(len(compared.changed[-1].images) > 0)
        self.show_selection()

    def _select(self, kind: int, position: int) -> None:
        compared, training = self._comparing.value, self._session.training
        if compared is None or compared.study is not training.completed:
            return
        changed, run = compared.changed[kind], compared.comparison.after.run
        if (image := int(changed.images[position])) >= 0:
            # Only the last run still has its folds' models.
            is_last = run is compared.history.runs[-1]
            fold = int(run.folds[changed.after[position]]) if is_last else None
            self._session.selection.select(image=image, fold=fold, overlay=Overlay.EVIDENCE)


def _compared(study: Completed, history: History, before: Run, after: Run) -> _Compared:
    comparison, positions = Comparison.of(before, after), study.dataset.positions
    old, new = comparison.before, comparison.after

    def changed(cases: Ints, was: Ints, now: Ints) -> _Changed:
        names = (history.names[place] for place in after.images[after.tested[now[cases]]])
        images = np.array([positions.get(name, -1) for name in names], np.int64)
        return _Changed(was[cases], now[cases], images)

    kinds = (
        changed(comparison.mended, old.worst, new.best),
        changed(comparison.broken, old.best, new.worst),
        changed(comparison.still_wrong, old.worst, new.worst),
    )
    found = "; ".join(differences(before, after)) or "nothing differs in settings or edits"
    said = encodable(f"From run {before.number} to run {after.number}: {found}.")
    return _Compared(study, history, comparison, said, comparison.account, kinds)


def _tile(compared: _Compared, changed: _Changed, position: int, side: int) -> Tile:
    study, image = compared.study, int(changed.images[position])
    before, after = compared.comparison.before.run, compared.comparison.after.run
    trial = changed.after[position]
    truth, now = after.classes[after.trials.truth[trial]], after.classes[after.predicted[trial]]
    was = before.classes[before.predicted[changed.before[position]]]
    name = compared.history.names[after.images[after.tested[trial]]]
    name = encodable(PurePosixPath(study.dataset.case_name(image) if image >= 0 else name).name)
    return Tile(
        thumbnail(study, image, side) if image >= 0 else None,
        title=truth,
        label=truth,
        detail=f"was {was}" if now == truth else f"now {now}",
        hint=f"{name}\nLabelled {truth}\nRun {before.number}: {was}\nRun {after.number}: {now}",
        message="" if image >= 0 else "No longer in the data",
    )
