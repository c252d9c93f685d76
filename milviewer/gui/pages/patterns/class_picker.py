"""Chooses one class: tabs for a few, a list for many."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QTabBar, QWidget

from milviewer.gui.state.session import Session
from milviewer.gui.widgets.class_choosers import offer_classes
from milviewer.gui.widgets.controls import chooser, described, row
from milviewer.gui.widgets.painting import class_icon
from milviewer.gui.widgets.text import tip, unmnemonic

_MOST_TABS = 4


class ClassPicker(QWidget):
    chosen = Signal(int)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        hint = "Show the patterns of this class"
        self.tabs = described(QTabBar(expanding=False), "Class", hint)
        self.tabs.setElideMode(Qt.TextElideMode.ElideMiddle)
        self.tabs.currentChanged.connect(self.chosen)
        self.list = chooser("Class", hint, 22)
        self.list.activated.connect(self.chosen)
        self.setLayout(row(self.tabs, self.list, None))

    def show_classes(self, names: tuple[str, ...]) -> None:
        few = len(names) <= _MOST_TABS
        self.tabs.setVisible(few)
        self.list.setVisible(not few)
        offer_classes(self.list, self._session, names)
        with QSignalBlocker(self.tabs):
            while self.tabs.count():
                self.tabs.removeTab(0)
            for name in names if few else ():
                tab = self.tabs.addTab(class_icon(self._session, name), unmnemonic(name))
                self.tabs.setTabToolTip(tab, tip(name))

    def set_current(self, index: int) -> None:
        """Without `chosen`."""
        with QSignalBlocker(self.tabs):
            self.tabs.setCurrentIndex(index)
        self.list.setCurrentIndex(index)
