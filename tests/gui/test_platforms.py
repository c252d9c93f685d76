"""What differs on Windows and macOS."""

import ctypes
import sys
from types import SimpleNamespace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox

from milviewer.cli.main import window_main
from milviewer.core.errors import import_remedy
from milviewer.gui.app.commands import menus
from milviewer.vision.backbones.runtime import RuntimeMissing
from tests.gui.person import answering, choose, settle


@pytest.fixture
def mac(monkeypatch):
    monkeypatch.setattr(menus, "sys", SimpleNamespace(platform="darwin"))


def test_with_no_console_an_error_at_the_start_is_shown(qapp, monkeypatch):
    shown = []
    if sys.platform == "win32":
        monkeypatch.setattr(ctypes.windll.user32, "MessageBoxW", lambda *box: shown.append(box[1]))
    else:
        monkeypatch.setattr(QMessageBox, "warning", lambda *box: shown.append(box[2]))
    monkeypatch.setattr(sys, "stdout", None)
    monkeypatch.setattr(sys, "stderr", None)
    assert window_main(["absent"]) == 1
    sys.stdout.close(), sys.stderr.close()
    (message,) = shown
    assert "There is nothing at absent" in message


def test_a_macs_delete_key_excludes_and_a_held_project_loses_no_edit(
    mac, table_window, hold, tmp_path
):
    window, path = table_window, tmp_path / "work.milproject"
    QTest.keyClick(window, Qt.Key_Backspace)
    assert window.commands["undo"].text() == "Undo exclude 1 bag"
    with answering(path):
        choose(window, "save")
    settle(window)
    choose(window, "undo")

    release = hold(path)
    with answering("Close") as said:
        choose(window, "save")
    assert "open in another program" in said[0]
    assert path.with_stem("work-2").is_file()
    assert window.files.modified

    release()
    choose(window, "save")
    settle(window)
    assert not window.files.modified


def test_without_the_visual_cpp_runtime_the_window_says_what_to_install(new_window):
    error = RuntimeMissing(import_remedy(ImportError("DLL load failed while importing")))
    with answering("Close") as said:
        new_window().failures.report(error)
    assert "vc_redist.x64.exe" in said[0]
