"""The status bar: the running job's stage, its progress, and Cancel."""

from PySide6.QtWidgets import QProgressBar, QPushButton, QStatusBar

from milviewer.core.phrases import duration
from milviewer.core.progress import Status
from milviewer.gui.session import Session
from milviewer.gui.widgets.controls import described, panel, row
from milviewer.gui.widgets.text import label

_MESSAGE_MS = 6000


class StatusBar(QStatusBar):
    def __init__(self, session: Session, cancel: QPushButton) -> None:
        super().__init__(sizeGripEnabled=False)
        self.stage = label()
        self._bar = described(QProgressBar(textVisible=False), "Progress")
        self._bar.setFixedWidth(220)
        self._job = panel(row(self.stage, self._bar, cancel, spacing=12))
        self.addPermanentWidget(self._job)
        self.setContentsMargins(6, 0, 8, 0)
        self.setFixedHeight(cancel.sizeHint().height() + 10)
        self._job.hide()
        session.jobs.status_changed.connect(self._show_status)
        session.announced.connect(self._announce)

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
        self._bar.setRange(0, status.total)
        self._bar.setValue(status.done)

    def _announce(self, text: str) -> None:
        self.showMessage(text, _MESSAGE_MS)
