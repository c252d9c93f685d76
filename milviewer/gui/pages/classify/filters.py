"""The controls above the answers: their counts, which to show, and in what order."""

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QIcon, QResizeEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from milviewer.gui.pages.classify.browsing import Arrangement, Order, Query, State
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import chooser, column, described, name_finder, row
from milviewer.gui.widgets.painting import class_icon

_ORDERS = list(Order)
_MOST_ROWS = 3


class Counts(QListWidget):
    """A chip for each class and state, with its count. Choosing one shows those alone."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._keys: list[str | State | None] = []
        described(self, "Counts", "Click one to show those alone")
        self.setProperty("role", "chips")
        self.setIconSize(QSize(11, 11))
        self.setFlow(QListWidget.Flow.LeftToRight)
        self.setWrapping(True)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    @property
    def chosen(self) -> str | State | None:
        return self._keys[self.currentRow()] if self.currentRow() >= 0 else None

    def show_counts(self, shown: Arrangement, classes: tuple[str, ...]) -> None:
        chosen, counts = self.chosen, shown.counts
        named = dict.fromkeys((*classes, *(key for key in counts if isinstance(key, str))))
        keys = [None, *named, *(state for state in State if counts[state] or state is chosen)]
        with QSignalBlocker(self):
            if keys != self._keys:
                self.clear()
                for _ in keys:
                    self.addItem(QListWidgetItem())
                self._keys = keys
                self.setCurrentRow(keys.index(chosen) if chosen in keys else 0)
        for place, key in enumerate(keys):
            name = key.value if isinstance(key, State) else key or "All"
            self.item(place).setText(f"{name}  {counts[key]:,}")
            is_class = isinstance(key, str)
            self.item(place).setIcon(class_icon(self._session, name) if is_class else QIcon())
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        if self.count():
            self.doItemsLayout()
            first, last = (self.visualItemRect(self.item(n)) for n in (0, self.count() - 1))
            tall = max(first.height(), self.sizeHintForRow(min(1, self.count() - 1)))
            self.setFixedHeight(min(last.top() - first.top() + tall, _MOST_ROWS * tall) + 2)


class Filters(QWidget):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._folders: dict[str, str] = {}
        self.counts = Counts(session)
        self.folders = chooser("Folder", "Show one folder only", 10)
        self.folders.setProperty("role", "long")
        self.folders.addItem("All folders")
        self.words = name_finder()
        self.orders = chooser("Sort", "The order to show them in", 12)
        self.orders.addItems([order.value for order in Order])
        self.counts.currentRowChanged.connect(self.changed)
        for signal in (self.folders.activated, self.words.textChanged, self.orders.activated):
            signal.connect(self.changed)
        finding = row((self.folders, 1), (self.words, 1), (self.orders, 1))
        self.setLayout(column(self.counts, finding, spacing=6))

    @property
    def query(self) -> Query:
        folder = [None, *self._folders][self.folders.currentIndex()]
        order = _ORDERS[self.orders.currentIndex()]
        return Query(order, self.counts.chosen, folder, self.words.text())

    def follow(self, shown: Arrangement, classes: tuple[str, ...]) -> None:
        self.counts.show_counts(shown, classes)
        if shown.folders != self._folders:
            chosen, self._folders = self.query.folder, shown.folders
            self.folders.clear()
            self.folders.addItems(["All folders", *shown.folders.values()])
            if chosen in shown.folders:
                self.folders.setCurrentIndex([None, *shown.folders].index(chosen))

    def reset(self, order: Order | None = None) -> None:
        """Back to everything, without `changed`."""
        with QSignalBlocker(self):
            self.counts.setCurrentRow(0)
            self.folders.setCurrentIndex(0)
            self.words.clear()
            if order is not None:
                self.orders.setCurrentIndex(_ORDERS.index(order))
