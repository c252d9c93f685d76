"""More legs of the tour: every tool of every page, each export, and corrections of all images."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QAbstractButton, QComboBox, QDialog, QTabWidget, QWidget

from benchmarks.speed.tour import cancel_job, choosing
from benchmarks.speed.watch import Watch
from milviewer.gui.state import corrections
from milviewer.gui.state.selection import Overlay
from milviewer.gui.widgets.plots.plot_files import SavePlot

_EXPORTS = ("predictions", "labels", "patterns", "features", "bags", "gif")
_EXPORT_SECONDS = 5
"""A longer export is cancelled: the bags of 100,000 images are gigabytes of text."""
_REDRAW_SECONDS = 0.15


def explore(scratch: Path, watch: Watch) -> None:
    _inspect(watch)
    _use_the_map(watch)
    window = watch.window
    window.show_page("Patterns")
    watch.settle()
    _act(watch, "distance matrix", _button(window, "Distance matrix").click)
    for title, page in window.pages.items():
        window.show_page(title)
        watch.settle()
        _save_plots(watch, page, scratch)
        for tabs in page.findChildren(QTabWidget):
            for index in (*range(1, tabs.count()), 0):
                _act(watch, "another view of a page", partial(tabs.setCurrentIndex, index))
                if index:
                    _save_plots(watch, tabs, scratch)
    window.show_page("Prototypes")
    watch.settle()
    for key in _EXPORTS:
        path = scratch / f"{key}.{'gif' if key == 'gif' else 'csv'}"
        with watch.step(f"export: {key}"), choosing(path):
            window.commands[key].trigger()
            watch.until(lambda: watch.session.jobs.idle, _EXPORT_SECONDS)
        cancel_job(watch, "exporting")


def correct_all(watch: Watch) -> None:
    """Each correction is undone at once, and the fit that follows is cancelled."""
    session, actions = watch.session, watch.window.commands
    watch.window.show_page("Images")
    watch.settle()
    assert session.training.labelling is not None
    first, before = session.training.labelling.classes[0], session.document.edits
    _act(watch, "selecting all images", watch.window.images.grid.selectAll)
    for correction in (
        lambda: corrections.relabel(session, session.selection.current.marked, first),
        actions["exclude"].trigger,
        actions["accept"].trigger,
    ):
        with watch.step("correcting all images"):
            correction()
            watch.until(lambda: session.document.edits is not before)
        with watch.step("undoing that"):
            actions["undo"].trigger()
            watch.until(lambda: session.document.edits is before)
        cancel_job(watch, "learning", after=0.5)


def _act(watch: Watch, name: str, act: Callable[[], object], wait: float = 0) -> None:
    """``wait`` is for views that redraw only once they have stopped moving."""
    with watch.step(name):
        act()
        if wait:
            watch.pause(wait)
        watch.settle()


def _button(parent: QWidget, name: str) -> QAbstractButton:
    buttons = parent.findChildren(QAbstractButton)
    return next(one for one in buttons if one.accessibleName() == name)


def _choose(parent: QWidget, name: str, index: int) -> None:
    box = next(one for one in parent.findChildren(QComboBox) if one.accessibleName() == name)
    box.setCurrentIndex(index)
    box.activated.emit(index)


def _inspect(watch: Watch) -> None:
    window, session = watch.window, watch.session
    window.show_page("Images")
    watch.settle()
    for image, overlay in enumerate(Overlay):
        _act(
            watch,
            "inspecting an image",
            partial(session.selection.select, image=image, overlay=overlay),
        )
    large = window.panes.large
    _act(watch, "the large viewer", window.panes.enlarge, _REDRAW_SECONDS)
    for name in ("Next picture", "Previous picture"):
        _act(watch, "the large viewer", _button(large, name).click, _REDRAW_SECONDS)
    for name in ("Zoom in", "Zoom in", "Zoom in", "Fit the picture"):
        _act(watch, "zooming an image", _button(large, name).click, _REDRAW_SECONDS)
    _act(watch, "the large viewer", window.panes.go_back)
    for index in reversed(range(len(Overlay))):
        _act(watch, "overlays on thumbnails", partial(_choose, window, "Thumbnail overlay", index))
    for _ in range(2):
        _act(watch, "the settings panel", window.commands["settings"].trigger)
    _act(watch, "about the data", window.sidebar.account.click)
    for dialog in window.findChildren(QDialog):
        dialog.reject()


def _use_the_map(watch: Watch) -> None:
    page = watch.window.clusters
    watch.window.show_page(page.title)
    watch.settle()
    _act(watch, "map: showing", partial(page.views.setCurrentIndex, 2), _REDRAW_SECONDS)
    for _ in range(2):
        _act(watch, "map: colouring", _button(page, "Colour by class").click)
    middle = np.array(page.map.extent.center().toTuple())
    for times in (3, 3, 3, 0):
        _act(watch, "map: zooming", partial(page.map.zoom, times, middle), _REDRAW_SECONDS)
    (left, right), (low, high) = page.map.view.viewRange()
    half = np.array([(left, low), (right, low), (right, high)])
    _act(watch, "map: a lasso round half of it", partial(page.map.lassoed.emit, half))
    _act(watch, "finding similar regions", _button(page, "Find regions like this one").click)


def _save_plots(watch: Watch, parent: QWidget, scratch: Path) -> None:
    for saver in parent.findChildren(SavePlot):
        for suffix in (".png", ".svg") if saver.plot.isVisible() else ():
            with choosing(scratch / f"plot{suffix}"):
                _act(watch, "saving a plot", saver.trigger)
