"""Starts the application, or says why it cannot start."""

import ctypes
import html
import os
import signal
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from milviewer.core.errors import MilviewerError

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

_SWITCH_SECONDS = 0.001 if sys.platform == "win32" else 0.0005
"""Python's 5 ms would be added to each call from Qt into Python while a job runs. Windows waits
in whole milliseconds, and would round a half down to no wait."""
_WARNING_ICON = 0x30
_NO_WINDOW = "These commands need none: milviewer check, train, evaluate, classify and demo."


def launch(
    path: Path | None,
    labels: Sequence[Path],
    demo: bool,
    settings: Mapping[str, object],
    jobs: int | None,
) -> int:
    _refuse_without_display()
    app = application()
    from milviewer.gui.app.window import Window
    from milviewer.workflow.pipeline.workers import Workers

    window = Window(Workers(jobs))
    sys.excepthook = lambda _kind, error, _trace: window.failures.report(error)
    signal.signal(signal.SIGINT, lambda *_: window.close())
    window.show()
    if demo:
        window.files.open_demo(settings)
    elif path is not None:
        window.files.open_path(path, labels, settings)
    return app.exec()


def application() -> "QApplication":
    """The application, set up so that jobs and the window can share the process."""
    from PySide6.QtCore import QSettings
    from PySide6.QtWidgets import QApplication

    from milviewer.gui.background.collector import Collector

    if sys.platform == "win32":  # Otherwise the taskbar shows Python's icon.
        ctypes.windll.shell32.SetCurrentProcessExplicitAppUserModelID("milviewer")
    app = QApplication(sys.argv[:1])
    app.setOrganizationName("milviewer")
    app.setApplicationName("milviewer")
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    Collector(app)
    sys.setswitchinterval(_SWITCH_SECONDS)
    return app


def show_start_error(message: str) -> None:
    """In a dialog, if one can be shown."""
    if sys.platform == "win32":  # Its own dialog works even if Qt is what fails.
        ctypes.windll.user32.MessageBoxW(None, message, "milviewer", _WARNING_ICON)
        return
    with suppress(MilviewerError, ImportError):
        _refuse_without_display()
        from PySide6.QtWidgets import QApplication, QMessageBox

        _app = QApplication.instance() or QApplication(sys.argv[:1])
        QMessageBox.warning(None, "milviewer", f"<span>{html.escape(message)}</span>")


def _refuse_without_display() -> None:
    """Qt would abort the process, with no message that helps."""
    if sys.platform in ("win32", "darwin") or os.environ.get("QT_QPA_PLATFORM"):
        return
    if os.environ.get("WAYLAND_DISPLAY"):
        return
    if not os.environ.get("DISPLAY"):
        raise MilviewerError(f"There is no display to open the window on. {_NO_WINDOW}")
    try:
        ctypes.CDLL("libxcb-cursor.so.0")
    except OSError as error:
        raise MilviewerError(
            "The window needs the library libxcb-cursor0: install it, as the README describes."
        ) from error
