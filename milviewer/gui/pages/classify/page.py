"""The Classify page."""

import itertools
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QMimeData, QTemporaryDir
from PySide6.QtWidgets import QMenu, QPushButton, QStackedWidget

from milviewer.core.arrays import Ints
from milviewer.core.phrases import count_of
from milviewer.data.dataset import Dataset
from milviewer.data.folders.file_kinds import IMAGE_SUFFIXES
from milviewer.gui.pages.base import Page
from milviewer.gui.pages.classify.board import Board
from milviewer.gui.pages.classify.browsing import Order
from milviewer.gui.pages.classify.drop_area import DropArea
from milviewer.gui.pages.classify.pasting import image_in, paths_in, save_pasted
from milviewer.gui.pages.classify.queue import ClassificationQueue
from milviewer.gui.pages.classify.saving import Saver
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import button, column, described, panel, row
from milviewer.gui.widgets.dialogs import TABLES, ask_folder, ask_open_paths
from milviewer.gui.widgets.text import ElidedLabel
from milviewer.workflow.export.masks import MaskFolder
from milviewer.workflow.export.overlays import OverlayFolder
from milviewer.workflow.inference.model import Model
from milviewer.workflow.inputs.labelling import UNLABELLED
from milviewer.workflow.inputs.study import Study
from milviewer.workflow.pipeline.stages import Trained


class ClassifyPage(Page[tuple[Model | None]]):
    title = "Classify"
    sentence = "Give the model something new, and see what it makes of it and why."
    awaited = "The answers"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.queue = ClassificationQueue(session, self)
        self._pasted: QTemporaryDir | None = None
        self._pasted_files: set[Path] = set()
        self._paste_numbers = itertools.count(1)
        self.model_note = ElidedLabel()
        hint = "Put the model file aside, and use the model learned from the open data"
        self.use_trained = button(
            "Use the trained model", lambda: session.document.use_model(None), hint, "link"
        )
        self.drop_area = DropArea(
            session,
            self.choose_files,
            self._choose_folder,
            self.choose_watched,
            self._add_unlabelled,
        )
        self.board = Board(session, self.queue, self._pasted_files)
        self.gallery = self.board.grid
        self.resume = button("Continue", self.queue.resume, "Classify the rest")
        self.watched = ElidedLabel()
        stop = button("Stop watching", self.queue.stop_watching, "The answers so far stay")
        watching = row((self.watched, 1), stop)
        watching.setContentsMargins(10, 3, 3, 3)
        self._watching = panel(watching, "card")
        add = self._menu_button("Add", "Classify more. Dropping and pasting work too.")
        hint = "Save the answers that are shown, in their order; or their evidence, masks or spots"
        self._export = self._menu_button("Export", hint)
        exports = self._export.menu()
        self._saver = saver = Saver(self, session, self.queue, self.board)
        add.menu().addAction("Files…", self.choose_files)
        exports.addAction("Answers as CSV…", saver.table)
        self._image_actions = [
            add.menu().addAction("A folder…", self._choose_folder),
            add.menu().addAction("Watch a folder…", self.choose_watched),
            exports.addAction("Evidence as pictures…", lambda: saver.pictures(OverlayFolder)),
            exports.addAction("Masks as pictures…", lambda: saver.pictures(MaskFolder)),
            exports.addAction("Spots as CSV…", saver.spots),
        ]
        self._unlabelled = add.menu().addAction("The unlabelled pictures", self._add_unlabelled)
        clear = button("Clear", self._clear, "Empty this page. No file is touched.")
        board = self.board
        bar = row((board.summary, 1), self.resume, board.evidence, add, self._export, clear)
        self._results = panel(column(bar, (board, 1), spacing=6))
        self._faces = QStackedWidget()
        self._faces.addWidget(self.drop_area)
        self._faces.addWidget(self._results)
        top = row((self.model_note, 1), self.use_trained)
        self.body.setLayout(column(top, self._watching, (self._faces, 1), spacing=6))
        self.queue.changed.connect(self._show_answers)
        self.board.arranged.connect(self._name_export)
        session.document.opened.connect(self._clear)
        session.document.model_loaded.connect(self.refresh)
        session.training.labels_changed.connect(self._show_answers)
        session.training.status_changed.connect(self._show_model)

    @property
    def can_watch(self) -> bool:
        has_model = self.session.model or self.session.training.study
        return has_model is not None and not self._takes_tables()

    def shown_study(self) -> Study | None:
        return self.session.training.study if self.session.document.loaded_model is None else None

    def key(self) -> tuple[Model | None]:
        return (self.session.model,)

    def draw(self, key: tuple[Model | None]) -> None:
        self.queue.catch_up(self.board.in_sight())
        self._show_answers()

    def show_selection(self, key: tuple[Model | None]) -> None:
        self._show_model()
        self.board.refresh()

    def _show_model(self) -> None:
        document, training = self.session.document, self.session.training
        self.model_note.setText(self._model_in_words())
        self.use_trained.setVisible(bool(document.loaded_model and training.reached(Trained)))

    def add_paths(self, paths: Sequence[Path]) -> None:
        if paths:
            self.board.filters.reset()
            self.queue.add([path.absolute() for path in paths])

    def add_mime(self, mime: QMimeData) -> bool:
        """Take the files or the picture that a drop or the clipboard holds, if there are any."""
        if paths := paths_in(mime):
            self.add_paths(paths)
        elif (image := image_in(mime)) is not None:
            self._pasted = self._pasted or QTemporaryDir()
            folder = Path(self._pasted.path(), "pasted")
            folder.mkdir(exist_ok=True)
            self._pasted_files.add(target := folder / f"pasted {next(self._paste_numbers)}.png")
            self.session.jobs.start(
                partial(save_pasted, image, target), lambda path: self.add_paths([path])
            )
        else:
            return False
        return True

    def choose_files(self) -> None:
        kind = TABLES if self._takes_tables() else ("Pictures", IMAGE_SUFFIXES)
        self.add_paths(ask_open_paths(self, "Choose what to classify", *kind))

    def choose_watched(self) -> None:
        if folder := ask_folder(self, "Choose a folder to watch"):
            self.session.page_requested.emit(self.title)
            self.board.filters.reset(Order.NEWEST)
            self.queue.start_watching(folder.absolute())

    def export_answers(self) -> None:
        if self.queue.inputs and self.session.model is not None:
            self._saver.table(everything=True)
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
        self._watching.setVisible(queue.watch is not None)
        if (watch := queue.watch) is not None:
            said = "Cannot reach {}: waiting for it." if watch.missing else "Watching {}"
            coming = f": {count_of(watch.waiting, 'file')} to go" if watch.waiting else ""
            self.watched.setText(said.format(watch.roots[0]) + coming)
        self.board.refresh()
        if queue.model is None or not queue.inputs:
            self.drop_area.show_prompt(tables, len(queue.inputs), unlabelled)
            self._faces.setCurrentWidget(self.drop_area)
            return
        self.resume.setVisible(queue.stopped_short)
        self.board.evidence.setVisible(not tables)
        self._unlabelled.setVisible(unlabelled > 0)
        for action in self._image_actions:
            action.setVisible(not tables)
        self._faces.setCurrentWidget(self._results)

    def _name_export(self) -> None:
        is_filtered = self.board.filters.query.is_filtered
        self._export.setText(f"Export {len(self.gallery):,} shown" if is_filtered else "Export all")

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
        self.board.filters.reset(Order.ARRIVAL)
        self.queue.clear()
        if self.session.selection.current.classification is not None:
            self.session.selection.select(image=None)


def _input_of(dataset: Dataset, image: int) -> Path:
    """The picture, or its case's folder."""
    path, case = dataset.path(image), f"/{dataset.case_name(image)}"
    return next((folder for folder in path.parents if folder.as_posix().endswith(case)), path)
