"""Names for a file for each picture, in folders like those of the pictures."""

import itertools
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from milviewer.core.errors import MilviewerError
from milviewer.core.files import extended, is_folder

_NAME_BYTES = 180
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)", re.IGNORECASE)
"""Names that Windows keeps for devices, with any suffix."""


class MirroredFolder:
    """An output folder that repeats the folders of its pictures, below the one that they share.

    ``inputs`` are the pictures, or folders that hold them. No name is given out twice, or if a
    file has it.
    """

    def __init__(self, folder: Path, inputs: Iterable[Path]) -> None:
        homes = {path if is_folder(path) else path.parent for path in inputs}
        real = [_real_parts(home) for home in homes]
        self._shared = len(os.path.commonprefix(real))  # noqa: RUF071
        # Links below an input keep their own names, so only the inputs are resolved.
        self._roots = {Path(*parts): parts for parts in real}
        self._roots |= {home: _real_parts(home) for home in homes}
        self._folder = folder
        self._taken: defaultdict[str, set[str]] = defaultdict(set)
        self._listed: set[Path] = set()
        self._names_in(folder)

    def reserve(self, picture: Path, ending: str) -> Path:
        """For a/leaf.jpg and "-mask.png", a/leaf-mask.png, or else a/leaf-mask-2.png."""
        root = next(folder for folder in picture.parents if folder in self._roots)
        parts = (*self._roots[root][self._shared :], *picture.parent.relative_to(root).parts)
        folder = self._folder.joinpath(*map(_portable, parts))
        taken, (word, dot, suffix) = self._names_in(folder), ending.rpartition(".")
        stem = _portable(picture.stem)
        numbers = (f"-{number}" if number > 1 else "" for number in itertools.count(1))
        names = (f"{stem}{word}{number}{dot}{suffix}" for number in numbers)
        name = next(name for name in names if name.casefold() not in taken)
        taken.add(name.casefold())
        return folder / name

    def _names_in(self, folder: Path) -> set[str]:
        """Folded, since most file systems ignore case."""
        key = str(folder).casefold()
        try:
            extended(folder).mkdir(parents=True, exist_ok=True)
            if folder not in self._listed:
                self._listed.add(folder)
                self._taken[key] |= {entry.name.casefold() for entry in extended(folder).iterdir()}
        except OSError as error:
            raise MilviewerError(
                f"Cannot make {folder}: {error.strerror}. Choose another place."
            ) from error
        return self._taken[key]


def _real_parts(folder: Path) -> tuple[str, ...]:
    return Path(os.path.realpath(folder)).parts


def _portable(name: str) -> str:
    """A name that every file system takes, and that is not hidden."""
    name = re.sub(r'[<>:"/\\|?*\x00-\x1f]', "_", name).lstrip(".")
    # Windows drops dots and spaces from the end of a name.
    name = name.encode(errors="replace")[:_NAME_BYTES].decode(errors="ignore").rstrip(". ")
    return f"_{name}" if not name or _DEVICE.match(name) else name
