"""The pictures of the inspected case, the most telling first."""

from dataclasses import replace
from functools import partial
from pathlib import PurePath

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from milviewer.core.phrases import count_of, encodable, signed
from milviewer.gui.background.renderers import photo
from milviewer.gui.inspector.inspection import Inspection, InspectionTarget
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import IconButton, column, row
from milviewer.gui.widgets.gallery import Gallery, Tile
from milviewer.gui.widgets.text import ElidedLabel
from milviewer.workflow.inference.explanation import CasePart

_SIDE = 56


class CaseStrip(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._shown: tuple[InspectionTarget, CasePart] | None = None
        self.heading = ElidedLabel(role="muted")
        self._open = IconButton("view-grid-outline", "Open this case in Images", self._open_images)
        self.gallery = gallery = Gallery(session, "Pictures of the case", _SIDE, classes=False)
        gallery.setWrapping(False)
        gallery.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        gallery.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        gallery.setHorizontalScrollMode(Gallery.ScrollMode.ScrollPerPixel)
        bar = gallery.horizontalScrollBar().sizeHint().height()
        gallery.setFixedHeight(gallery.cell_size().height() + bar + 2)
        gallery.chosen.connect(self._select)
        self.setLayout(column(row((self.heading, 1), self._open), gallery, spacing=2))
        self.hide()

    def show_case(self, found: Inspection | None) -> None:
        case = found.explanation.case if found and found.explanation else None
        self.setVisible(case is not None)
        if found is None or found.explanation is None or case is None:
            self._shown = None
            self.gallery.clear()
            return
        self._shown, count = (found.target, case), len(case.names)
        self.heading.setText(count_of(count, "picture") + ", most telling first" * (count > 1))
        self._open.setVisible(found.target.classification is None)
        self.gallery.show_tiles(count, partial(_tile, found.target, case, found.explanation.label))
        self.gallery.mark_among(case.evidence.ranking, case.picture)

    def _select(self, position: int) -> None:
        if self._shown is None:
            return
        (target, case), study = self._shown, self._session.training.study
        place, select = int(case.evidence.ranking[position]), self._session.selection.select
        if (new := target.classification) is not None:
            one, moved = new.pictures[place], replace(case, picture=place)
            select(classification=replace(new, files=one.files, digest=one.digest, case=moved))
        elif study is not None and case.names[place] in study.dataset.positions:
            select(image=study.dataset.positions[case.names[place]], fold=target.fold)

    def _open_images(self) -> None:
        if self._shown is not None and (study := self._session.training.study) is not None:
            (target, case), positions = self._shown, study.dataset.positions
            names = (case.names[place] for place in case.evidence.ranking.tolist())
            images = np.array([positions[name] for name in names if name in positions], np.int64)
            self._session.show_images(f"{target.case}, most telling first", images)


def _tile(target: InspectionTarget, case: CasePart, label: str, position: int, side: int) -> Tile:
    place = int(case.evidence.ranking[position])
    name, evidence, files = case.names[place], signed(case.evidence.totals[place]), None
    if target.classification is not None:
        files = target.classification.pictures[place].files
    elif target.explainer is not None:
        dataset = target.explainer.dataset
        files = dataset.files(dataset.positions[name])
    hint = f"{encodable(PurePath(name).name)}\nEvidence for {label}: {evidence}"
    picture = None if files is None else photo(files, side, target.reading)
    return Tile(picture, evidence, hint=hint)
