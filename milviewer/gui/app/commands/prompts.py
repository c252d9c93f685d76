"""Commands that first ask the user something."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from milviewer.core.files import cache_folder
from milviewer.core.progress import Progress
from milviewer.data.cache import Cache
from milviewer.data.tables.rows import LABEL_TABLE_SUFFIXES
from milviewer.gui.background.saving import start_saving
from milviewer.gui.state import corrections
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.dialogs import ask, ask_open_path, ask_save_path, ask_text
from milviewer.gui.widgets.plots.plot_files import SavePlot
from milviewer.workflow.export import tables
from milviewer.workflow.export.report.page import write_report
from milviewer.workflow.pipeline.pipeline import Pipeline
from milviewer.workflow.pipeline.stages import Clustered
from milviewer.workflow.pipeline.workers import Workers


def add_class(parent: QWidget, session: Session, images: Sequence[int] = ()) -> None:
    """The images move into it, unless they were numbered anew while the dialog was open."""
    before = session.training.study
    name = ask_text(parent, "New class", "Name of the new class:")
    if name and name.strip() and before is not None and session.training.study is not None:
        same = session.training.study.dataset.names == before.dataset.names
        corrections.add_class(session, name.strip(), images if same else ())


def rename_class(parent: QWidget, session: Session, old: str) -> None:
    prompt = f"New name for {old}.\nThe name of another class merges the two."
    name = ask_text(parent, "Rename or merge", prompt, old)
    if name and name.strip() and session.training.study is not None:
        corrections.rename_class(session, old, name)


def name_cluster(parent: QWidget, session: Session, cluster: int | None = None) -> None:
    """By default, the selected one."""
    study = session.training.reached(Clustered)
    cluster = session.selection.current.cluster if cluster is None else cluster
    if study is None or cluster is None:
        return
    prompt = f"What is {study.clusters.name(cluster)}?"
    name = ask_text(parent, "Name the cluster", prompt, study.clusters.names[cluster])
    if name is not None:
        corrections.name_cluster(session, study, cluster, name)


def name_family(parent: QWidget, session: Session, family: int) -> None:
    if (study := session.training.reached(Clustered)) is None:
        return
    prompt = f"What is {study.clusters.family_name(family)}?"
    name = ask_text(parent, "Name the family", prompt, study.clusters.family_names[family])
    if name is not None:
        corrections.name_family(session, study, family, name)


def save_plot(window: QWidget, session: Session) -> None:
    """The plot with the keyboard's focus, or else the largest in sight."""
    savers = [one for one in window.findChildren(SavePlot) if one.plot.isVisible()]
    if not savers:
        session.announced.emit("No plot is in sight: go to one.")
        return
    focus = window.focusWidget()
    max(savers, key=lambda one: (one.plot is focus, one.plot.width() * one.plot.height())).trigger()


def show_cache(parent: QWidget, session: Session) -> None:
    cache = Cache()
    size = f"The cache holds {cache.size() / 1e6:,.0f} MB, of at most {cache.limit / 1e6:,.0f}."
    more = f"It keeps each image's regions, in {cache_folder()}. Cleared ones are found again."
    if ask(parent, size, more, ["Clear the cache"]):
        done = partial(session.announced.emit, "The cache is empty.")
        session.jobs.start(lambda _: cache.clear(), lambda _: done(), title="Clearing")


def add_marks(parent: QWidget, session: Session) -> None:
    title = "Choose a table of path, x, y and kind"
    if path := ask_open_path(parent, title, "Tables", LABEL_TABLE_SUFFIXES):
        corrections.add_marks(session, path)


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
