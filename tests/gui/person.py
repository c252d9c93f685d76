"""What a person does with the window."""

import time
from contextlib import contextmanager

from PySide6.QtCore import QEvent, QMimeData, QObject, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QFileDialog,
    QGraphicsView,
    QInputDialog,
    QLabel,
    QLineEdit,
    QWidget,
)

ANSWERED = []
"""What each dialog said that the present test has answered."""


def wait_until(condition, seconds=120):
    """Run the event loop, and let the jobs' threads run too."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.004)
        QApplication.processEvents()


class _NoPainting(QObject):
    def eventFilter(self, watched, event):
        return event.type() == QEvent.UpdateRequest


def settle(window):
    """Wait until no job runs and all that is in sight is painted. Nobody looks meanwhile."""
    for _ in range(50):
        window.installEventFilter(blind := _NoPainting())
        try:
            wait_until(lambda: window.session.jobs.idle)
            QApplication.processEvents()
        finally:
            window.removeEventFilter(blind)
        QApplication.sendEvent(window, QEvent(QEvent.UpdateRequest))
        if window.session.jobs.idle:
            return
    raise AssertionError("the window never comes to rest")


def control(parent, name, kind=QWidget):
    """The control in sight with this accessible name, or the button with this text."""
    for widget in parent.findChildren(kind):
        text = widget.text() if isinstance(widget, QAbstractButton) else None
        if widget.isVisible() and name in (widget.accessibleName(), text):
            return widget
    raise AssertionError(f"no {name!r} is in sight")


def click(widget, at=None):
    widget = widget.viewport() if isinstance(widget, QGraphicsView) else widget
    QTest.mouseClick(widget, Qt.LeftButton, pos=at or widget.rect().center())


def click_row(view, row, column=0, modifier=Qt.NoModifier):
    """Click an item of a gallery, list or table."""
    index = view.model().index(row, column)
    view.scrollTo(index)
    wait_until(lambda: view.visualRect(index).isValid(), 5)
    QTest.mouseClick(view.viewport(), Qt.LeftButton, modifier, view.visualRect(index).center())


def press(window, *keys):
    """Each key goes to whatever has the focus."""
    window.activateWindow()  # Without a window manager, a closed pop-up leaves none active.
    QApplication.processEvents()
    for key in keys:
        QTest.keyClick(window.focusWidget(), key)
        settle(window)


def go_to(window, title):
    """Click a page's tab, and give the page once it has drawn."""
    page, bar = window.pages[title], window.tabs.tabBar()
    click(bar, bar.tabRect(window.tabs.indexOf(page)).center())
    settle(window)
    return page


def choose(window, key):
    """Choose a command from the menus."""
    action = window.commands[key]
    assert action.isEnabled(), key
    action.trigger()


def drop(window, *paths):
    mime = QMimeData()
    mime.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    rest = (Qt.CopyAction, mime, Qt.LeftButton, Qt.NoModifier)
    QApplication.sendEvent(window, QDragEnterEvent(QPoint(400, 300), *rest))
    QApplication.sendEvent(window, QDropEvent(QPointF(400, 300), *rest))


def save_plot(plot, path):
    """Through the plot's context menu."""
    path.unlink(missing_ok=True)
    with answering(path):
        next(one for one in plot.actions() if one.text().startswith("Save as")).trigger()
    wait_until(lambda: plot.session.jobs.idle)


def texts(parent):
    """All the labels' text that is in sight."""
    return "\n".join(label.text() for label in parent.findChildren(QLabel) if label.isVisible())


@contextmanager
def answering(*answers):
    """Answer the dialogs that open, in turn: with a path, a text, or a button's name.

    Gives the list of what each dialog said.
    """
    left, said = list(answers), []

    def answer():
        dialog = QApplication.activeModalWidget()
        if dialog is None or not left:
            return
        said.append(texts(dialog))
        ANSWERED.append(said[-1])
        given = left.pop(0)
        if isinstance(dialog, QFileDialog):
            dialog.findChild(QLineEdit, "fileNameEdit").setText(str(given))
            act = dialog.accept
        elif isinstance(dialog, QInputDialog):
            dialog.setTextValue(given)
            act = dialog.accept
        else:
            buttons = dialog.findChildren(QAbstractButton)
            act = next(one for one in buttons if one.text().replace("&", "") == given).click
        QTimer.singleShot(0, act)

    timer = QTimer(interval=20)
    timer.timeout.connect(answer)
    timer.start()
    try:
        yield said
        wait_until(lambda: not left, 60)
        QApplication.processEvents()
    finally:
        timer.stop()
