"""Asking where an export should go, and writing it in the background."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from milviewer.core.progress import Progress
from milviewer.gui.background.saving import start_saving
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.dialogs import ask_save_path
from milviewer.workflow.export import tables as exports
from milviewer.workflow.export.report.page import write_report
from milviewer.workflow.pipeline.stages import evaluated, prepared
from milviewer.workflow.pipeline.study import Study
from milviewer.workflow.pipeline.workers import Workers
from milviewer.workflow.runs import trained

_STAGES: dict[str, Callable[[Study, Progress, Workers], Study]] = {
    "extraction": prepared,
    "model": trained,
    "evaluation": evaluated,
}


@dataclass(frozen=True)
class _Export:
    what: str
    write: Callable[[Study, Path, Progress], None]
    needs: tuple[str, ...] = ()
    """The stages that the study must have reached."""


_EXPORTS = {
    "report": _Export("report", write_report, ("model", "evaluation")),
    "predictions": _Export("predictions", exports.write_predictions, ("model", "evaluation")),
    "labels": _Export("corrected labels", exports.write_labels),
    "patterns": _Export("patterns", exports.write_patterns, ("model",)),
    "features": _Export("pattern features", exports.write_features, ("model",)),
    "bags": _Export("bags", exports.write_bags, ("extraction",)),
}


def export(parent: QWidget, session: Session, key: str) -> None:
    """Every export holds the newest edits, even while the window is still learning from them."""
    if session.study is None:
        return
    chosen = _EXPORTS[key]
    kinds = {"Web page": ".html"} if key == "report" else {"CSV table": ".csv"}
    stem = f"{session.study.dataset.source.stem}-{key}"
    path = ask_save_path(parent, f"Export the {chosen.what}", stem, kinds)
    if path is None or (study := _newest(session)) is None:
        return
    write = partial(_write, key, study, session.workers)
    start_saving(session, f"Exporting the {chosen.what}", path, write)


def _newest(session: Session) -> Study | None:
    study = session.study
    current = study and study.edits is session.edits and study.settings == session.settings
    return study if current else session.wanted()


def _write(key: str, study: Study, workers: Workers, path: Path, progress: Progress) -> None:
    for stage in _EXPORTS[key].needs:
        if getattr(study, stage) is None:
            study = _STAGES[stage](study, progress, workers)
    write = partial(write_report, workers=workers) if key == "report" else _EXPORTS[key].write
    write(study, path, progress)
