"""A folder of images as a dataset."""

import os
from pathlib import Path

from milviewer.core.phrases import listed
from milviewer.core.progress import Progress
from milviewer.data.dataset import Dataset
from milviewer.data.folders.layout import read_layout
from milviewer.data.folders.walking import Listing, list_files
from milviewer.data.names import natural_key


def scan_folder(root: Path, progress: Progress | None = None) -> Dataset:
    """List the images under ``root``, labelled by their folders.

    No image is opened, so a damaged one is found only when it is read. A folder with no
    images gives an empty dataset, which still says what was skipped.
    """
    progress = progress or Progress()
    source = Path(os.path.realpath(root))
    listing = list_files(source, progress)
    layout = read_layout(listing.images)
    class_notes = (*layout.class_notes, *_hints(listing, set(layout.labels) - {None}))
    return Dataset(
        source,
        tuple(listing.images),
        layout.labels,
        layout.groups,
        layout.splits,
        tuple(listing.skipped),
        notes=(*layout.split_notes, *class_notes),
        class_notes=class_notes,
    )


def _hints(listing: Listing, classes: set[str | None]) -> list[str]:
    hints = []
    used = {name.partition("/")[0] for name in listing.images}
    used |= {skipped.path for skipped in listing.skipped}
    if empty := sorted(set(listing.top_folders) - used, key=natural_key):
        hints.append(f"No images were found in {listed(empty)}.")
    if listing.images and listing.tables and len(classes) < 2:
        tables = listed(sorted(listing.tables, key=natural_key), at_most=3)
        hints.append(f"If {tables} holds the labels, choose it as the label table (--labels).")
    return hints
