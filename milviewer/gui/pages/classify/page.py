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
from milviewer.data.dataset import Dataset
from milviewer.data.folders.file_kinds import IMAGE_SUFFIXES
from milviewer.gui.pages.base import Page
from milviewer.gui.pages.classify import saving
from milviewer.gui.pages.classify.drop_area import DropArea
from milviewer.gui.pages.classify.pasting import image_in, paths_in, save_pasted
from milviewer.gui.pages.classify.queue import ClassificationQueue
from milviewer.gui.pages.classify.tiles import classification_tile
from milviewer.gui.state.selection import Overlay
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import button, column, described, panel, row
from milviewer.gui.widgets.dialogs import TABLES, ask_folder, ask_open_paths
from milviewer.gui.widgets.gallery import Gallery
from milviewer.gui.widgets.text import ElidedLabel
from milviewer.workflow.export.masks import MaskFolder
from milviewer.workflow.export.overlays import OverlayFolder
from milviewer.workflow.inference.model import Model
from milviewer.workflow.inputs.labelling import UNLABELLED
from milviewer.workflow.inputs.study import Study
from milviewer.workflow.pipeline.stages import Trained

_TILE_SIDE = 156


class ClassifyPage(Page[tuple[Model | None]]):
    title = "Classify"
    sentence = "Give the model something new, and see what it makes of it and why."
    awaited = "The answers"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.queue = ClassificationQueue(session, self)
        self._pasted: QTemporaryDir | None = None
        self._paste_numbers = itertools.count(1)
        self.model_note = ElidedLabel()
        hint = "Put the model file aside, and use the model learned from the open data"
        self.use_trained = button(
            "Use the trained model", lambda: session.document.use_model(None), hint, "link"
        )
        self.drop_area = DropArea(
            session, self.choose_files, self._choose_folder, self._add_unlabelled
        )
        self.gallery = Gallery(session, "Answers", _TILE_SIDE, lines=2)
        self.summary = ElidedLabel(role="muted")
        self.resume = button("Continue", self.queue.restart, "Classify the rest")
        hint = "Orange speaks for the class, and striped blue against it"
        self.evidence = described(QCheckBox("Evidence"), "Evidence on thumbnails", hint)
        self.evidence.setChecked(True)
        add = self._menu_button("Add", "Classify more. Dropping and pasting work too.")
        export = self._menu_button("Export", "Save the answers, their evidence, masks or spots")
        add.menu().addAction("Files…", self.choose_files)
        export.menu().addAction("Answers as CSV…", self.export_answers)
        save_pictures = partial(saving.export_overlays, self, session, self.queue)
        save_spots = partial(saving.export_spots, self, session, self.queue)
        self._image_actions = [
            add.menu().addAction("A folder…", self._choose_folder),
            export.menu().addAction("Evidence as pictures…", lambda: save_pictures(OverlayFolder)),
            export.menu().addAction("Masks as pictures…", lambda: save_pictures(MaskFolder)),
            export.menu().addAction("Spots as CSV…", save_spots),
        ]
        self._unlabelled = add.menu().addAction("The unlabelled pictures", self._add_unlabelled)
        clear = button("Clear", self._clear, "Empty this page. No file is touched.")
        bar = row((self.summary, 1), self.resume, self.evidence, add, export, clear)
        self._results = panel(column(bar, (self.gallery, 1)))
        self._faces = QStackedWidget()
        self._faces.addWidget(self.drop_area)
        self._faces.addWidget(self._results)
        self.body.setLayout(column(row((self.model_note, 1), self.use_trained), (self._faces, 1)))
        self.evidence.toggled.connect(self._show_answers)
        self.gallery.chosen.connect(self._select)
        self.queue.changed.connect(self._show_answers)
        self.queue.first_answered.connect(self._show_first)
        session.document.opened.connect(self.queue.clear)
        session.document.model_loaded.connect(self.refresh)
        session.training.labels_changed.connect(self._show_answers)
        session.training.status_changed.connect(self._show_model)

    def shown_study(self) -> Study | None:
        return self.session.training.study if self.session.document.loaded_model is None else None

    def key(self) -> tuple[Model | None]:
        return (self.session.model,)

    def draw(self, key: tuple[Model | None]) -> None:
        self.queue.catch_up()
        self._show_answers()

    def show_selection(self, key: tuple[Model | None]) -> None:
        self._show_model()
        self._mark()

    def _show_model(self) -> None:
        document, training = self.session.document, self.session.training
        self.model_note.setText(self._model_in_words())
        self.use_trained.setVisible(bool(document.loaded_model and training.reached(Trained)))

    def _mark(self) -> None:
        position = self.queue.position_of(self.session.selection.current.classification)
        if self.gallery.currentIndex().row() != (-1 if position is None else position):
            self.gallery.set_current(position)

    def add_paths(self, paths: Sequence[Path]) -> None:
        if paths:
            self.queue.add([path.absolute() for path in paths])

    def add_mime(self, mime: QMimeData) -> bool:
        """Take the files or the picture that a drop or the clipboard holds, if there are any."""
        if paths := paths_in(mime):
            self.add_paths(paths)
        elif (image := image_in(mime)) is not None:
            self._pasted = self._pasted or QTemporaryDir()
            target = Path(self._pasted.path()) / f"pasted {next(self._paste_numbers)}.png"
            self.session.jobs.start(
                partial(save_pasted, image, target), lambda path: self.add_paths([path])
            )
        else:
            return False
        return True

    def choose_files(self) -> None:
        kind = TABLES if self._takes_tables() else ("Pictures", IMAGE_SUFFIXES)
        self.add_paths(ask_open_paths(self, "Choose what to classify", *kind))

    def export_answers(self) -> None:
        if self.queue.inputs and self.session.model is not None:
            saving.export_table(self, self.session, self.queue)
        else:
            self.session.announced.emit("There are no answers yet: drop something on Classify.")

    def _menu_button(self, name: str, hint: str) -> QPushButton:
        made = described(QPushButton(name), name, hint)
        made.setMenu(QMenu(made))
        return made

    def _takes_tables(self) -> bool:
        model = self.session.model
        return not (model or self.session).kind.has_pictures

    def _model_in_words(self) -> str:
        session, model, study = self.session, self.session.model, self.session.training.study
        if model is not None:
            classes = f"{count_of(len(model.classes), 'class')}: {', '.join(model.classes[:20])}"
            if session.document.loaded_model is not None or study is None:
                return f"Using the model file {model.title}, with {classes}."
            return f"Using the model learned from {study.dataset.source.name}, with {classes}."
        if session.training.provisional and session.training.reached(Trained):
            return "Answers wait for the final model."
        if session.training.running:
            return "The model is still being learned."
        reason = session.training.error or (study.obstacle if study else None)
        return reason or "There is no model yet: press Train, or open a model file."

    def _unlabelled_images(self) -> Ints:
        study, labelling = self.session.training.study, self.session.training.labelling
        if not (study and labelling) or self._takes_tables() or not study.kind.has_pictures:
            return np.empty(0, np.int64)
        images = np.flatnonzero((labelling.labels == UNLABELLED) & ~labelling.excluded)
        dataset = study.dataset
        # A case that only a table joins has no folder to classify. Images shows its answer.
        joined = images[labelling.cases.leaders[images] != images]
        if len(joined) and _input_of(dataset, joined[0]) == dataset.path(joined[0]):
            return images[:0]
        return images

    def _show_answers(self) -> None:
        queue, tables, unlabelled = self.queue, self._takes_tables(), len(self._unlabelled_images())
        if queue.model is None or not queue.inputs:
            self.gallery.clear()
            self.drop_area.show_prompt(tables, len(queue.inputs), unlabelled)
            self._faces.setCurrentWidget(self.drop_area)
            return
        evidence = self.evidence.isChecked()
        make = partial(
            classification_tile, queue.model, queue.classifications, queue.edition, evidence
        )
        self.gallery.show_tiles(
            len(queue.classifications), make, "Classifying…" if queue.busy else ""
        )
        noun = "bag" if tables else "case" if queue.model.by_case else "picture"
        self.summary.setText(_summary(queue.tally, noun))
        self.resume.setVisible(queue.stopped_short)
        self.evidence.setVisible(not tables)
        self._unlabelled.setVisible(unlabelled > 0)
        for action in self._image_actions:
            action.setVisible(not tables)
        self._faces.setCurrentWidget(self._results)
        self._mark()

    def _select(self, position: int) -> None:
        """Coming from the dataset, the inspector turns to the evidence; after that it stays."""
        selection, chosen = self.session.selection, self.queue.classifications[position]
        overlay = (
            selection.current.overlay if selection.current.classification else Overlay.EVIDENCE
        )
        selection.select(classification=chosen, overlay=overlay)

    def _show_first(self, position: int) -> None:
        """The user may have gone on to another page, whose selection must then stay."""
        if self.isVisible() or self.session.selection.current.classification is not None:
            self._select(position)

    def _choose_folder(self) -> None:
        if folder := ask_folder(self, "Choose a folder to classify"):
            self.add_paths([folder])

    def _add_unlabelled(self) -> None:
        if (study := self.session.training.study) is not None:
            dataset, images = study.dataset, self._unlabelled_images()
            self.session.jobs.start(
                lambda _: dict.fromkeys(_input_of(dataset, image) for image in images),
                self.queue.add,
            )

    def _clear(self) -> None:
        self.queue.clear()
        if self.session.selection.current.classification is not None:
            self.session.selection.select(image=None)


def _input_of(dataset: Dataset, image: int) -> Path:
    """The picture, or its case's folder."""
    path, case = dataset.path(image), f"/{dataset.case_name(image)}"
    return next((folder for folder in path.parents if folder.as_posix().endswith(case)), path)


def _summary(tally: dict[str, int], noun: str) -> str:
    parts = [f"{count_of(tally['familiar'] + tally['unfamiliar'], noun)} classified"]
    words = {"unfamiliar": "unfamiliar", "failed": "unreadable", "waiting": "to go"}
    return ", ".join(
        parts + [f"{tally[key]:,} {word}" for key, word in words.items() if tally[key]]
    )
