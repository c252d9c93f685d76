"""Saving the answers: as a table, and as pictures of their evidence."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from milviewer.core.phrases import count_of
from milviewer.core.progress import Progress
from milviewer.data.tables.csv_output import write_csv
from milviewer.gui.background.saving import start_saving
from milviewer.gui.pages.classify.batches import blanked, save_overlays
from milviewer.gui.pages.classify.board import Board
from milviewer.gui.pages.classify.browsing import Query, arrange
from milviewer.gui.pages.classify.queue import ClassificationQueue
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.dialogs import ask_folder, ask_save_path
from milviewer.workflow.export.masks import write_spots
from milviewer.workflow.export.overlays import OverlayFolder
from milviewer.workflow.inference.classifying import (
    Classification,
    classification_header,
    classification_rows,
)
from milviewer.workflow.inference.model import Model

_Chosen = Callable[[Progress], dict[Classification, str | None]]
"""Gives the answers to save, each with the class that it has in the training data."""
_STOPPED = "classifying was stopped before its turn"


class Saver:
    """It saves what the filters show, once the model of the latest edits has answered."""

    def __init__(
        self, parent: QWidget, session: Session, queue: ClassificationQueue, board: Board
    ) -> None:
        self._parent, self._session, self._queue, self._board = parent, session, queue, board

    def table(self, everything: bool = False) -> None:
        def save(path: Path, model: Model, chosen: _Chosen) -> None:
            write = partial(_write_table, model, chosen)
            start_saving(self._session, "Exporting the answers", path, write)

        query = Query() if everything else self._board.filters.query
        title = f"Export {_which(query)}"
        self._later(
            save, ask_save_path(self._parent, title, "answers", {"CSV table": ".csv"}), query
        )

    def spots(self) -> None:
        def save(path: Path, model: Model, chosen: _Chosen) -> None:
            start_saving(
                self._session, "Exporting the spots", path, lambda to, p: write_spots(to, chosen(p))
            )

        title = f"Export the spots of {_which(query := self._board.filters.query)}"
        self._later(save, ask_save_path(self._parent, title, "spots", {"CSV table": ".csv"}), query)

    def pictures(self, kind: type[OverlayFolder]) -> None:
        session, workers = self._session, self._session.workers

        def save(folder: Path, model: Model, chosen: _Chosen) -> None:
            def announce(count: int) -> None:
                session.announced.emit(f"Saved {count_of(count, kind.noun)} in {folder.name}.")

            if self._queue.watch is not None:
                self._queue.watch.pass_over(folder)
            session.jobs.start(
                lambda p: save_overlays(kind, model, list(chosen(p)), folder, workers, p),
                announce,
                title=f"Saving {kind.noun}s",
            )

        query = self._board.filters.query
        title = f"Choose a folder for the {kind.noun}s of {_which(query)}"
        self._later(save, ask_folder(self._parent, title), query)

    def _later(
        self, save: Callable[[Path, Model, _Chosen], None], path: Path | None, query: Query
    ) -> None:
        def start(path: Path) -> None:
            answers, pending = list(self._queue.answers), frozenset(self._queue.pending)
            training = self._board.bar.training

            def chosen(progress: Progress) -> dict[Classification, str | None]:
                found, rows = arrange(answers, query, training, progress), {}
                for n in found.shown.tolist():
                    one = answers[n].classification
                    row = replace(blanked(one), problem=_STOPPED) if n in pending else one
                    rows[row] = found.learned[n]
                return rows

            if self._queue.model is not None:
                save(path, self._queue.model, chosen)

        if path is not None:
            self._queue.when_answered(partial(start, path))


def _which(query: Query) -> str:
    return "the shown answers" if query.is_filtered else "all answers"


def _write_table(model: Model, chosen: _Chosen, path: Path, progress: Progress) -> None:
    answers = chosen(progress)
    header, rows = classification_header(model), classification_rows(model, answers)
    if any(answers.values()):
        header = [*header, "in_training_as"]
        rows = ([*row, own] for row, own in zip(rows, answers.values(), strict=True))
    write_csv(path, header, rows)
