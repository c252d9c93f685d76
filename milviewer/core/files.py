"""Where milviewer keeps its own files, and how it writes any file."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import platformdirs

from milviewer.core.errors import MilviewerError, wrong_type

_BUFFER_BYTES = 1 << 20
"""With many small writes, a thread keeps dropping the GIL and winning it back, starving others."""


def cache_folder() -> Path:
    """The folder of everything that can be made again."""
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
    draft = target.parent / f".milviewer-{secrets.token_hex(6)}.part"
    try:
        refuse_unwritable(Path(path))
        if _is_stream(Path(path)):
            with Path(path).open("wb") as stream:
                yield stream
            return
        with draft.open("xb", _BUFFER_BYTES) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.is_file():
            shutil.copymode(target, draft)
        draft.replace(target)
    except BrokenPipeError:
        raise  # The reader has had enough, which is no fault of the place.
    except OSError as error:
        raise _cannot_write(path, error.strerror or str(error)) from error
    finally:
        if os.path.lexists(draft):
            draft.unlink()


def refuse_unwritable(path: Path) -> None:
    """What `replacing` would refuse, for a job to ask before its long work."""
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
