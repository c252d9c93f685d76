"""Saving the answers: as a table, and as pictures of their evidence."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from milviewer.core.phrases import count_of
from milviewer.core.progress import Progress
from milviewer.data.tables.csv_output import write_csv
from milviewer.gui.background.saving import start_saving
from milviewer.gui.pages.classify.inbox import is_blank, save_overlays
from milviewer.gui.pages.classify.tray import Tray
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.dialogs import ask_folder, ask_save_path
from milviewer.workflow.inference.classifying import Verdict, verdict_header, verdict_rows
from milviewer.workflow.inference.model import Model


def export_table(parent: QWidget, session: Session, tray: Tray) -> None:
    def save(path: Path) -> None:
        if tray.model is not None:
            write = partial(_write_table, tray.model, list(tray.verdicts))
            start_saving(session, "Exporting the answers", path, write)

    if path := ask_save_path(parent, "Export the answers", "answers", {"CSV table": ".csv"}):
        tray.when_answered(partial(save, path))


def export_overlays(parent: QWidget, session: Session, tray: Tray) -> None:
    def save(folder: Path) -> None:
        def announce(count: int) -> None:
            session.announced.emit(f"Saved {count_of(count, 'overlay')} in {folder.name}.")

        if tray.model is not None:
            work = partial(save_overlays, tray.model, list(tray.verdicts), folder, session.workers)
            session.jobs.start(work, announce, title="Saving overlays")

    if folder := ask_folder(parent, "Choose a folder for the overlays"):
        tray.when_answered(partial(save, folder))


def _write_table(model: Model, verdicts: list[Verdict], path: Path, progress: Progress) -> None:
    stopped = "classifying was stopped before its turn"
    rows = (replace(one, problem=stopped) if is_blank(one) else one for one in verdicts)
    write_csv(path, verdict_header(model), verdict_rows(model, rows))
