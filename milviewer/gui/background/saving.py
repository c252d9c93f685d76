"""Writing a file in the background, and saying when it is done."""

from collections.abc import Callable
from pathlib import Path

from milviewer.core.errors import MilviewerError
from milviewer.core.progress import Progress
from milviewer.gui.state.session import Session


def may_save_view(session: Session) -> bool:
    """Ask before saving what a page shows, which may be provisional. A refusal is announced."""
    if session.training.provisional:
        session.announced.emit("These results are provisional: save them once they are final.")
    return not session.training.provisional


def start_saving(
    session: Session,
    title: str,
    path: Path,
    write: Callable[[Path, Progress], object],
    then: Callable[[], object] | None = None,
) -> None:
    """``then`` follows only a save that worked. A file that the data is read from is refused."""
    study = session.training.study
    inputs = [*study.source.places.values(), *study.dataset.found_tables] if study else []

    def work(progress: Progress) -> None:
        if path.resolve() in [place.resolve() for place in inputs]:
            raise MilviewerError(f"The data is read from {path.name}: save under another name.")
        write(path, progress)

    def saved(_: None) -> None:
        session.announced.emit(f"Saved {path.name}.")
        if then is not None:
            then()

    job = session.jobs.start(work, saved, title=title, ended=lambda: session.saves.pop(job))
    session.saves[job] = path
