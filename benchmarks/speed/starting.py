"""Starts the window as the ``milviewer`` command does, and hands it to a script.

Run as a program, it prints the time at which the window was drawn. It imports little, so as to
add nothing to that time.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING, TypeVar, cast

from PySide6.QtCore import QSettings, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMainWindow

from milviewer.cli.main import main
from milviewer.gui.app import launch

if TYPE_CHECKING:
    from milviewer.gui.app.window import Window

T = TypeVar("T")


def with_window(script: Callable[["Window"], T]) -> T:
    """Once in a process. With no display the window is drawn offscreen."""
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    outcome: Future[T] = Future()
    application = launch.application

    def scripted_application() -> QApplication:
        app = application()
        QTimer.singleShot(0, app, lambda: _drive(script, outcome))
        return app

    launch.application = scripted_application
    with tempfile.TemporaryDirectory() as preferences:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, preferences)
        main([])
    return outcome.result(timeout=0)


def _drive(script: Callable[["Window"], T], outcome: Future[T]) -> None:
    widgets = QApplication.topLevelWidgets()
    window = cast("Window", next(one for one in widgets if isinstance(one, QMainWindow)))
    try:
        QTest.qWaitForWindowExposed(window)
        window.repaint()
        outcome.set_result(script(window))
    except Exception as error:  # noqa: BLE001 - raised again outside the event loop
        outcome.set_exception(error)
    # Closing it as a user does would ask about unsaved edits.
    window.hide()
    window.session.jobs.close()
    window.files.close()
    QApplication.exit()


if __name__ == "__main__":
    print(with_window(lambda window: time.time()))
