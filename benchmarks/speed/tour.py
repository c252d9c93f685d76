"""What a person does in the window, leg by leg, with each step timed."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest.mock import patch

from PySide6.QtCore import QMimeData, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDropEvent, QGuiApplication
from PySide6.QtWidgets import QFileDialog, QPushButton

from benchmarks.speed.inputs import Pictures
from benchmarks.speed.isolation import peak_memory
from benchmarks.speed.starting import with_window
from benchmarks.speed.watch import TICK_MS, Record, Watch
from milviewer.gui.app.commands import prompts
from milviewer.gui.app.window import Window
from milviewer.gui.pages.images.browsing import Subset
from milviewer.gui.pages.images.page import ImagesPage
from milviewer.gui.pages.prototypes.transport import STEP_SECONDS
from milviewer.gui.state import corrections
from milviewer.gui.state.selection import Overlay
from milviewer.gui.state.session import Session
from milviewer.workflow.pipeline.stages import Prepared, Trained

Leg = Callable[[Watch], None]

TO_MODEL = ("scan", "first screen of thumbnails", "the remaining regions, and near-copies", "model")
TO_CONFUSION = (*TO_MODEL, "evaluation", "page: Results")
NEW_LABEL, NEW_SETTING = "new fit after a changed label", "new fit after a changed setting"
FIRST_MODEL = "a new folder to a first model and its patterns"
DROP = "a dropped photo to its class"
MAP = "and from there to its cards and map"
CANCEL = "Cancel"

_SIZE = (1440, 860)
_SCROLL_SECONDS, _SCROLL_MS, _SCROLL_PIXELS = 2, 8, 16
METHOD = (
    f"A stall is the longest gap between the ticks of a {TICK_MS} ms timer in the event loop. A "
    f"step lasts until all its pictures are drawn. Scrolling moves {_SCROLL_PIXELS} pixels every "
    f"{_SCROLL_MS} ms, which allows {1000 // _SCROLL_MS} frames a second."
)


def tour(*legs: Leg) -> Record:
    """Take a new window through these legs. It needs a process of its own."""

    def script(window: Window) -> Record:
        watch = Watch(window)
        window.resize(*_SIZE)
        watch.settle()
        for leg in legs:
            leg(watch)
        watch.record.peak_memory = peak_memory()
        watch.record.screen = f"{_SIZE[0]}×{_SIZE[1]}, {QGuiApplication.platformName()}"
        return watch.record

    return with_window(script)


def open_folder(pictures: Pictures, watch: Watch, scroll: bool = True) -> None:
    """From the folder to its evaluation, with some scrolling while the regions are found."""
    session, page = watch.session, watch.window.images
    scan, thumbnails, regions, model = TO_MODEL

    def has_regions() -> object:
        return session.training.reached(Prepared) and not session.training.provisional

    with watch.step(scan):
        watch.window.files.open_path(pictures.folder, (), pictures.settings)
        watch.until(lambda: session.training.study)
    with watch.step(thumbnails):
        watch.until(lambda: _thumbnails_drawn(page))
    with watch.step(regions):
        if scroll and _can_scroll(page) and not has_regions():
            with _scrolling(watch, "scrolling while learning"):
                watch.until(has_regions, _SCROLL_SECONDS)
        watch.until(has_regions)
    with watch.step(model):
        watch.until(lambda: session.model)
    with watch.step("evaluation"):
        watch.until(lambda: session.training.completed)
    watch.settle()


def first_model(pictures: Pictures, watch: Watch) -> None:
    """From a new folder to the first patterns in sight, provisional or not."""
    with watch.step(FIRST_MODEL):
        watch.window.files.open_path(pictures.folder, (), pictures.settings)
        watch.until(lambda: watch.session.training.reached(Trained))
        watch.window.show_page("Patterns")
        watch.until(lambda: len(watch.window.pages["Patterns"].matches.best))


def browse(watch: Watch) -> None:
    """Every page for the first time and then again, the replay, scrolling and filtering."""
    window, filters = watch.window, watch.window.images.filters
    for title in reversed(window.pages):
        with watch.step(f"page: {title}"):
            window.show_page(title)
            watch.settle()
    for title in reversed(window.pages):
        with watch.step("a page seen before"):
            window.show_page(title)
            watch.settle()
    if _can_scroll(watch.window.images):
        with watch.step("scrolling"), _scrolling(watch, "scrolling"):
            watch.pause(_SCROLL_SECONDS)
    watch.settle()
    for words in ("1", "12", ""):
        with watch.step("filtering by name"):
            filters.words.setText(words)
            watch.settle()
    for view in (Subset.MISJUDGED, Subset.SUSPECTS, Subset.CLUSTER, Subset.PATTERN, Subset.ALL):
        with watch.step("filtering by view"):
            filters.views.setCurrentIndex(list(Subset).index(view))
            filters.views.activated.emit(filters.views.currentIndex())
            watch.settle()
    _replay(watch)


def save_and_open(scratch: Path, watch: Watch) -> None:
    window = watch.window
    with watch.step("report"), choosing(scratch / "report.html"):
        prompts.export(window, watch.session, "report")
        watch.settle()
    with watch.step("export: a figure's preview"):
        window.commands["figure"].trigger()
        watch.settle()
    with watch.step("export: the figure"), choosing(scratch / "figure.png"):
        next(one for one in window.findChildren(QPushButton) if one.text() == "Save…").click()
        watch.settle()
    with watch.step("saving the project"), choosing(scratch / "saved"):
        window.files.save()
        watch.settle()
    project = window.files.project.path
    window.files.close_dataset()
    watch.settle()
    with watch.step("opening the project"):
        window.files.open_path(project)
        watch.until(lambda: watch.session.training.completed)
    watch.settle()


def classify(photos: Sequence[Path], folder: Path, watch: Watch) -> None:
    """Drop photos one by one, and then a folder."""
    window = watch.window
    for photo in photos:
        with watch.step(DROP):
            _drop(window, photo)
            watch.until(partial(_explains, window, photo))
        with watch.step(MAP):
            watch.settle()
            watch.session.selection.select(overlay=Overlay.MAP)
            watch.settle()
        watch.session.selection.select(overlay=Overlay.EVIDENCE)
    with watch.step("classifying one class's folder"):
        _drop(window, folder)
        watch.settle()
    window.classify.queue.clear()


def teach_by_marks(marks: Path, watch: Watch) -> None:
    session = watch.session
    with watch.step("new fit after marks"):
        corrections.add_marks(session, marks)
        watch.until(lambda: session.document.edits.marks and _is_fitted(session))
    cancel_job(watch, "evaluating")


def correct(rounds: int, watch: Watch) -> None:
    """Change a label and then a setting, and cancel the evaluation that follows each new fit."""
    session = watch.session
    watch.window.show_page("Images")
    watch.settle()
    assert session.training.labelling is not None
    for number in range(rounds):
        with watch.step(NEW_LABEL):
            corrections.relabel(session, [number], session.training.labelling.classes[-1])
            watch.until(lambda: _is_fitted(session))
        cancel_job(watch, "evaluating", after=0.1)
        with watch.step(NEW_SETTING):
            _apply(session, seed=number + 1)
            watch.until(lambda: _is_fitted(session))
        cancel_job(watch, "evaluating", after=0.3)


def cancel(watch: Watch) -> None:
    """Stop a fit at three moments, and then the finding of regions."""
    for seed, seconds in enumerate((0.1, 0.5, 2), 100):
        _apply(watch.session, seed=seed)
        cancel_job(watch, "learning", after=seconds)
    _apply(watch.session, regions=9)
    cancel_job(watch, "finding regions", after=1)


def _thumbnails_drawn(page: ImagesPage) -> bool:
    grid, sight = page.grid, page.grid.viewport().rect()
    for position in range(len(grid)):
        if not (place := grid.visualRect(grid.model().index(position, 0))).intersects(sight):
            return place.isValid()
        picture = grid.tile(position).picture
        if picture is None or page.session.pixmaps.peek(picture) is None:
            return False
    return len(grid) > 0


def _can_scroll(page: ImagesPage) -> bool:
    return page.grid.verticalScrollBar().maximum() >= 2 * _SCROLL_PIXELS


@contextmanager
def _scrolling(watch: Watch, name: str) -> Iterator[None]:
    """Down through thumbnails not seen before, and up again if the end comes."""
    grid = watch.window.images.grid
    bar, stride = grid.verticalScrollBar(), _SCROLL_PIXELS

    def move() -> None:
        nonlocal stride
        if not bar.minimum() <= bar.value() + stride <= bar.maximum():
            stride = -stride
        bar.setValue(bar.value() + stride)

    wheel = QTimer(interval=_SCROLL_MS, timerType=Qt.TimerType.PreciseTimer)
    wheel.timeout.connect(move)
    with watch.frames(name, grid.viewport(), bar.value):
        wheel.start()
        yield
        wheel.stop()


def _replay(watch: Watch) -> None:
    """Each half-step by itself: between them the replay rests, and draws nothing."""
    page = watch.window.prototypes
    watch.window.show_page(page.title)
    watch.settle()
    clock, canvas = page.player.transport, page.player.plot.viewport()
    clock.seek(0)
    for name in ("replay: match", "replay: move"):
        with watch.step(name), watch.frames(name, canvas, lambda: clock.time):
            clock.step(1)
            watch.pause(STEP_SECONDS)


@contextmanager
def choosing(path: Path) -> Iterator[None]:
    """The file dialog is the system's, so its time is left out."""
    with patch.object(QFileDialog, "getSaveFileName", return_value=(str(path), "")):
        yield


def _drop(window: Window, path: Path) -> None:
    mime = QMimeData()
    mime.setUrls([QUrl.fromLocalFile(path)])
    keys = (Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    window.dropEvent(QDropEvent(QPointF(400, 300), Qt.DropAction.CopyAction, mime, *keys))


def _explains(window: Window, photo: Path) -> bool:
    found, classification = window.inspector.found, window.session.selection.current.classification
    return bool(found and found.explanation and classification and classification.path == photo)


def _apply(session: Session, **settings: object) -> None:
    session.document.set_draft(session.document.draft.changed(settings))
    session.document.apply_draft()


def _is_fitted(session: Session) -> bool:
    study = session.training.reached(Trained)
    return study is not None and not session.training.is_outdated(study)


def cancel_job(watch: Watch, doing: str, after: float = 0) -> None:
    """A job that ends sooner gives no figure."""
    jobs = watch.session.jobs
    if after:
        watch.until(lambda: not jobs.status, after)
    if jobs.status:
        with watch.step(f"{CANCEL} while {doing}"):
            watch.window.commands["cancel"].trigger()
            watch.until(lambda: jobs.idle)
    watch.settle()
