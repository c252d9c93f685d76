"""Expands wildcards in paths, which the shells of Windows leave to the program."""

import glob
import os
from pathlib import Path


def expanded(path: Path) -> list[Path]:
    """The paths that match, in order. A path that exists, or matches nothing, is left as it is."""
    if os.path.lexists(path):
        return [path]
    # Brackets are more often part of a name, as in "photos [2024]/*.jpg", than a set of letters.
    for pattern in (str(path).replace("[", "[[]"), str(path)):
        if found := glob.glob(pattern, recursive=True):  # noqa: PTH207
            return [Path(name) for name in sorted(found)]
    return [path]
