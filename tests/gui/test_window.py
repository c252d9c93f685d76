import shutil
import subprocess
import sys
import threading

import pytest
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QGuiApplication, QScreen
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QComboBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QMenu,
    QScrollBar,
    QTextBrowser,
    QWidget,
)

from milviewer.gui.app.window import Window
from milviewer.vision.backbones.download import unavailable
from milviewer.vision.backbones.network import SMALL
from milviewer.vision.regions.extractor import make_extractor
from milviewer.workflow.settings import OPTIONS, Settings
from tests.gui.person import (
    answering,
    choose,
    click,
    control,
    drop,
    go_to,
    settle,
    texts,
    wait_until,
)
from tests.gui.seeing import MARKUP

CLASSIC = {"features": "classic"}


def test_a_dropped_table_is_learned_and_tested_with_no_setting(window, bag_table):
    assert "Drop a folder here" in texts(window)
    drop(window, bag_table)
    settle(window)
    assert "60 bags" in texts(window.sidebar)
    assert (
        window.sidebar.score.text()
        == f"{100 * window.session.training.completed.evaluation.accuracy:.1f} %"
    )
    selections = []
    window.session.selection.changed.connect(lambda: selections.append(window.tabs.currentIndex()))
    assert all(go_to(window, title).body.isVisible() for title in window.pages)
    assert selections == [], "a page changed the selection by being drawn"


def test_recent_items_size_and_theme_are_remembered(window, new_window, bag_table):
    with answering(bag_table):
        click(control(window, "Open a file…"))
    settle(window)
    choose(window, "dark")
    window.close()
    again = new_window()
    assert again.palette().window().color().lightness() < 60
    click(control(again, "Open bags.csv"))
    settle(again)
    assert "60 bags" in texts(again.sidebar)


def test_the_first_window_fits_a_small_laptop_with_its_frame(new_window, monkeypatch):
    monkeypatch.setattr(QScreen, "availableSize", lambda screen: QSize(910, 480))
    monkeypatch.setattr(Window, "show", lambda window: None)
    asked = []
    monkeypatch.setattr(Window, "resize", lambda window, *size: asked.append(size))
    least = new_window().minimumSizeHint()
    assert least.width() <= asked[0][0].width() < 910
    assert least.height() <= asked[0][0].height() < 480 - 30


def test_an_empty_folder_gets_a_message_and_leaves_the_results(table_window, tmp_path):
    study = table_window.session.training.study
    with answering("Close") as said:
        drop(table_window, tmp_path)
    assert "There are no images in" in said[0]
    assert table_window.session.training.study is study


def test_one_class_still_gives_clusters_and_says_what_is_missing(window, small_demo):
    window.files.open_path(min(small_demo.iterdir()), settings=CLASSIC)
    settle(window)
    assert go_to(window, "Clusters").body.isVisible()
    assert "a folder for each class" in texts(go_to(window, "Results"))


def test_a_corrupt_file_is_listed_with_its_reason(window, own_demo):
    (min(own_demo.iterdir()) / f"{MARKUP}broken.jpg").write_text("<html>")
    window.files.open_path(own_demo, settings=CLASSIC)
    settle(window)
    click(control(window, "1 file skipped"))
    listed = window.findChild(QTextBrowser).toPlainText()
    assert f"{MARKUP}broken.jpg" in listed
    assert window.session.training.study.dataset.skipped[0].reason in listed


def test_a_changed_setting_marks_the_results_until_train_or_reset(table_window):
    window = table_window
    page = go_to(window, "Results")
    click(control(window.sidebar, "Settings"))
    folds = control(window, "Folds", QAbstractSpinBox)
    for undo in ("Reset: Folds", "Train"):
        folds.selectAll()
        QTest.keyClicks(folds, "3\r")
        assert "no longer matches" in texts(page)
        assert "Out of date" in texts(window.sidebar)
        click(control(window.sidebar, undo))
        settle(window)
        assert "no longer matches" not in texts(page)
    assert len(page.baselines.folds.items) == 3
    assert window.sidebar.form.fields.keys() == OPTIONS.keys()


@pytest.fixture
def stuck(monkeypatch):
    """Makes every fit wait until it is cancelled."""
    started = threading.Event()

    def wait(*arguments, progress, **options):
        progress.start("Waiting")
        started.set()
        while True:
            progress.check()
            threading.Event().wait(0.01)

    def begin(window):
        monkeypatch.setattr("milviewer.workflow.pipeline.training_data.fit_model", wait)
        window.session.document.set_draft(window.session.document.draft.changed({"seed": 1}))
        click(window.sidebar.train)
        wait_until(lambda: started.is_set() and "Waiting" in texts(window.statusBar()))

    return begin


def test_cancel_stops_the_job_and_keeps_the_results(table_window, stuck):
    study = table_window.session.training.study
    stuck(table_window)
    click(control(table_window.statusBar(), "Cancel"))
    settle(table_window)
    assert table_window.session.training.study is study
    assert "Waiting" not in texts(table_window.statusBar())


def test_closing_during_a_job_leaves_no_thread(table_window, stuck):
    stuck(table_window)
    with answering("Don't save"):
        table_window.close()
    wait_until(lambda: not table_window.isVisible())
    wait_until(
        lambda: all(t is threading.main_thread() or t.daemon for t in threading.enumerate()), 5
    )


def test_the_process_exits_cleanly_when_closed_during_a_job(demo, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setenv("MILVIEWER_CACHE", str(tmp_path))
    code = """
import sys
from PySide6.QtWidgets import QApplication
from milviewer.cli.main import main
from milviewer.gui.app.status import StatusBar

def close_midway(bar, status):
    if status and status.stage == "Finding regions" and status.done:
        print("closing")
        QApplication.closeAllWindows()

StatusBar._show_status = close_midway
sys.exit(main([sys.argv[1], "--features", "classic"]))
"""
    done = subprocess.run(
        [sys.executable, "-c", code, demo], capture_output=True, text=True, timeout=100
    )
    assert (done.returncode, done.stdout) == (0, "closing\n")
    assert "Traceback" not in done.stderr


def test_an_unexpected_error_can_be_copied_and_the_results_stay(new_window, bag_table, monkeypatch):
    window = new_window()
    drop(window, bag_table)
    settle(window)
    study = window.session.training.study
    monkeypatch.setattr(
        "milviewer.workflow.pipeline.training_data.fit_model", lambda *a, **k: 1 / 0
    )
    window.session.document.set_draft(Settings().changed({"seed": 1}))
    with answering("Copy details") as said:
        click(window.sidebar.train)
    settle(window)
    assert "ZeroDivisionError" in said[0]
    assert "Traceback" in QGuiApplication.clipboard().text()
    assert window.session.training.study is study
    assert "division by zero" in texts(go_to(window, "Results"))


def test_offline_the_user_is_asked_before_classic_features_are_used(
    window, small_demo, monkeypatch
):
    def offline(self, progress):
        raise unavailable(SMALL, "offline")

    monkeypatch.setattr(type(make_extractor(Settings().regions)), "prepare", offline)
    with answering("Close") as said:
        drop(window, small_demo)
    settle(window)
    assert "88 MB" in said[0]
    assert (
        window.session.model,
        window.session.document.draft.regions.features,
    ) == (None, "dinov2")
    with answering("Use classic features"):
        click(window.sidebar.train)
        wait_until(lambda: window.session.document.draft.regions.features == "classic")
        monkeypatch.undo()
    settle(window)
    assert window.session.training.study.model.settings.regions.features == "classic"


def test_new_images_are_found_and_the_edits_stay(window, own_demo, demo):
    window.files.open_path(own_demo, settings=CLASSIC)
    settle(window)
    QTest.keyClick(window, Qt.Key_Delete)
    shutil.copy(max((demo / "unlabelled").iterdir()), own_demo / "unlabelled")
    QTest.keyClick(window, Qt.Key_F5)
    settle(window)
    assert "53 images · 1 excluded" in texts(window.sidebar)
    choose(window, "undo")
    assert "excluded" not in texts(window.sidebar)


def test_no_two_commands_share_a_shortcut_and_help_lists_them(window):
    keys = [action.shortcut().toString() for action in window.commands.values()]
    keys = [key for key in keys if key]
    assert len(keys) == len(set(keys))
    choose(window, "shortcuts")
    assert all(key in window.findChild(QTextBrowser).toPlainText() for key in keys)


def test_every_page_fits_a_small_screen_with_named_reachable_controls(image_window):
    window = image_window
    choose(window, "settings")
    controls = (QAbstractButton, QAbstractItemView, QAbstractSlider, QAbstractSpinBox, QComboBox)
    for title in window.pages:
        go_to(window, title)
        assert (window.width(), window.height()) == (1280, 720)
        for widget in window.centralWidget().findChildren(QWidget):
            inner = isinstance(widget, QScrollBar | QHeaderView) or isinstance(
                widget.parent(), controls
            )
            if widget.isVisible() and isinstance(widget, (*controls, QLineEdit)) and not inner:
                name = widget.accessibleName() or getattr(widget, "text", str)()
                assert name, (title, widget)
                grouped = isinstance(widget, QAbstractButton) and widget.group() is not None
                assert widget.focusPolicy() & Qt.TabFocus or grouped, (title, name)


def test_a_class_named_in_html_stays_text(image_window):
    window, name = image_window, "<b>x</b>"
    menu = next(one for one in window.findChildren(QMenu) if "Rename" in one.title())
    menu.aboutToShow.emit()
    with answering(name):
        menu.actions()[0].trigger()
    settle(window)
    assert window.sidebar.classes.topLevelItem(0).text(0) == name
    seen = 0
    for title in window.pages:
        go_to(window, title)
        for shown in window.findChildren(QLabel):
            seen += name in shown.text()
            assert name not in shown.text() or shown.textFormat() == Qt.PlainText
        assert not any(name in widget.toolTip() for widget in window.findChildren(QWidget))
    assert seen


@pytest.mark.parametrize("title", ["Images", "Clusters", "Patterns", "Prototypes", "Results"])
def test_every_stop_of_the_tab_key_shows_its_focus(image_window, title):
    go_to(image_window, title)
    image_window.prototypes.player.transport.seek(0)
    stops = []
    while True:
        QTest.keyClick(image_window.focusWidget(), Qt.Key_Tab)
        if (stop := image_window.focusWidget()) in stops:
            break
        stops.append(stop)
        settle(image_window)
        focused = stop.grab().toImage()
        stop.clearFocus()
        assert stop.grab().toImage() != focused, stop.accessibleName()
        stop.setFocus()
    assert len(stops) > 10
