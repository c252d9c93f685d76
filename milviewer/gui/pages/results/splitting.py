"""How the data was split, and the copies that had to stay on one side."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from milviewer.core.arrays import Ints
from milviewer.core.phrases import encodable, listing
from milviewer.gui.background.renderers import thumbnail
from milviewer.gui.pages.base import Computed
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import button, column, row
from milviewer.gui.widgets.table import Cell, Strip, TableColumn, TableView
from milviewer.gui.widgets.text import label
from milviewer.workflow.export.summaries import split_account
from milviewer.workflow.pipeline.stages import Completed

_SIDE = 56
_PICTURES = 16
_COPIES, _CONFLICTS, _SHARED = "Copies", "Conflicting copies", "Shared with the test set"
_HINTS = {
    _COPIES: "Every copy and near-copy, group after group",
    _CONFLICTS: "Copies that have different classes",
    _SHARED: "Left out of training, since the test set holds a copy or one of the same group",
}


@dataclass(frozen=True, eq=False)
class _Copies:
    study: Completed
    text: str
    groups: tuple[Ints, ...]
    """Those with different classes come first."""
    sizes: Ints
    images: dict[str, Ints]


class Splitting(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._copies = Computed(session, self._show)
        self._text = label(wrap=True)
        self._links = {
            title: button(title, partial(self._open, title), hint, "link")
            for title, hint in _HINTS.items()
        }
        self.table = TableView(session, "Groups of copies", _SIDE)
        self.table.chosen.connect(self._select)
        self.table.activated.connect(self._open_group)
        layout = column(self._text, row(*self._links.values(), None), (self.table, 1), spacing=4)
        layout.setContentsMargins(0, 10, 0, 0)
        self.setLayout(layout)

    def show_study(self, study: Completed) -> None:
        self._copies.request(lambda _: _copies_of(study))

    def _show(self, copies: _Copies) -> None:
        study, groups = copies.study, copies.groups
        self._text.setText(copies.text)
        for title, link in self._links.items():
            link.setText(f"{title} ({len(copies.images[title]):,})")
            link.setVisible(len(copies.images[title]) > 0)
        columns = [
            TableColumn("Group of copies", partial(_pictures, copies, self.table.picture_side)),
            TableColumn("Class", lambda group: _classes(study, groups[group]), width=190),
            TableColumn("Size", lambda group: Cell(f"{len(groups[group]):,}"), copies.sizes, 64),
        ]
        self.table.show_rows(
            np.arange(len(groups)), columns if groups else [], "No copies were found."
        )

    def _open(self, title: str) -> None:
        if copies := self._copies.value:
            self._session.show_images(title, copies.images[title])

    def _select(self, group: int) -> None:
        if copies := self._copies.value:
            self._session.selection.select(image=int(copies.groups[group][0]))

    def _open_group(self) -> None:
        if (copies := self._copies.value) and (group := self.table.current) is not None:
            self._session.show_images("One group of copies", copies.groups[group])


def _copies_of(study: Completed) -> _Copies:
    grouping, evaluation = study.grouping, study.evaluation
    conflicting = {int(images[0]) for images in grouping.conflicts}
    groups = tuple(sorted(grouping.copies, key=lambda images: images[0] not in conflicting))
    none = np.empty(0, np.int64)
    images = {
        _COPIES: np.concatenate([none, *groups]),
        _CONFLICTS: np.concatenate([none, *grouping.conflicts]),
        _SHARED: np.array(evaluation.plan.shared, np.int64),
    }
    text = "\n".join([split_account(study), *grouping.notes, *evaluation.notes])
    return _Copies(study, text, groups, np.array([len(group) for group in groups]), images)


def _pictures(copies: _Copies, side: int, group: int) -> Cell:
    study, images = copies.study, copies.groups[group][:_PICTURES].tolist()
    names = [encodable(study.dataset.names[image].rpartition("/")[2]) for image in images]
    strip = Strip([thumbnail(study, image, side) for image in images], listing(names, 3))
    return Cell(strips=[strip], hint="Double-click to open this group in Images")


def _classes(study: Completed, images: Ints) -> Cell:
    numbers = np.unique(study.labelling.labels[images])
    names = [study.labelling.classes[number] for number in numbers[numbers >= 0]]
    if len(names) == 1:
        return Cell(names[0], names[0])
    return Cell(f"Conflict: {listing(names)}" if names else "No class")
