"""The base of every page: its subtitle, its placeholder and its out-of-date notice."""

from collections.abc import Callable
from typing import ClassVar, Generic, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from milviewer.core.phrases import count_of
from milviewer.gui.background.jobs import Latest
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import button, column, panel, row, scrolling
from milviewer.gui.widgets.text import ElidedLabel, label
from milviewer.workflow.inputs.study import Study
from milviewer.workflow.pipeline.stages import Prepared

K = TypeVar("K")
T = TypeVar("T")


class Computed(Latest[T]):
    """A `Latest` that keeps its value until the data is opened or read again."""

    value: T | None = None

    def __init__(self, session: Session, done: Callable[[T], object]) -> None:
        def keep(value: T) -> None:
            self.value = value
            done(value)

        super().__init__(session.jobs, keep)
        session.training.reset.connect(self.clear)

    def clear(self) -> None:
        self.cancel()
        self.value = None


class Page(QWidget, Generic[K]):
    """A subclass lays out ``body``, and draws in `draw` whenever its `key` has changed.

    Nothing is drawn while the page is out of sight, and drawing never changes the selection.
    """

    title: ClassVar[str]
    sentence: ClassVar[str]
    awaited: ClassVar[str]
    """What appears here, as in "The clusters"."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._drawn: object = None
        self.setAccessibleName(self.title)
        self.setProperty("role", "page")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.body = QWidget()
        self.waiting = label(role="muted", wrap=True)
        self.waiting.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.waiting)
        self._stack.addWidget(self.body)
        self._updating = label(role="muted")
        self._outdated = label(wrap=True)
        document, training = session.document, session.training
        self._train = button("Train", document.apply_draft, "Learn with the present settings")
        self.notice = panel(row((self._outdated, 1), self._train, margin=6), "notice")
        self.notice.hide()
        top = row((ElidedLabel(self.sentence, "muted"), 1), self._updating)
        self.setLayout(column(top, self.notice, (scrolling(self._stack), 1), margin=12))
        training.reset.connect(self._reset)
        for signal in (training.status_changed, document.draft_changed):
            signal.connect(self._show_status)
        for signal in (training.study_changed, session.selection.changed, session.theme.changed):
            signal.connect(self.refresh)

    def key(self) -> K | None:
        """All that the page draws from, or None while learning has not come far enough."""
        raise NotImplementedError

    def draw(self, key: K) -> None:
        """Show a new key, or the same in a new theme."""

    def show_selection(self, key: K) -> None:
        """Follow the selection. Also called after each `draw`."""

    def forget(self) -> None:
        """Drop what came from the last dataset. Item views and `Computed` do so themselves."""

    def shown_study(self) -> Study | None:
        """The study whose settings and edits the page shows."""
        return self.session.training.study

    def waits_for(self) -> str:
        """Why there is nothing to show."""
        training = self.session.training
        if training.study is None:
            return f"{self.awaited} will appear here once you open a folder of pictures."
        if training.running and training.provisional:
            return f"{self.awaited} will appear here once every {training.study.noun} is described."
        if training.running:
            return f"{self.awaited} will appear here in a moment: learning is under way."
        stopped = f"{self.awaited} will appear here once you press Train."
        return training.error or training.study.obstacle or stopped

    def refresh(self) -> None:
        """Connect it to the signal of whatever else the key holds."""
        if not self.isVisible():
            return
        self._show_status()
        if (key := self.key()) is None:
            return
        if (drawn := (key, self.session.theme.colours)) != self._drawn:
            self._drawn = drawn
            self.draw(key)
        self.show_selection(key)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.refresh()

    def _reset(self) -> None:
        self._drawn = None
        self.forget()

    def _show_status(self) -> None:
        if not self.isVisible():
            return
        training, study, ready = self.session.training, self.shown_study(), self.key() is not None
        outdated = ready and study is not None and training.is_outdated(study)
        self._updating.setText("Updating…" if outdated and training.running else "")
        early = _provisional_note(study, training.running) if study else ""
        said = " ".join(filter(None, (early, training.error)))
        self._outdated.setText(said or "This no longer matches the settings or edits.")
        self._train.setVisible(not training.running)
        stale = (outdated or bool(training.error)) and not training.running
        self.notice.setVisible(ready and (stale or bool(early)))
        self.waiting.setText("" if ready else self.waits_for())
        self._stack.setCurrentWidget(self.body if ready else self.waiting)


def _provisional_note(study: Study, running: bool) -> str:
    if not (isinstance(study, Prepared) and study.is_provisional):
        return ""
    count, of = len(study.extraction.described), count_of(len(study.dataset), study.noun)
    then = "The final results will replace these." if running else "Press Train to go on."
    return f"Provisional: from {count:,} of {of}. {then}"
