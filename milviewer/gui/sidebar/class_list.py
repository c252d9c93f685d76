"""The classes, with their symbols and counts."""

import numpy as np
from PySide6.QtCore import QItemSelectionModel, QPoint, Qt
from PySide6.QtWidgets import QHeaderView, QMenu, QTreeWidget, QTreeWidgetItem

from milviewer.core.phrases import count_of
from milviewer.gui.app.commands import prompts
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.painting import class_icon
from milviewer.gui.widgets.text import tip
from milviewer.workflow.inputs.labelling import UNLABELLED

_ROWS_SHOWN = 12
_UNSELECTED = QItemSelectionModel.SelectionFlag.NoUpdate
_CLASS = Qt.ItemDataRole.UserRole


class ClassList(QTreeWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(columnCount=2)
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self._session = session
        self.setAccessibleName("Classes")
        self.setProperty("role", "plain")
        self.setUniformRowHeights(True)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._offer_menu)
        self.itemClicked.connect(self._open)
        self.itemActivated.connect(self._open)
        session.training.labels_changed.connect(self._refresh)
        session.document.model_loaded.connect(self._refresh)
        session.theme.changed.connect(self._refresh)

    def _refresh(self) -> None:
        session, labelling = self._session, self._session.training.labelling
        counts: dict[str | None, int] = {}
        if labelling is not None:
            cases = labelling.by_case
            counts.update(cases.counts.items())
            if unlabelled := int(((cases.labels == UNLABELLED) & ~cases.excluded).sum()):
                counts[None] = unlabelled
        elif session.model is not None:
            counts = dict.fromkeys(session.model.classes, -1)
        current, study = self.currentIndex().row(), session.training.study
        self.clear()
        for name, count in counts.items():
            item = QTreeWidgetItem(self, [name or "No class", f"{count:,}" if count >= 0 else ""])
            size = f": {count_of(count, study.unit)}" if study and count >= 0 else ""
            item.setData(0, _CLASS, name)
            item.setIcon(0, class_icon(session, name))
            item.setToolTip(
                0, tip(f"{item.text(0)}{size}\nClick to see them; right-click to rename.")
            )
            item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            item.setForeground(1, session.colour(None))
        self.selectionModel().setCurrentIndex(self.model().index(current, 0), _UNSELECTED)
        self.setFixedHeight(min(len(counts), _ROWS_SHOWN) * max(0, self.sizeHintForRow(0)) + 2)

    def _open(self, item: QTreeWidgetItem) -> None:
        name, labelling = item.data(0, _CLASS), self._session.training.labelling
        self.clearSelection()
        if labelling is not None:
            number = UNLABELLED if name is None else labelling.classes.index(name)
            self._session.show_images(item.text(0), np.flatnonzero(labelling.labels == number))

    def _offer_menu(self, at: QPoint) -> None:
        if self._session.training.study is None:
            return
        item, session = self.itemAt(at), self._session
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if item is not None and (name := item.data(0, _CLASS)) is not None:
            menu.addAction("Rename or merge…", lambda: prompts.rename_class(self, session, name))
        menu.addAction("New class…", lambda: prompts.add_class(self, session))
        menu.popup(self.viewport().mapToGlobal(at))
