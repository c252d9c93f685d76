"""Finding the image files under a folder, without opening any."""

import os
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path

from milviewer.core.errors import MilviewerError
from milviewer.core.progress import Progress
from milviewer.data.dataset import Skipped
from milviewer.data.folders.file_kinds import IMAGE_SUFFIXES, is_clutter, reason_to_skip, suffix_of
from milviewer.data.names import natural_key, naturally_sorted

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl")


@dataclass
class Listing:
    """Names are POSIX paths relative to the root."""

    images: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    tables: list[str] = field(default_factory=list)
    top_folders: list[str] = field(default_factory=list)


def list_files(root: Path, progress: Progress) -> Listing:
    """Every file under ``root``, in natural order. Links are followed, each folder once."""
    progress.start("Looking for images")
    listing = Listing()
    # Linked folders wait until last, so that a folder is read under its real name.
    pending = deque([("", root.resolve())])
    seen = set(root.resolve().parents)
    while pending:
        name, real = pending.popleft()
        if real in seen:
            reason = "it links to a folder that is already read, or that holds this one"
            listing.skipped.append(Skipped(name, reason))
            continue
        seen.add(real)
        try:
            with os.scandir(real) as entries:
                for entry in entries:
                    progress.advance()
                    _sort_entry(entry, name, listing, pending)
        except OSError as error:
            if not name:
                raise MilviewerError(
                    f"Cannot open the folder {root}: {error.strerror}. Check the path."
                ) from error
            listing.skipped.append(Skipped(name, f"the folder cannot be opened: {_cause(error)}"))
    listing.images = naturally_sorted(listing.images)
    listing.skipped.sort(key=lambda skipped: natural_key(skipped.path))
    return listing


def _sort_entry(
    entry: os.DirEntry[str], folder: str, listing: Listing, pending: deque[tuple[str, Path]]
) -> None:
    if is_clutter(entry.name):
        return
    name = f"{folder}/{entry.name}" if folder else entry.name
    suffix = suffix_of(entry.name)
    reason: str | None = None
    try:
        if entry.is_dir():
            place = pending.append if entry.is_symlink() else pending.appendleft
            place((name, Path(entry.path).resolve()))
            if not folder:
                listing.top_folders.append(name)
        elif not entry.is_file():
            reason = "it links to nothing" if entry.is_symlink() else "it is not an ordinary file"
        elif suffix in IMAGE_SUFFIXES:
            listing.images.append(name)
        elif suffix in _TABLE_SUFFIXES:
            listing.tables.append(name)
        else:
            reason = reason_to_skip(entry.name)
    except OSError as error:
        reason = _cause(error)
    if reason is not None:
        listing.skipped.append(Skipped(name, reason))


def _cause(error: OSError) -> str:
    return (error.strerror or str(error)).lower()
