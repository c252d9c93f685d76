import copy
import gc

import joblib
import pytest
from PySide6.QtCore import QEvent, QSettings
from PySide6.QtWidgets import QApplication

from milviewer import Progress
from milviewer.core.errors import BackboneUnavailable
from milviewer.gui.app.window import Window
from milviewer.gui.background import renderers
from milviewer.gui.inspector.picture import source_image
from milviewer.workflow.evaluation import cross_validation
from milviewer.workflow.inference import previews
from milviewer.workflow.pipeline import training_data
from tests.gui.person import ANSWERED, settle

_RESULTS = {}
_SHARED = (
    (training_data, "fit_model"),
    (training_data, "fit_clustering"),
    (cross_validation, "fit_and_test"),
    *((module, "fit_outlines") for module in (previews, renderers, source_image)),
)


@pytest.fixture(autouse=True)
def _each_fit_once(monkeypatch):
    """Fits are deterministic, and most windows ask for the same ones, so tests share them."""

    def remembering(fit):
        def recalled(*arguments, **options):
            inputs = [
                one for one in (*arguments, *options.values()) if not isinstance(one, Progress)
            ]
            if (key := joblib.hash((fit.__name__, inputs))) not in _RESULTS:
                _RESULTS[key] = fit(*arguments, **options)
            return copy.deepcopy(_RESULTS[key])

        return recalled

    for module, name in _SHARED:
        monkeypatch.setattr(module, name, remembering(getattr(module, name)))


@pytest.fixture
def new_window(qtbot, tmp_path_factory):
    """Makes windows with one user's preferences. A widget that outlives them fails the test."""
    QApplication.setOrganizationName("milviewer")
    QSettings.setDefaultFormat(QSettings.IniFormat)
    QSettings.setPath(
        QSettings.IniFormat, QSettings.UserScope, str(tmp_path_factory.mktemp("user"))
    )
    gc.freeze()  # Looking through the libraries' objects after each test would be slow.
    gc.disable()  # As in the application, only this thread may collect.
    windows = []

    def make():
        windows.append(Window())
        windows[-1].resize(1280, 720)
        windows[-1].show()
        windows[-1].activateWindow()
        QApplication.processEvents()
        return windows[-1]

    yield make
    while windows:
        window = windows.pop()
        window.hide()
        window.session.jobs.close()
        window.files.close()
        window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.DeferredDelete)
    gc.collect()
    QApplication.sendPostedEvents(None, QEvent.DeferredDelete)
    gc.enable()
    QApplication.instance().setStyleSheet("")  # The next window starts as at a launch.
    assert [type(widget).__name__ for widget in QApplication.topLevelWidgets()] == []


@pytest.fixture
def window(new_window):
    """An empty window. An error in one of its jobs fails the test, unless the test reads it."""
    ANSWERED.clear()
    window, errors = new_window(), []
    window.session.jobs.failed.connect(errors.append)
    yield window
    for error in errors:
        if not any(str(error).split("\n")[0] in said for said in ANSWERED) and not (
            isinstance(error, BackboneUnavailable) and ANSWERED
        ):
            raise error


@pytest.fixture
def image_window(window, small_demo):
    """The window once it has learned from, and tested on, a part of the demo."""
    window.files.open_path(small_demo, settings={"features": "classic"})
    settle(window)
    return window


@pytest.fixture
def table_window(window, bag_table):
    window.files.open_path(bag_table)
    settle(window)
    return window
