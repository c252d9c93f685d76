"""What every page has: its sentence, what it waits for, and a mark when it is out of date."""

from typing import ClassVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import button, column, panel, row
from milviewer.gui.widgets.text import ElidedLabel, label
from milviewer.workflow.pipeline.study import Study


class Page(QWidget):
    """A subclass lays out ``body``, and draws in `refresh` and `show_selection`.

    Both are called only while the page is in sight, and only once `shown_study` gives a study.
    """

    title: ClassVar[str]
    sentence: ClassVar[str]
    awaited: ClassVar[str]
    """What appears here, as in "The clusters"."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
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
        self._train = button("Train", session.train, "Learn with the present settings")
        self.notice = panel(row((self._outdated, 1), self._train, margin=6), "notice")
        self.notice.hide()
        top = row((ElidedLabel(self.sentence, "muted"), 1), self._updating)
        self.setLayout(column(top, self.notice, (self._stack, 1), margin=12))
        session.changed.connect(self._catch_up)
        session.selection_changed.connect(self._follow_selection)

    def shown_study(self) -> Study | None:
        """The study that this page draws, or None while it has not come far enough."""
        raise NotImplementedError

    def refresh(self) -> None:
        """Draw from the session. It is called often: skip what has not changed."""
        raise NotImplementedError

    def show_selection(self) -> None:
        """Follow ``session.selection``. Also called after each `refresh`."""

    def waits_for(self) -> str | None:
        """Why there is nothing to show, or None if there is something."""
        session = self.session
        if self.shown_study() is not None:
            return None
        if session.study is None:
            return f"{self.awaited} will appear here once you open a folder of pictures."
        if session.learning:
            return f"{self.awaited} will appear here in a moment: learning is under way."
        stopped = f"{self.awaited} will appear here once you press Train."
        return session.problem or session.study.obstacle or stopped

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._catch_up()

    def _catch_up(self) -> None:
        if not self.isVisible():
            return
        session, study, reason = self.session, self.shown_study(), self.waits_for()
        outdated = study is not None and session.is_outdated(study)
        self._updating.setText("Updating…" if outdated and session.learning else "")
        self._outdated.setText(session.problem or "This no longer matches the settings or edits.")
        self.notice.setVisible(
            reason is None and (outdated or bool(session.problem)) and not session.learning
        )
        self.waiting.setText(reason or "")
        self._stack.setCurrentWidget(self.body if reason is None else self.waiting)
        if reason is None:
            self.refresh()
            self.show_selection()

    def _follow_selection(self) -> None:
        if self.isVisible() and self.waits_for() is None:
            self.show_selection()
