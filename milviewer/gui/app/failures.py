"""Tells the user what went wrong, and leaves the application running."""

import traceback

from PySide6.QtCore import QObject
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QAbstractButton, QMessageBox, QWidget

from milviewer import __version__
from milviewer.core.errors import MilviewerError, import_remedy
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.dialogs import ask_open_path, message_box
from milviewer.vision.backbones.download import DownloadFailed
from milviewer.vision.backbones.network import SMALL
from milviewer.vision.backbones.runtime import RuntimeMissing
from milviewer.vision.backbones.weights import install_backbone

_COPY, _CLASSIC, _WEIGHTS, _RETRY = (
    "Copy details",
    "Use classic features",
    "Choose the weights file…",
    "Try again",
)


class Failures(QObject):
    """One box at a time: a fault that repeats with every repaint must not bury the window."""

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window
        self._box: QMessageBox | None = None
        self._wanted = SMALL
        session.jobs.failed.connect(self.report)

    def report(self, error: BaseException) -> None:
        if self._box is not None:
            return
        choices: tuple[str, ...] = ()
        details = ""
        if isinstance(error, DownloadFailed):
            wanted = self._wanted = error.network
            text = f"{wanted.title} could not be downloaded ({wanted.megabytes} MB, needed once)."
            more = (
                "Classic features need no download, but are less accurate. Or fetch this file on "
                f"another computer, and choose it here:\n{wanted.address}"
            )
            choices = (_CLASSIC, _WEIGHTS, _RETRY) if self._session.training.study else (_WEIGHTS,)
            details = str(error)
        elif isinstance(error, RuntimeMissing):
            text, more = "DINOv2 cannot run.", error.remedy
            choices = (_CLASSIC,) if self._session.training.study else ()
        elif isinstance(error, ImportError):
            text, more, details = import_remedy(error), "", str(error)
        elif isinstance(error, MilviewerError):
            text, more = str(error), ""
        else:
            text = "Something unexpected went wrong. Your work is still here."
            more, choices = f"{type(error).__name__}: {error}"[:400], (_COPY,)
            details = f"milviewer {__version__}\n{''.join(traceback.format_exception(error))}"
        box = self._box = message_box(self._window, QMessageBox.Icon.Warning, text, more)
        box.setDetailedText(details)
        for choice in choices:
            box.addButton(choice, QMessageBox.ButtonRole.ActionRole)
        box.addButton(QMessageBox.StandardButton.Close)
        box.finished.connect(self._answered)
        box.open()

    def _answered(self) -> None:
        box, self._box, session = self._box, None, self._session
        if box is None:
            return
        box.deleteLater()
        clicked: QAbstractButton | None = box.clickedButton()
        choice = clicked.text() if clicked else ""
        if choice == _COPY:
            QGuiApplication.clipboard().setText(box.detailedText())
        elif choice == _CLASSIC:
            session.document.apply_draft(features="classic")
        elif choice == _RETRY:
            session.training.restart()
        elif choice == _WEIGHTS:
            self._choose_weights()

    def _choose_weights(self) -> None:
        path = ask_open_path(self._window, "Choose DINOv2's weights", "Weights", [".safetensors"])
        if path is not None:
            self._session.jobs.start(
                lambda progress: install_backbone(progress, path, self._wanted),
                lambda _: self._session.training.restart(),
                title="Preparing DINOv2",
            )
