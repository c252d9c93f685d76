"""The model and the delegate of views that make each item only when it is needed."""

from collections.abc import Callable

from PySide6.QtCore import QAbstractListModel, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

Index = QModelIndex | QPersistentModelIndex
_Paint = Callable[[QPainter, QStyleOptionViewItem, Index], None]


class ListModel(QAbstractListModel):
    """``describe`` gives the data of a row in a role."""

    def __init__(self, parent: QObject, describe: Callable[[int, int], object]) -> None:
        super().__init__(parent)
        self.count, self._describe = 0, describe

    def reset_to(self, count: int) -> None:
        self.beginResetModel()
        self.count = count
        self.endResetModel()

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return self.count

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        return self._describe(index.row(), role) if index.isValid() else None


class Delegate(QStyledItemDelegate):
    def __init__(self, parent: QObject, paint: _Paint) -> None:
        super().__init__(parent)
        self._paint = paint

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._paint(painter, option, index)
        painter.restore()
