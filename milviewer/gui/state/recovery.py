"""Keeps unsaved edits on disk, so that they can be offered back after a crash."""

import secrets
import time
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QLockFile, QSettings

from milviewer.core.errors import FileInUse
from milviewer.core.files import discard, once_released
from milviewer.core.progress import Progress
from milviewer.gui.background.jobs import Jobs, Latest
from milviewer.workflow.pipeline.pipeline import Pipeline
from milviewer.workflow.storage.projects import save_project
from milviewer.workflow.storage.suffixes import PROJECT_SUFFIX

_PAUSE_SECONDS = 0.1
"""The window shows an edit first, and a burst of edits is written once."""


@dataclass(frozen=True)
class ProjectFile:
    """A project's file as a window last read or wrote it."""

    path: Path
    stamp: str
    """Changes whenever the file is written. Empty if there is no file."""

    @classmethod
    def as_it_is(cls, path: Path) -> "ProjectFile":
        try:
            found = path.stat()
        except OSError:
            return cls(path, "")
        return cls(path, f"{found.st_mtime_ns}:{found.st_size}")

    def was_replaced(self) -> bool:
        return self.as_it_is(self.path).stamp not in ("", self.stamp)


@dataclass(frozen=True)
class Unsaved:
    """The edits of a window that did not close."""

    path: Path
    title: str
    project: ProjectFile | None
    """Where that window would have saved."""

    def discard(self) -> None:
        discard(self.path)
        QSettings().remove(_key(self.path))


class Recovery:
    """Each window has a file of its own, and a lock that shows it to be alive."""

    def __init__(self, jobs: Jobs) -> None:
        self._folder = Path(QSettings().fileName()).parent / "unsaved"
        self._path = self._folder / f"{secrets.token_hex(8)}{PROJECT_SUFFIX}"
        self._lock = _lock_of(self._path)
        self._writer: Latest[None] = Latest(jobs, lambda _: None)

    def keep(self, pipeline: Pipeline, title: str, project: ProjectFile | None) -> None:
        path = self._path

        def write(progress: Progress) -> None:
            while True:
                time.sleep(_PAUSE_SECONDS)
                progress.check()
                try:
                    return save_project(pipeline, path, progress, with_results=False)
                except FileInUse as error:
                    discard(error.kept)  # It would be offered as another window's edits.

        self._folder.mkdir(parents=True, exist_ok=True)
        self._lock.tryLock(0)
        stored = QSettings()
        stored.setValue(f"{_key(path)}/title", title)
        stored.setValue(f"{_key(path)}/project", str(project.path) if project else "")
        stored.setValue(f"{_key(path)}/stamp", project.stamp if project else "")
        stored.sync()
        self._writer.request(write)

    def adopt(self, unsaved: Unsaved) -> None:
        """Make a dead window's file this window's own."""
        self._lock.tryLock(0)
        if once_released(lambda: unsaved.path.replace(self._path)):
            unsaved.discard()

    def clear(self) -> None:
        """Nothing is unsaved. A write that is under way ends first."""
        path = self._path
        self._writer.request(lambda _: discard(path))

    def close(self) -> None:
        """Call once no job runs."""
        Unsaved(self._path, "", None).discard()
        self._lock.unlock()

    def abandoned(self) -> list[Unsaved]:
        """Newest first."""
        found, settings = [], QSettings()
        paths = sorted(self._folder.glob(f"*{PROJECT_SUFFIX}"), key=lambda p: -p.stat().st_mtime)
        for path in paths:
            if (lock := _lock_of(path)).tryLock(0):
                lock.unlock()
                title = str(settings.value(f"{_key(path)}/title", "a dataset"))
                project = str(settings.value(f"{_key(path)}/project", ""))
                stamp = str(settings.value(f"{_key(path)}/stamp", ""))
                file = ProjectFile(Path(project), stamp) if project else None
                found.append(Unsaved(path, title, file))
        return found


def _lock_of(path: Path) -> QLockFile:
    lock = QLockFile(str(path.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # Stale only when its process has gone, however old it is.
    return lock


def _key(path: Path) -> str:
    return f"unsaved/{path.stem}"
