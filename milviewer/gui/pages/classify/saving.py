"""Saving the answers: as a table, and as pictures of their evidence."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from milviewer.core.phrases import count_of
from milviewer.core.progress import Progress
from milviewer.data.tables.csv_output import write_csv
from milviewer.gui.background.saving import start_saving
from milviewer.gui.pages.classify.batches import is_blank, save_overlays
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


def export_table(parent: QWidget, session: Session, queue: ClassificationQueue) -> None:
    def save(path: Path) -> None:
        if queue.model is not None:
            write = partial(_write_table, queue.model, list(queue.classifications))
            start_saving(session, "Exporting the answers", path, write)

    if path := ask_save_path(parent, "Export the answers", "answers", {"CSV table": ".csv"}):
        queue.when_answered(partial(save, path))


def export_spots(parent: QWidget, session: Session, queue: ClassificationQueue) -> None:
    def save(path: Path) -> None:
        answers = list(queue.classifications)
        start_saving(session, "Exporting the spots", path, lambda to, _: write_spots(to, answers))

    if path := ask_save_path(parent, "Export the spots", "spots", {"CSV table": ".csv"}):
        queue.when_answered(partial(save, path))


def export_overlays(
    parent: QWidget, session: Session, queue: ClassificationQueue, kind: type[OverlayFolder]
) -> None:
    def save(folder: Path) -> None:
        def announce(count: int) -> None:
            session.announced.emit(f"Saved {count_of(count, kind.noun)} in {folder.name}.")

        if queue.model is not None:
            work = partial(
                save_overlays,
                kind,
                queue.model,
                list(queue.classifications),
                folder,
                session.workers,
            )
            session.jobs.start(work, announce, title=f"Saving {kind.noun}s")

    if folder := ask_folder(parent, f"Choose a folder for the {kind.noun}s"):
        queue.when_answered(partial(save, folder))


def _write_table(
    model: Model, classifications: list[Classification], path: Path, progress: Progress
) -> None:
    stopped = "classifying was stopped before its turn"
    rows = (replace(one, problem=stopped) if is_blank(one) else one for one in classifications)
    write_csv(path, classification_header(model), classification_rows(model, rows))
