"""The panel on the right: whatever is selected, large, with the reasons for its class."""

from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from milviewer.gui.background.jobs import Latest
from milviewer.gui.inspector.case_strip import CaseStrip
from milviewer.gui.inspector.inspection import Inspection, InspectionTarget, examine
from milviewer.gui.inspector.layers import Question
from milviewer.gui.inspector.picture.loader import GRACE_MS
from milviewer.gui.inspector.picture_panel import PicturePanel
from milviewer.gui.inspector.story import StoryView
from milviewer.gui.state.selection import Overlay
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.class_choosers import class_button
from milviewer.gui.widgets.controls import column, row, splitter
from milviewer.gui.widgets.painting import class_icon
from milviewer.gui.widgets.text import ElidedLabel, tip, unmnemonic
from milviewer.workflow.pipeline.stages import Trained

_CLASS_WIDTH = 115


class Inspector(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.found: Inspection | None = None
        """About what is selected now; None while that is being worked out."""
        self._target: InspectionTarget | None = None
        self._question = Question()
        self._drafted = session.document.draft.regions
        self._examining: Latest[Inspection] = Latest(session.jobs, self._arrive)
        self._grace = QTimer(self, interval=GRACE_MS, singleShot=True)
        self._grace.timeout.connect(self._drop_last_story)
        self.setAccessibleName("Inspector")
        self.name = ElidedLabel(role="heading")
        hint = "The class that this one is labelled with. Click to change it."
        self.label = class_button(session, "Its class", hint, only_current=True)
        self.case = CaseStrip(session)
        self.picture = PicturePanel(session)
        self.story = StoryView(session)
        self.story.asked.connect(self._ask)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setAccessibleName("Explanation")
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setWidget(self.story)
        self.picture.setContentsMargins(0, 0, 0, 4)
        self.story.setContentsMargins(0, 8, 0, 0)
        halves = splitter(Qt.Orientation.Vertical, (self.picture, 2), (scroll, 3))
        heading = row((self.name, 1), self.label)
        self.setLayout(column(heading, self.case, (halves, 1), margin=10, spacing=6))
        self._set_target(None)
        session.training.reset.connect(lambda: self._set_target(None))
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
            signal.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        target = InspectionTarget.selected_in(self.session)
        if target != self._target:
            self._set_target(target)
        self._show_heading()
        self._show_inspection()

    def _preview_regions(self) -> None:
        session = self.session
        if session.document.draft.regions != self._drafted:
            self._drafted, target = (
                session.document.draft.regions,
                InspectionTarget.selected_in(session),
            )
            if target is not None and target.preview is not None:
                session.selection.select(overlay=Overlay.REGIONS)

    def _set_target(self, target: InspectionTarget | None) -> None:
        if target is None or self._target is None or target.name != self._target.name:
            self._question = Question()
            self._grace.start()
        self._target, self.found = target, None
        self.picture.set_target(target)
        if target is None:
            self._examining.cancel()
            self.case.show_case(None)
            self.story.show_waiting("")
        else:
            self._examining.request(partial(examine, target))

    def _drop_last_story(self) -> None:
        """The last image's explanation must not stay for long beside the next image."""
        if self.found is None and self._target is not None:
            self.story.show_waiting("Working it out…")
            self.picture.instances.clear()

    def _arrive(self, found: Inspection) -> None:
        # While the panel is hidden, the session moves on without it.
        if found.target != InspectionTarget.selected_in(self.session):
            self._set_target(None)
            return
        self.found, classes = found, found.explanation.classes if found.explanation else ()
        if not {self._question.label, self._question.against} <= {None, *classes}:
            self._question = Question()
        self._show_inspection()

    def _show_heading(self) -> None:
        target, labelling = self._target, self.session.training.labelling
        self.name.setText("" if target is None else target.title)
        self.name.setToolTip("" if target is None else tip(target.name))
        self.label.setVisible(target is not None and target.image is not None)
        if target is None or target.image is None or labelling is None:
            return
        own = labelling.class_of(target.image)
        if labelling.excluded[target.image]:
            self.name.setText(f"{self.name.text()} (excluded)")
        metrics = self.label.fontMetrics()
        shown = metrics.elidedText(own or "No class", Qt.TextElideMode.ElideMiddle, _CLASS_WIDTH)
        self.label.setText(unmnemonic(shown))
        self.label.setIcon(class_icon(self.session, own))

    def _show_inspection(self) -> None:
        if (found := self.found) is None:
            return
        self.case.show_case(found)
        self.picture.draw(found, self._question)
        if found.explanation is not None:
            self.story.tell(found, found.explanation, self._question)
        else:
            self.story.show_waiting(found.problem or self._awaited())

    def _awaited(self) -> str:
        training = self.session.training
        if training.provisional and training.reached(Trained):
            return "The provisional model has not seen it. Its class will come with the final one."
        if training.running:
            return "Its class, and the reasons for it, will appear here in a moment."
        obstacle = training.study.obstacle if training.study else None
        return training.error or obstacle or "Its class will appear here once there is a model."

    def _ask(self, question: Question) -> None:
        self._question = question
        if question.against or self.session.selection.current.overlay is not Overlay.MAP:
            self.session.selection.select(overlay=Overlay.EVIDENCE)
        self._show_inspection()
