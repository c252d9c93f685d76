"""Where milviewer keeps its own files, and how it writes any file."""

import os
import re
import secrets
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import platformdirs

from milviewer.core.errors import MilviewerError, wrong_type

if sys.platform != "win32":
    import fcntl

_BUFFER_BYTES = 1 << 20
"""With many small writes, a thread keeps dropping the GIL and winning it back, starving others."""
_DRAFT = re.compile(r"[.]milviewer-[0-9a-f]{12}[.]part")
_CROWDED_ENTRIES = 200
_crowded: set[Path] = set()
"""Large folders that were swept: listing one for each file of an export would be quadratic."""


def cache_folder() -> Path:
    """The cache folder. Everything in it can be recomputed."""
    chosen = os.environ.get("MILVIEWER_CACHE")
    return Path(chosen) if chosen else platformdirs.user_cache_path("milviewer", appauthor=False)


def as_path(value: object, name: str = "The path") -> Path:
    """A program's argument, which must be a path."""
    if not isinstance(value, str | os.PathLike):
        raise wrong_type(name, value, "a path, as a str or a Path")
    return Path(value)


def is_folder(path: Path | str) -> bool:
    """False also where the path cannot be looked at, for which `Path.is_dir` raises."""
    return os.path.isdir(path)  # noqa: PTH112


@contextmanager
def replacing(path: Path | str) -> Iterator[BinaryIO]:
    """Write a file whole or not at all: a crash or a full disk leaves the old one as it was."""
    target = Path(os.path.realpath(path))
    try:
        refuse_unwritable(Path(path))
        if _is_stream(Path(path)):
            with Path(path).open("wb") as stream:
                yield stream
            return
        _remove_abandoned_drafts(target.parent)
        with _draft_in(target.parent) as (draft, file):
            yield file
            file.flush()
            os.fsync(file.fileno())
            if target.is_file():
                shutil.copymode(target, draft)
            if sys.platform == "win32":
                file.close()  # Windows renames no open file. Elsewhere, closing would unlock it.
            draft.replace(target)
    except BrokenPipeError:
        raise  # The reader closed the pipe: nothing is wrong with the path.
    except OSError as error:
        raise _cannot_write(path, error.strerror or str(error)) from error


@contextmanager
def _draft_in(folder: Path) -> Iterator[tuple[Path, BinaryIO]]:
    """A new temporary file. It is locked for as long as this process lives to write it."""
    while True:
        draft = folder / f".milviewer-{secrets.token_hex(6)}.part"
        try:
            with draft.open("xb", _BUFFER_BYTES) as file:
                if sys.platform != "win32":
                    with suppress(OSError):  # Where nobody can lock, nobody sweeps.
                        fcntl.flock(file, fcntl.LOCK_EX)
                # Another writer may have swept it away just before it was locked.
                if os.path.lexists(draft):
                    yield draft, file
                    return
        finally:
            if os.path.lexists(draft):
                draft.unlink(missing_ok=True)


def _remove_abandoned_drafts(folder: Path) -> None:
    """Delete the temporary files that killed processes left, and none that is being written."""
    names: list[str] = []
    with suppress(OSError):
        names = [] if folder in _crowded else os.listdir(folder)  # noqa: PTH208
    if len(names) > _CROWDED_ENTRIES:
        _crowded.add(folder)
    for draft in (folder / name for name in names if _DRAFT.fullmatch(name)):
        with suppress(OSError):
            if sys.platform == "win32":
                # An open file cannot be deleted, but one just closed is about to be renamed.
                if time.time() - draft.stat().st_mtime > 60:
                    draft.unlink()
            else:
                with draft.open("r+b") as file:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    draft.unlink()


def refuse_unwritable(path: Path) -> None:
    """Raise if `replacing` could not write here, so that a job can fail before its long work."""
    if path.is_dir():
        raise MilviewerError(f"{path} is a folder: give the name of a file to write.")
    if _is_stream(path):
        return
    folder = Path(os.path.realpath(path)).parent
    if not folder.is_dir():
        raise _cannot_write(path, f"there is no folder {folder}")
    if not os.access(folder, os.W_OK):
        raise _cannot_write(path, "its folder is read-only")
    # Renaming a draft over the file would get round its protection.
    if path.exists() and not os.access(path, os.W_OK):
        raise _cannot_write(path, "it is read-only")


def _is_stream(path: Path) -> bool:
    """A pipe or a device has no old content to keep, and must not be replaced."""
    return path.exists() and not path.is_file() and not path.is_dir()


def _cannot_write(path: Path | str, cause: str) -> MilviewerError:
    return MilviewerError(f"Cannot write {path}: {cause}. Choose another place.")
