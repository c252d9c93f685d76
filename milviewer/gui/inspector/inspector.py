"""The panel on the right: whatever is selected, large, with the reasons for its class."""

from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from milviewer.gui.background.jobs import Latest
from milviewer.gui.inspector.feed import PATIENCE_MS
from milviewer.gui.inspector.findings import Findings, Subject, examine
from milviewer.gui.inspector.layers import Question
from milviewer.gui.inspector.picture_panel import PicturePanel
from milviewer.gui.inspector.story import StoryView
from milviewer.gui.state.selection import Overlay
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.class_menu import class_button
from milviewer.gui.widgets.controls import column, row, splitter
from milviewer.gui.widgets.painting import class_icon
from milviewer.gui.widgets.text import ElidedLabel, tip, unmnemonic
from milviewer.workflow.inference.explanation import Reason

_CLASS_WIDTH = 115


class Inspector(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.found: Findings | None = None
        """About what is selected now; None while that is being worked out."""
        self._subject: Subject | None = None
        self._question = Question()
        self._reason: Reason | None = None
        self._chosen = (session.selection.current.pattern, session.selection.current.prototype)
        self._drafted = session.document.draft.regions
        self._examining: Latest[Findings] = Latest(session.jobs, self._arrive)
        self._patience = QTimer(self, interval=PATIENCE_MS, singleShot=True)
        self._patience.timeout.connect(self._drop_last_story)
        self.setAccessibleName("Inspector")
        self.name = ElidedLabel(role="heading")
        hint = "The class that this one is labelled with. Click to change it."
        self.label = class_button(session, "Its class", hint, only_current=True)
        self.picture = PicturePanel(session)
        self.story = StoryView(session)
        self.story.asked.connect(self._ask)
        self.story.reason_chosen.connect(self._show_reason)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setAccessibleName("Explanation")
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setWidget(self.story)
        self.picture.setContentsMargins(0, 0, 0, 4)
        self.story.setContentsMargins(0, 8, 0, 0)
        halves = splitter(Qt.Orientation.Vertical, (self.picture, 1), (scroll, 1))
        self.setLayout(column(row((self.name, 1), self.label), (halves, 1), margin=10, spacing=6))
        self._turn_to(None)
        session.training.reset.connect(lambda: self._turn_to(None))
        document, training = session.document, session.training
        document.draft_changed.connect(self._preview_regions)
        for signal in (
            session.selection.changed,
            session.theme.changed,
            document.draft_changed,
            document.model_loaded,
            training.study_changed,
            training.labels_changed,
            training.results_changed,
            training.status_changed,
        ):
            signal.connect(self._catch_up)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._catch_up()

    def _catch_up(self) -> None:
        if not self.isVisible():
            return
        selection, subject = self.session.selection.current, Subject.selected_in(self.session)
        if subject != self._subject:
            self._turn_to(subject)
        if (chosen := (selection.pattern, selection.prototype)) != self._chosen:
            self._chosen, self._reason = chosen, None
        self._show_heading()
        self._show_findings()

    def _preview_regions(self) -> None:
        session = self.session
        if session.document.draft.regions != self._drafted:
            self._drafted, subject = session.document.draft.regions, Subject.selected_in(session)
            if subject is not None and subject.preview is not None:
                session.selection.select(overlay=Overlay.REGIONS)

    def _turn_to(self, subject: Subject | None) -> None:
        if subject is None or self._subject is None or subject.name != self._subject.name:
            self._question = Question()
            self._patience.start()
        self._subject, self.found, self._reason = subject, None, None
        self.picture.turn_to(subject)
        if subject is None:
            self._examining.cancel()
            self.story.show_waiting("")
        else:
            self._examining.request(partial(examine, subject))

    def _drop_last_story(self) -> None:
        """It must not stand for long beside another picture."""
        if self.found is None and self._subject is not None:
            self.story.show_waiting("Working it out…")
            self.picture.instances.clear()

    def _arrive(self, found: Findings) -> None:
        # While the panel is hidden, the session moves on without it.
        if found.subject != Subject.selected_in(self.session):
            self._turn_to(None)
            return
        self.found, classes = found, found.explanation.classes if found.explanation else ()
        if not {self._question.label, self._question.against} <= {None, *classes}:
            self._question = Question()
        self._show_findings()

    def _show_heading(self) -> None:
        subject, labelling = self._subject, self.session.training.labelling
        self.name.setText("" if subject is None else subject.title)
        self.name.setToolTip("" if subject is None else tip(subject.name))
        self.label.setVisible(subject is not None and subject.image is not None)
        if subject is None or subject.image is None or labelling is None:
            return
        own = labelling.class_of(subject.image)
        if labelling.excluded[subject.image]:
            self.name.setText(f"{self.name.text()} (excluded)")
        metrics = self.label.fontMetrics()
        shown = metrics.elidedText(own or "No class", Qt.TextElideMode.ElideMiddle, _CLASS_WIDTH)
        self.label.setText(unmnemonic(shown))
        self.label.setIcon(class_icon(self.session, own))

    def _show_findings(self) -> None:
        if (found := self.found) is None:
            return
        self.picture.draw(found, self._question, self._reason)
        if found.explanation is not None:
            self.story.tell(found, found.explanation, self._question, self.picture.feed.original)
        else:
            self.story.show_waiting(found.problem or self._awaited())

    def _awaited(self) -> str:
        training = self.session.training
        if training.running:
            return "Its class, and the reasons for it, will appear here in a moment."
        obstacle = training.study.obstacle if training.study else None
        return training.error or obstacle or "Its class will appear here once there is a model."

    def _ask(self, question: Question) -> None:
        self._question, self._reason = question, None
        if question.against or self.session.selection.current.overlay is not Overlay.MAP:
            self.session.selection.select(overlay=Overlay.EVIDENCE)
        self._show_findings()

    def _show_reason(self, reason: Reason) -> None:
        if self.found is not None:
            self._reason = reason
            self.session.selection.select(overlay=Overlay.MATCHES, region=None)
            self._show_findings()
