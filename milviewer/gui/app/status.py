"""The status bar: what has been learned so far, and the running job with its Cancel."""

from PySide6.QtWidgets import QProgressBar, QPushButton, QStatusBar

from milviewer.core.phrases import count_of, duration
from milviewer.core.progress import Status
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import described, panel, row
from milviewer.gui.widgets.text import ElidedLabel, label
from milviewer.workflow.inputs.study import Study
from milviewer.workflow.pipeline.stages import Clustered, Prepared, Trained

_MESSAGE_MS = 6000
_PRIVATE = "No picture leaves this computer."


class StatusBar(QStatusBar):
    def __init__(self, session: Session, cancel: QPushButton) -> None:
        super().__init__(sizeGripEnabled=False)
        self._session = session
        self._summary = ElidedLabel(_PRIVATE, "muted")
        self.addWidget(self._summary, 1)
        self.stage = label()
        self._bar = described(QProgressBar(textVisible=False), "Progress")
        self._bar.setFixedWidth(220)
        self._job = panel(row(self.stage, self._bar, cancel, spacing=12))
        self.addPermanentWidget(self._job)
        self.setContentsMargins(6, 0, 8, 0)
        self.setFixedHeight(self.fontMetrics().height() + 22)
        self._job.hide()
        session.jobs.status_changed.connect(self._show_status)
        session.announced.connect(lambda text: self.showMessage(text, _MESSAGE_MS))
        session.training.study_changed.connect(self._summarise)

    def _summarise(self) -> None:
        study = self._session.training.study
        self._summary.setText(_PRIVATE if study is None else "  ›  ".join(_counts(study)))

    def _show_status(self, status: Status | None) -> None:
        self._job.setVisible(status is not None)
        if status is None:
            return
        text = status.stage
        if status.total:
            text += f"   {status.done:,} of {status.total:,}"
        if status.seconds_left is not None and status.seconds_left >= 1:
            text += f" · {duration(status.seconds_left)} left"
        self.stage.setText(text)
        # A progress bar repaints at once, and with it whatever else of the window is due.
        self._bar.setUpdatesEnabled(False)
        self._bar.setRange(0, status.total)
        self._bar.setValue(status.done)
        self._bar.setUpdatesEnabled(True)


def _counts(study: Study) -> list[str]:
    """What each step of the method has made, in the order of the pages."""
    counts = [count_of(len(study.dataset), study.noun)]
    if isinstance(study, Prepared):
        if study.is_provisional:
            counts[0] = f"Provisional: {len(study.extraction.described):,} of {counts[0]}"
        counts.append(count_of(len(study.extraction.bags.instances), study.kind.instance))
    if isinstance(study, Clustered):
        counts.append(count_of(len(study.clusters.clustering.centres), "cluster"))
    if isinstance(study, Trained):
        learner = study.model.learner
        counts.append(count_of(len(learner.patterns.classes), "pattern"))
        counts.append(count_of(len(learner.prototypes.classes), "prototype"))
    return counts
