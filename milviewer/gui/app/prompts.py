"""Commands that first ask the user something."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from milviewer.core.errors import MilviewerError
from milviewer.core.files import cache_folder
from milviewer.data.cache import Cache
from milviewer.data.tables.rows import LABEL_TABLE_SUFFIXES
from milviewer.gui.state import corrections
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.dialogs import ask, ask_open_path, ask_text
from milviewer.gui.widgets.plots.plot_files import SavePlot
from milviewer.workflow.pipeline.stages import Clustered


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


def save_plot(window: QWidget, session: Session) -> None:
    """The plot with the keyboard's focus, or else the largest in sight."""
    savers = [one for one in window.findChildren(SavePlot) if one.plot.isVisible()]
    if not savers:
        session.jobs.failed.emit(MilviewerError("No plot is in sight: go to one."))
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
