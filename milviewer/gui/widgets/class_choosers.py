"""Choosing a class: the menu that labels images, and the entries of a combo box."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QMenu, QPushButton, QWidget

from milviewer.gui.app.commands import prompts
from milviewer.gui.state import corrections
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import described
from milviewer.gui.widgets.painting import class_icon
from milviewer.gui.widgets.text import unmnemonic


class ClassMenu(QMenu):
    """It acts on all the marked images, or with ``only_current`` on the inspected one."""

    def __init__(self, session: Session, parent: QWidget, only_current: bool = False) -> None:
        super().__init__("Set class", parent)
        self._session, self._owner, self._only_current = session, parent, only_current
        self._new_class: QAction | None = None
        self.setAccessibleName("Classes")
        self.aboutToShow.connect(self._fill)
        self.triggered.connect(self._apply)

    def _fill(self) -> None:
        self.clear()
        labelling = self._session.training.labelling
        for name in (*(labelling.classes if labelling else ()), None):
            text = "No class" if name is None else unmnemonic(name)
            self.addAction(class_icon(self._session, name), text).setData(name)
        self.addSeparator()
        self._new_class = self.addAction("New class…")

    def _apply(self, action: QAction) -> None:
        session = self._session
        if (image := session.selection.current.image) is None:
            return
        images = (image,) if self._only_current else session.selection.current.marked
        if action is self._new_class:
            prompts.add_class(self._owner, session, images)
        else:
            corrections.relabel(session, images, action.data())


def class_button(session: Session, name: str, hint: str, only_current: bool = False) -> QPushButton:
    made = described(QPushButton(name), name, hint)
    made.setMenu(ClassMenu(session, made, only_current))
    return made


def offer_classes(
    box: QComboBox, session: Session, names: Sequence[str], first: str = "", prefix: str = ""
) -> None:
    """Each entry's data is its class, or None for ``first``. The chosen class stays chosen."""
    chosen, place, count = box.currentData(), box.currentIndex(), box.count()
    with QSignalBlocker(box):
        box.clear()
        if first:
            box.addItem(first)
        for name in names:
            box.addItem(class_icon(session, name), prefix + name, name)
        if (found := box.findData(chosen)) < 0 and box.count() == count:
            found = place  # A renamed class keeps its place.
        box.setCurrentIndex(max(0, found))
