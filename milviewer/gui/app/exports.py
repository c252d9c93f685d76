"""Asking where an export should go, and writing it in the background."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from milviewer.core.progress import Progress
from milviewer.gui.background.saving import start_saving
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.dialogs import ask_save_path
from milviewer.workflow.export import tables
from milviewer.workflow.export.report.page import write_report
from milviewer.workflow.pipeline.pipeline import Pipeline
from milviewer.workflow.pipeline.workers import Workers

_Write = Callable[[Pipeline, Path, Progress, Workers], None]

_EXPORTS: dict[str, tuple[str, _Write]] = {
    "report": ("report", lambda run, to, p, w: write_report(run.completed(p, w), to, p, w)),
    "predictions": (
        "predictions",
        lambda run, to, p, w: tables.write_predictions(run.completed(p, w), to, p, w),
    ),
    "areas": ("areas", lambda run, to, p, w: tables.write_areas(run.trained(p, w), to, p, w)),
    "marks": ("marks", lambda run, to, p, w: tables.write_marks_of(run.study, to)),
    "labels": ("corrected labels", lambda run, to, p, w: tables.write_labels(run.study, to, p)),
    "patterns": ("patterns", lambda run, to, p, w: tables.write_patterns(run.trained(p, w), to, p)),
    "features": (
        "pattern features",
        lambda run, to, p, w: tables.write_features(run.trained(p, w), to, p),
    ),
    "bags": ("bags", lambda run, to, p, w: tables.write_bags(run.prepared(p, w), to, p)),
}


def export(parent: QWidget, session: Session, key: str) -> None:
    """Every export holds the newest edits, even while the window is still learning from them."""
    if (study := session.training.study) is None:
        return
    (what, write), workers = _EXPORTS[key], session.workers
    kinds = {"Web page": ".html"} if key == "report" else {"CSV table": ".csv"}
    path = ask_save_path(parent, f"Export the {what}", f"{study.dataset.source.stem}-{key}", kinds)
    if path is not None and (pipeline := session.document.pipeline) is not None:
        start_saving(
            session, f"Exporting the {what}", path, lambda to, p: write(pipeline, to, p, workers)
        )
