"""What the user has told the model to leave alone: one link, to a list with a way back for each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from milviewer.core.phrases import count_of
from milviewer.gui.background.jobs import Latest
from milviewer.gui.background.renderers import crop
from milviewer.gui.state import corrections
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import button, column, row
from milviewer.gui.widgets.table import Cell, Strip, TableColumn, TableView
from milviewer.workflow.inputs.edits import Edits, Kind
from milviewer.workflow.pipeline.stages import Prepared

_CROPS = 10


@dataclass(frozen=True)
class _Entry:
    title: str
    kinds: Sequence[Kind]
    """What it looks like. Marks have none."""
    take_back: Callable[[Edits], Edits]


def _entries(edits: Edits) -> list[_Entry]:
    """The clusters that were ignored under one name, such as a family's, are one entry."""
    by_name: dict[str, list[Kind]] = {}
    for kind in edits.ignored:
        by_name.setdefault(kind.name, []).append(kind)
    entries = [
        _Entry(f"Ignored: {name}", kinds, partial(Edits.stop_ignoring, kinds=kinds))
        for name, kinds in by_name.items()
    ]
    if marks := {mark for mark in edits.marks if mark.kind == "ignore"}:
        title = f"Ignored: {count_of(len(marks), 'marked thing')}"
        entries.append(_Entry(title, (), partial(Edits.unmark, marks=marks)))
    for pattern in edits.switched_off:
        title = f"Switched off: {' + '.join(kind.name for kind in pattern)}"
        entries.append(
            _Entry(title, pattern, partial(Edits.switch_off, pattern=pattern, off=False))
        )
    return entries


class LeftOut(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        hint = "List what is ignored or switched off, and bring it back"
        self._link = button("Left out", lambda: LeftOutList(self, session).open(), hint, "link")
        self.setLayout(column(self._link))
        self.hide()
        session.training.labels_changed.connect(self._refresh)

    def _refresh(self) -> None:
        count = len(_entries(self._session.document.edits))
        self.setVisible(bool(count))
        self._link.setText(f"{count_of(count, 'thing')} left out…")


class LeftOutList(QDialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent)
        self.setWindowTitle("Left out")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._session, self._entries = session, list[_Entry]()
        self.table = TableView(session, "Left out", side=64)
        self.table.setSelectionMode(TableView.SelectionMode.ExtendedSelection)
        self.table.horizontalHeader().hide()
        self._examples = Latest(session.jobs, self._show)
        self.finished.connect(self._stop)
        some = button("Bring back", self._bring_back_selected, "Let what is selected count again")
        every = button("Bring back all", lambda: self._bring_back(self._entries))
        buttons = row(some, every, None, button("Close", self.reject))
        self.setLayout(column((self.table, 1), buttons, margin=10))
        session.training.labels_changed.connect(self._refresh)
        self._refresh()
        self.resize(720, min(self.table.full_height + buttons.sizeHint().height() + 30, 520))

    def _stop(self) -> None:
        self._examples.cancel()

    def _refresh(self) -> None:
        self._entries = entries = _entries(self._session.document.edits)
        if not entries:
            self.accept()
            return
        self._show([Cell(entry.title) for entry in entries])
        self.table.set_current(0)
        if study := self._session.training.reached(Prepared):
            side = self.table.picture_side
            self._examples.request(lambda _: [_pictured(study, one, side) for one in entries])

    def _show(self, cells: list[Cell]) -> None:
        self.table.show_rows(np.arange(len(cells)), [TableColumn("", cells.__getitem__)])

    def _bring_back_selected(self) -> None:
        selected = self.table.selectionModel().selectedRows()
        self._bring_back([self._entries[index.row()] for index in selected])

    def _bring_back(self, entries: Sequence[_Entry]) -> None:
        corrections.bring_back(self._session, [entry.take_back for entry in entries])


def _pictured(study: Prepared, entry: _Entry, side: int) -> Cell:
    each = [rows.tolist() for rows in study.kinds.rows_of_each(entry.kinds[:_CROPS])]
    rows = [row for turn in range(_CROPS) for own in each for row in own[turn : turn + 1]]
    if not rows:
        return Cell(entry.title)
    return Cell(strips=[Strip([crop(study, row, side) for row in rows[:_CROPS]], entry.title)])
