"""Turns the table of commands into a menu bar, and keeps it up to date."""

import sys
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QIcon, QKeySequence
from PySide6.QtWidgets import QMenu, QPushButton

from milviewer.gui.app.commands import prompts
from milviewer.gui.app.commands.actions import MENUS, Command, Menu
from milviewer.gui.app.workspace import Workspace
from milviewer.gui.state import corrections
from milviewer.gui.state.recent import recent_paths
from milviewer.gui.widgets.controls import button
from milviewer.gui.widgets.painting import class_icon
from milviewer.gui.widgets.text import unmnemonic

_Entry = tuple[QIcon, str, Callable[[], object]]


class Menus(QObject):
    def __init__(self, window: Workspace) -> None:
        super().__init__(window)
        self._window = window
        self._commands: dict[str, Command] = {}
        self._actions = window.commands
        self._listed: dict[str, QMenu] = {}
        for menu in MENUS:
            self._fill(window.menuBar().addMenu(menu.title), menu)

    def button(self, key: str, text: str, role: str = "") -> QPushButton:
        """A button for a command, with the command's tooltip and shortcut."""
        action = self._actions[key]
        shortcut = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        hint = f"{action.statusTip()} ({shortcut})" if shortcut else action.statusTip()
        made = button(text, action.trigger, hint, role)
        action.enabledChanged.connect(made.setEnabled)
        return made

    def update(self) -> None:
        for key, command in self._commands.items():
            self._actions[key].setEnabled(bool(command.enabled(self._window)))
            if command.checked is not None:
                self._actions[key].setChecked(command.checked(self._window))
        for key in self._listed.keys() - {"recent"}:
            self._listed[key].menuAction().setEnabled(bool(self._classes(key)))
        document = self._window.session.document
        for key, steps in (("undo", document.undo_steps), ("redo", document.redo_steps)):
            text = f"{key.capitalize()} {steps[-1].text}" if steps else key.capitalize()
            self._actions[key].setText(unmnemonic(text))

    def _fill(self, made: QMenu, menu: Menu) -> None:
        if menu.key:
            self._listed[menu.key] = made
            made.aboutToShow.connect(partial(self._list, made, menu.key))
        for item in menu.items:
            if item is None:
                made.addSeparator()
            elif isinstance(item, Menu):
                self._fill(made.addMenu(item.title), item)
            else:
                action = QAction(item.text, made, checkable=item.checked is not None)
                action.setShortcuts(_keys(item.shortcut))
                if item.yields:
                    action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
                action.setStatusTip(item.hint)
                action.triggered.connect(partial(self._run, item))
                made.addAction(action)
                self._commands[item.key], self._actions[item.key] = item, action

    def _run(self, command: Command, _checked: bool = False) -> None:
        if command.enabled(self._window):
            command.run(self._window)
        self.update()

    def _list(self, made: QMenu, key: str) -> None:
        made.clear()
        for icon, text, run in self._entries(key):
            made.addAction(icon, unmnemonic(text)).triggered.connect(lambda _=False, run=run: run())
        if made.isEmpty():
            made.addAction("None").setEnabled(False)

    def _entries(self, key: str) -> list[_Entry]:
        window, session = self._window, self._window.session
        if key == "recent":
            open_path = window.files.open_path
            return [(QIcon(), str(path), partial(open_path, path)) for path in recent_paths()]
        act: Callable[[str], None] = partial(prompts.rename_class, window, session)
        if key == "classes":
            act = partial(corrections.relabel, session, window.images.chosen_images())
        return [(class_icon(session, one), one, partial(act, one)) for one in self._classes(key)]

    def _classes(self, key: str) -> tuple[str, ...]:
        """Those that a menu of classes can act on."""
        session = self._window.session
        labelling, usable = (
            session.training.labelling,
            key != "classes" or session.selection.current.marked,
        )
        return labelling.classes if labelling and usable else ()


def _keys(shortcut: str) -> list[QKeySequence]:
    """A Mac's delete key sends Backspace. Qt itself turns Ctrl into ⌘ there."""
    on_a_mac = ["Backspace"] if shortcut == "Del" and sys.platform == "darwin" else []
    return [QKeySequence(keys) for keys in (*on_a_mac, shortcut) if keys]
