"""Dialogs: questions, whose text stays plain, and pages to read."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QInputDialog,
    QLabel,
    QMessageBox,
    QTextBrowser,
    QWidget,
)

from milviewer.data.tables.bags.reading import BAG_TABLE_SUFFIXES
from milviewer.gui.widgets.controls import column

TABLES = ("Tables", BAG_TABLE_SUFFIXES)
"""A kind of file to open, and its suffixes."""

_LAST_FOLDER = "last_folder"


def ask_folder(parent: QWidget, title: str) -> Path | None:
    return _remembered(QFileDialog.getExistingDirectory(parent, title, _start()))


def ask_open_path(parent: QWidget, title: str, kind: str, suffixes: Iterable[str]) -> Path | None:
    name, _ = QFileDialog.getOpenFileName(parent, title, _start(), _filters(kind, suffixes))
    return _remembered(name)


def ask_open_paths(parent: QWidget, title: str, kind: str, suffixes: Iterable[str]) -> list[Path]:
    names, _ = QFileDialog.getOpenFileNames(parent, title, _start(), _filters(kind, suffixes))
    return [path for name in names if (path := _remembered(name))]


def ask_save_path(parent: QWidget, title: str, stem: str, kinds: Mapping[str, str]) -> Path | None:
    """``kinds`` gives each kind of file its suffix. The path has one of them."""
    filters = {f"{name} (*{suffix})": suffix for name, suffix in kinds.items()}
    suggested = Path(_start()) / f"{Path(stem).name}{next(iter(kinds.values()))}"
    name, chosen = QFileDialog.getSaveFileName(parent, title, str(suggested), ";;".join(filters))
    path = _remembered(name)
    if path is None or path.suffix.lower() in filters.values():
        return path
    # The dialog asked about replacing the name as typed, not the name with its suffix.
    path = path.with_name(path.name + filters.get(chosen, suggested.suffix))
    if path.exists() and ask(parent, f"Replace {path.name}?", "", ["Replace"]) is None:
        return None
    return path


def ask_text(parent: QWidget, title: str, prompt: str, text: str = "") -> str | None:
    dialog = QInputDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setLabelText(prompt)
    dialog.setTextValue(text)
    for prompt_label in dialog.findChildren(QLabel):
        prompt_label.setTextFormat(Qt.TextFormat.PlainText)
    answer = dialog.textValue() if dialog.exec() else None
    dialog.deleteLater()
    return answer


def ask(parent: QWidget, question: str, more: str, choices: Sequence[str]) -> str | None:
    """The choice that was clicked, or None for Cancel. The first is the default."""
    box = message_box(parent, QMessageBox.Icon.Question, question, more)
    buttons = [box.addButton(choice, QMessageBox.ButtonRole.AcceptRole) for choice in choices]
    box.addButton(QMessageBox.StandardButton.Cancel)
    box.setDefaultButton(buttons[0])
    box.exec()
    clicked = box.clickedButton()
    box.deleteLater()
    return next((c for c, made in zip(choices, buttons, strict=True) if made is clicked), None)


def message_box(parent: QWidget, icon: QMessageBox.Icon, text: str, more: str = "") -> QMessageBox:
    box = QMessageBox(icon, "milviewer", "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(f"{text}\n\n{more}".strip())
    box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return box


def _filters(kind: str, suffixes: Iterable[str]) -> str:
    patterns = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in sorted(suffixes))
    return f"{kind} ({patterns});;All files (*)"


def _start() -> str:
    return str(QSettings().value(_LAST_FOLDER, str(Path.home())))


def _remembered(name: str) -> Path | None:
    if not name:
        return None
    QSettings().setValue(_LAST_FOLDER, str(Path(name).parent))
    return Path(name)


def show_reading(parent: QWidget, title: str, html: str) -> None:
    """Users' text in ``html`` must be escaped."""
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    text = QTextBrowser(openLinks=False)
    text.setAccessibleName(title)
    text.document().setDocumentMargin(14)
    text.setHtml(html)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    buttons.rejected.connect(dialog.reject)
    dialog.setLayout(column((text, 1), buttons, margin=10))
    dialog.resize(660, 480)
    dialog.open()
