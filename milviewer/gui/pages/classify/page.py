"""The Classify page."""

import itertools
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QMimeData, QTemporaryDir
from PySide6.QtWidgets import QCheckBox, QMenu, QPushButton, QStackedWidget

from milviewer.core.arrays import Ints
from milviewer.core.phrases import count_of
from milviewer.data.folders.file_kinds import IMAGE_SUFFIXES
from milviewer.gui.pages.base import Page
from milviewer.gui.pages.classify import saving
from milviewer.gui.pages.classify.invitation import Invitation
from milviewer.gui.pages.classify.pasting import image_in, paths_in, save_pasted
from milviewer.gui.pages.classify.tiles import verdict_tile
from milviewer.gui.pages.classify.tray import Tray
from milviewer.gui.state.selection import Overlay
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import button, column, described, panel, row
from milviewer.gui.widgets.dialogs import TABLES, ask_folder, ask_open_paths
from milviewer.gui.widgets.gallery import Gallery
from milviewer.gui.widgets.text import ElidedLabel
from milviewer.workflow.inputs.labelling import UNLABELLED
from milviewer.workflow.pipeline.study import Study

_TILE_SIDE = 156


class ClassifyPage(Page):
    title = "Classify"
    sentence = "Give the model something new, and see what it makes of it and why."
    awaited = "The answers"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.tray = Tray(session, self)
        self._pasted: QTemporaryDir | None = None
        self._paste_numbers = itertools.count(1)
        self.model_note = ElidedLabel()
        hint = "Put the model file aside, and use the model learned from the open data"
        self.use_trained = button("Use the trained model", self._use_trained, hint, "link")
        self.invitation = Invitation(
            session, self.choose_files, self._choose_folder, self._add_unlabelled
        )
        self.gallery = Gallery(session, "Answers", _TILE_SIDE, lines=2)
        self.summary = ElidedLabel(role="muted")
        self.resume = button("Continue", self.tray.restart, "Classify the rest")
        hint = "Orange speaks for the class, and striped blue against it"
        self.evidence = described(QCheckBox("Evidence"), "Evidence on thumbnails", hint)
        self.evidence.setChecked(True)
        add = self._menu_button("Add", "Classify more. Dropping and pasting work too.")
        export = self._menu_button("Export", "Save the answers, or pictures of their evidence")
        add.menu().addAction("Files…", self.choose_files)
        export.menu().addAction("Answers as CSV…", self.export_answers)
        self._image_actions = [
            add.menu().addAction("A folder…", self._choose_folder),
            export.menu().addAction("Evidence as pictures…", self._export_overlays),
        ]
        self._unlabelled = add.menu().addAction("The unlabelled pictures", self._add_unlabelled)
        clear = button("Clear", self._clear, "Empty this page. No file is touched.")
        bar = row((self.summary, 1), self.resume, self.evidence, add, export, clear)
        self._results = panel(column(bar, (self.gallery, 1)))
        self._faces = QStackedWidget()
        self._faces.addWidget(self.invitation)
        self._faces.addWidget(self._results)
        self.body.setLayout(column(row((self.model_note, 1), self.use_trained), (self._faces, 1)))
        self.evidence.toggled.connect(self._show_answers)
        self.gallery.chosen.connect(self._select)
        self.tray.changed.connect(self._show_answers)
        self.tray.first_answered.connect(self._show_first)

    def shown_study(self) -> Study | None:
        return self.session.study if self.session.loaded_model is None else None

    def waits_for(self) -> str | None:
        return None

    def refresh(self) -> None:
        self.tray.catch_up()
        session = self.session
        self.model_note.setText(self._model_in_words())
        has_own = session.study is not None and session.study.model is not None
        self.use_trained.setVisible(session.loaded_model is not None and has_own)
        self._show_answers()

    def show_selection(self) -> None:
        position = self.tray.position_of(self.session.selection.verdict)
        if self.gallery.currentIndex().row() != (-1 if position is None else position):
            self.gallery.set_current(position)

    def add_paths(self, paths: Sequence[Path]) -> None:
        if paths:
            self.tray.add([path.absolute() for path in paths])

    def add_mime(self, mime: QMimeData) -> bool:
        """Take the files or the picture that a drop or the clipboard holds, if there are any."""
        if paths := paths_in(mime):
            self.add_paths(paths)
        elif (image := image_in(mime)) is not None:
            self._pasted = self._pasted or QTemporaryDir()
            target = Path(self._pasted.path()) / f"pasted {next(self._paste_numbers)}.png"
            self.session.jobs.start(partial(save_pasted, image, target), self._add_pasted)
        else:
            return False
        return True

    def choose_files(self) -> None:
        kind = TABLES if self._takes_tables() else ("Pictures", IMAGE_SUFFIXES)
        self.add_paths(ask_open_paths(self, "Choose what to classify", *kind))

    def export_answers(self) -> None:
        if self.tray.inputs and self.session.model is not None:
            saving.export_table(self, self.session, self.tray)
        else:
            self.session.announced.emit("There are no answers yet: drop something on Classify.")

    def _menu_button(self, name: str, hint: str) -> QPushButton:
        made = described(QPushButton(name), name, hint)
        made.setMenu(QMenu(made))
        return made

    def _takes_tables(self) -> bool:
        model = self.session.model
        return self.session.noun == "bag" if model is None else model.extractor is None

    def _model_in_words(self) -> str:
        session, model, study = self.session, self.session.model, self.session.study
        if model is not None:
            classes = f"{count_of(len(model.classes), 'class')}: {', '.join(model.classes[:20])}"
            if session.loaded_model is not None or study is None:
                return f"Using the model file {model.title}, with {classes}."
            return f"Using the model learned from {study.dataset.source.name}, with {classes}."
        if session.learning:
            return "The model is still being learned."
        reason = session.problem or (study.obstacle if study else None)
        return reason or "There is no model yet: press Train, or open a model file."

    def _unlabelled_images(self) -> Ints:
        labelling = self.session.labelling
        if labelling is None or self._takes_tables() or self.session.noun == "bag":
            return np.empty(0, np.int64)
        return np.flatnonzero((labelling.labels == UNLABELLED) & ~labelling.excluded)

    def _show_answers(self) -> None:
        tray, tables, unlabelled = self.tray, self._takes_tables(), len(self._unlabelled_images())
        if tray.model is None or not tray.inputs:
            self.gallery.clear()
            self.invitation.invite(tables, len(tray.inputs), unlabelled)
            self._faces.setCurrentWidget(self.invitation)
            return
        evidence = self.evidence.isChecked()
        make = partial(verdict_tile, tray.model, tray.verdicts, tray.edition, evidence)
        self.gallery.show_tiles(len(tray.verdicts), make, "Classifying…" if tray.busy else "")
        self.summary.setText(_summary(tray.tally, "bag" if tables else "picture"))
        self.resume.setVisible(tray.stopped_short)
        self.evidence.setVisible(not tables)
        self._unlabelled.setVisible(unlabelled > 0)
        for action in self._image_actions:
            action.setVisible(not tables)
        self._faces.setCurrentWidget(self._results)
        self.show_selection()

    def _select(self, position: int) -> None:
        self.session.select(verdict=self.tray.verdicts[position], **self._first_overlay())

    def _first_overlay(self) -> dict[str, Overlay]:
        """Coming from the dataset, the inspector turns to the evidence; after that it stays."""
        return {"overlay": Overlay.EVIDENCE} if self.session.selection.verdict is None else {}

    def _show_first(self, position: int) -> None:
        """The user may have gone on to another page, whose selection must then stay."""
        if self.isVisible() or self.session.selection.verdict is not None:
            self._select(position)

    def _add_pasted(self, path: Path) -> None:
        self.add_paths([path])

    def _choose_folder(self) -> None:
        if folder := ask_folder(self, "Choose a folder to classify"):
            self.add_paths([folder])

    def _add_unlabelled(self) -> None:
        if (study := self.session.study) is not None:
            dataset, images = study.dataset, self._unlabelled_images()
            self.session.jobs.start(
                lambda _: dict.fromkeys(map(dataset.path, images)), self.tray.add
            )

    def _export_overlays(self) -> None:
        saving.export_overlays(self, self.session, self.tray)

    def _use_trained(self) -> None:
        self.session.use_model(None)

    def _clear(self) -> None:
        self.tray.clear()
        if self.session.selection.verdict is not None:
            self.session.select(image=None)


def _summary(tally: dict[str, int], noun: str) -> str:
    parts = [f"{count_of(tally['familiar'] + tally['unfamiliar'], noun)} classified"]
    words = {"unfamiliar": "unfamiliar", "failed": "unreadable", "waiting": "to go"}
    return ", ".join(
        parts + [f"{tally[key]:,} {word}" for key, word in words.items() if tally[key]]
    )
