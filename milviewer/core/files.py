"""Where milviewer keeps its own files, and how it writes any file."""

import errno
import itertools
import os
import re
import secrets
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from time import sleep, time
from typing import BinaryIO

import platformdirs

from milviewer.core.errors import FileInUse, MilviewerError, wrong_type

if sys.platform != "win32":
    import fcntl

_BUFFER_BYTES = 1 << 20
"""With many small writes, a thread keeps dropping the GIL and winning it back, starving others."""
_DRAFT = re.compile(r"[.]milviewer-[0-9a-f]{12}[.]part")
_PAUSES_SECONDS = (0.02, 0.05, 0.1, 0.2, 0.4, 0.8)
"""A virus scanner or a synchroniser lets go of a file within a moment. Excel does not."""
_LONG_PATH = 200
"""Windows takes 248 characters for a folder and 260 for a file, and a draft's name needs 30."""
_held: ContextVar[list[FileInUse] | None] = ContextVar("held", default=None)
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


def extended(path: Path) -> Path:
    """The path in the form that Windows takes at any length. Elsewhere, the path itself."""
    if sys.platform == "win32":
        whole = os.path.abspath(path)  # noqa: PTH100
        if len(whole) > _LONG_PATH and not whole.startswith("\\\\?\\"):
            shared = whole.startswith("\\\\")
            return Path(f"\\\\?\\UNC{whole[1:]}" if shared else f"\\\\?\\{whole}")
    return path


@contextmanager
def replacing(path: Path | str) -> Iterator[BinaryIO]:
    """Write a file whole or not at all: a crash or a full disk leaves the old one as it was.

    If another program holds the old one open, the new one is kept beside it: see `FileInUse`.
    """
    target = extended(Path(os.path.realpath(path)))
    try:
        refuse_unwritable(Path(path))
        if _is_stream(Path(path)):
            with writing_to_pipe(), Path(path).open("wb") as stream:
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
            if not once_released(lambda: draft.replace(target)):
                in_use = FileInUse(Path(path), _copy_beside(draft, target))
                if (held := _held.get()) is None:
                    raise in_use
                held.append(in_use)
    except BrokenPipeError:
        raise  # The reader closed the pipe: nothing is wrong with the path.
    except OSError as error:
        raise _cannot_write(path, error.strerror or str(error)) from error


@contextmanager
def deferring_files_in_use() -> Iterator[list[FileInUse]]:
    """Puts off this thread's `FileInUse` errors to the end, so that one costs no other output."""
    held: list[FileInUse] = []
    token = _held.set(held)
    try:
        yield held
    finally:
        _held.reset(token)
    if held:
        raise MilviewerError(" ".join(map(str, held)))


def once_released(change: Callable[[], object]) -> bool:
    """Rename or delete a file, waiting briefly while it is held open. False if it stays held."""
    for pause in (0, *_PAUSES_SECONDS):
        sleep(pause)
        try:
            change()
            return True
        except OSError as error:
            if not _is_held(error):
                raise
    return False


def discard(path: Path) -> None:
    """Delete a file of milviewer's own, unless it is gone or stays held open."""
    if os.path.lexists(path):
        once_released(lambda: path.unlink(missing_ok=True))


def cannot_open(path: Path, error: OSError) -> MilviewerError:
    held = "Close it in any other program, and check that you may read it."
    remedy = held if _is_held(error) and path.is_file() else "Check the path."
    return MilviewerError(f"Cannot open {path}: {error.strerror}. {remedy}")


@contextmanager
def writing_to_pipe() -> Iterator[None]:
    """Raises `BrokenPipeError` if the reader has gone, which Windows calls an invalid argument."""
    try:
        yield
    except OSError as error:
        if sys.platform == "win32" and error.errno == errno.EINVAL:
            raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from error
        raise


def _is_held(error: OSError) -> bool:
    """Windows denies access to an open file. A Windows share, seen from elsewhere, is busy."""
    return isinstance(error, PermissionError) or error.errno == errno.EBUSY


def _copy_beside(draft: Path, target: Path) -> Path:
    """Copied, since a virus scanner that holds the draft lets it be read, but not renamed."""
    names = (target.with_stem(f"{target.stem}-{number}") for number in itertools.count(2))
    kept = next(name for name in names if not os.path.lexists(name))
    try:
        return Path(shutil.copy(draft, kept))
    except OSError:
        discard(kept)
        raise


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
            discard(draft)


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
                if time() - draft.stat().st_mtime > 60:
                    draft.unlink()
            else:
                with draft.open("r+b") as file:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    draft.unlink()


def refuse_unwritable(path: Path) -> None:
    """Raise if `replacing` could not write here, so that a job can fail before its long work."""
    if sys.platform == "win32" and (sign := re.search(r'[<>:"|?*]', path.name)):
        raise MilviewerError(f"Cannot write {path}: Windows allows no {sign[0]} in a name.")
    if path.is_dir():
        raise MilviewerError(f"{path} is a folder: give the name of a file to write.")
    if _is_stream(path):
        return
    folder = Path(os.path.realpath(path)).parent
    if not extended(folder).is_dir():
        raise _cannot_write(path, f"there is no folder {folder}")
    if not os.access(extended(folder), os.W_OK):
        raise _cannot_write(path, "its folder is read-only")
    # Renaming a draft over the file would get round its protection.
    if path.exists() and not os.access(path, os.W_OK):
        raise _cannot_write(path, "it is read-only")


def _is_stream(path: Path) -> bool:
    """A pipe or a device has no old content to keep, and must not be replaced."""
    return path.exists() and not path.is_file() and not path.is_dir()


def _cannot_write(path: Path | str, cause: str) -> MilviewerError:
    return MilviewerError(f"Cannot write {path}: {cause}. Choose another place.")
