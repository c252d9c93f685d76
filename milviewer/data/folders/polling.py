"""Noticing new and changed pictures by polling, since network shares send no file events."""

import os
import stat
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from milviewer.core.progress import Progress
from milviewer.data.folders.file_kinds import is_clutter, is_file_name

Stamp = tuple[int, int]
"""A file's size and time of change. Its inode is left out: a remounted share has new ones."""

_SWEPT_AT_ONCE = 1000
_NEWEST = 200
_COARSEST_TICK_SECONDS = 2.5
_RELIST_SECONDS = 30


def stamp_of(path: str | Path) -> Stamp | None:
    with suppress(OSError):
        if stat.S_ISREG((state := os.stat(path)).st_mode):  # noqa: PTH116
            return state.st_size, state.st_mtime_ns
    return None


@dataclass
class _Folder:
    modified: int = -1
    noticed: float = 0.0
    listed: float = 0.0
    entries: set[str] = field(default_factory=set)
    folders: list[str] = field(default_factory=list)


class Poller:
    """Says which files under ``roots`` are worth a look, at little cost however many there are.

    A folder is listed when its own time has changed. That misses a file which is overwritten, so
    each poll also names the newest files, and the next thousand of all. Paths are strings, which
    take a tenth of the time.
    """

    def __init__(self, roots: Iterable[Path]) -> None:
        self._roots = [str(root) for root in roots]
        self._folders: dict[str, _Folder] = {}
        self._files: dict[str, None] = {}
        self._sweep: Iterator[str] = iter(())
        self._newest: deque[str] = deque(maxlen=_NEWEST)
        self.missing: list[str] = []
        """The roots that the last poll could not reach."""

    def poll(self, now: float, progress: Progress) -> set[str]:
        found: set[str] = set()
        seen: set[object] = set()
        pending, missing = self._roots[::-1], []
        while pending:
            progress.check()
            path = pending.pop()
            try:
                state = os.stat(path)  # noqa: PTH116
                if not stat.S_ISDIR(state.st_mode):
                    found.add(path)
                elif (real := (state.st_dev, state.st_ino or os.path.realpath(path))) not in seen:
                    seen.add(real)
                    folder = self._folders.setdefault(path, _Folder())
                    found.update(self._new_in(path, folder, state.st_mtime_ns, now))
                    pending += folder.folders
            except OSError:
                self._folders.pop(path, None)
                missing += [path] * (path in self._roots)
        self.missing = missing
        if (
            not (swept := list(islice(self._sweep, _SWEPT_AT_ONCE)))
            or len(self._files) <= _SWEPT_AT_ONCE
        ):
            self._sweep = iter(list(self._files))
            swept = list(islice(self._sweep, _SWEPT_AT_ONCE))
        return found.union(swept, self._newest)

    def expect_change(self, path: str) -> None:
        """A file that has just changed is likely to change again."""
        self._newest.append(path)

    def _new_in(self, path: str, folder: _Folder, modified: int, now: float) -> list[str]:
        if modified != folder.modified:
            folder.modified, folder.noticed = modified, now
        # A second change within one tick of the file system's clock leaves the time as it is,
        # and some shares never set it.
        is_sure = folder.listed - folder.noticed > _COARSEST_TICK_SECONDS
        if is_sure and now - folder.listed < _RELIST_SECONDS:
            return []
        entries = set(os.listdir(path))  # noqa: PTH208
        prefix = "" if path == "." else os.path.join(path, "")  # noqa: PTH118
        for name in folder.entries - entries:
            self._files.pop(prefix + name, None)
        folder.folders = [one for one in folder.folders if one[len(prefix) :] in entries]
        new = []
        if fresh := entries - folder.entries:
            with os.scandir(path) as listing:
                for entry in (one for one in listing if one.name in fresh):
                    if is_clutter(entry.name):
                        continue
                    if _is_folder(entry):
                        folder.folders.append(prefix + entry.name)
                    elif is_file_name(entry.name):
                        new.append(prefix + entry.name)
        folder.entries, folder.listed = entries, now
        self._files |= dict.fromkeys(new)
        return new


def _is_folder(entry: os.DirEntry[str]) -> bool:
    with suppress(OSError):
        return entry.is_dir()
    return False
