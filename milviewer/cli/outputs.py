"""Refusing a file to write before the long work, not after it."""

import os
from collections.abc import Collection
from pathlib import Path

from milviewer.core.errors import MilviewerError
from milviewer.core.files import refuse_unwritable
from milviewer.data.folders.file_kinds import IMAGE_SUFFIXES
from milviewer.data.tables.bags.reading import BAG_TABLE_SUFFIXES
from milviewer.workflow.storage.suffixes import MODEL_SUFFIX, PROJECT_SUFFIX

_READ_BY_MILVIEWER = frozenset((*IMAGE_SUFFIXES, *BAG_TABLE_SUFFIXES, MODEL_SUFFIX, PROJECT_SUFFIX))


def refuse_bad_output(output: Path | None, suffixes: Collection[str], *inputs: Path | None) -> None:
    """``suffixes`` are those of the files that this output may well take the place of."""
    if output is None:
        return
    refuse_unwritable(output)
    if not output.is_file():
        return
    if os.path.realpath(output) in (os.path.realpath(path) for path in inputs if path):
        raise MilviewerError(f"{output} is also an input, and would be lost: choose another name.")
    # As in "-o *.jpg", where the output's name was forgotten.
    if output.suffix.lower() in _READ_BY_MILVIEWER.difference(suffixes):
        raise MilviewerError(
            f"{output} is another kind of file, and would be lost: choose another name."
        )
