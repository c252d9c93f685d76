"""Where milviewer keeps its own files, and how it writes any file."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import platformdirs

from milviewer.core.errors import MilviewerError


def cache_folder() -> Path:
    """The folder of everything that can be made again."""
    chosen = os.environ.get("MILVIEWER_CACHE")
    return Path(chosen) if chosen else platformdirs.user_cache_path("milviewer", appauthor=False)


@contextmanager
def replacing(path: Path | str) -> Iterator[BinaryIO]:
    """Write a file whole or not at all: a crash or a full disk leaves the old one as it was."""
    target = Path(path).resolve()
    draft = target.with_name(f".milviewer-{secrets.token_hex(6)}.part")
    try:
        if Path(path).exists() and not Path(path).is_file() and not Path(path).is_dir():
            # A pipe or a device has no old content to keep, and must not be replaced.
            with Path(path).open("wb") as stream:
                yield stream
            return
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.is_file():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise MilviewerError(
            f"Cannot write {path}: {error.strerror or error}. Choose another place."
        ) from error
    finally:
        if draft.exists():
            draft.unlink()
