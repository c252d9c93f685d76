"""A folder of images as a dataset."""

import os
from pathlib import Path

from milviewer.core.phrases import count_of, listed, quoted
from milviewer.core.progress import Progress
from milviewer.data.dataset import Dataset
from milviewer.data.folders.channel_files import ChannelFiles, join_channel_files
from milviewer.data.folders.layout import read_layout
from milviewer.data.folders.masks import Masks, find_masks
from milviewer.data.folders.nested_copies import find_nested_copy
from milviewer.data.folders.walking import Listing, list_files
from milviewer.data.layout_settings import DEFAULT_LAYOUT, LayoutSettings, overrule
from milviewer.data.names import naturally_sorted


def scan_folder(
    root: Path, progress: Progress | None = None, settings: LayoutSettings = DEFAULT_LAYOUT
) -> Dataset:
    """List the pictures under ``root``, labelled by their folders.

    Only files that may be masks, copies or channels are opened, so a damaged image is found when
    it is read. A folder with no images gives an empty dataset, which still says what was skipped.
    """
    progress = progress or Progress()
    source = Path(os.path.realpath(root))
    listing = list_files(source, progress)
    names, notes = listing.images, []
    copy = find_nested_copy(source, names, progress) if settings.folder_conventions else None
    if copy:
        names = [name for name in names if name not in copy.duplicates]
        notes.append(
            f"{quoted(copy.folder)} repeats the set, so {len(copy.duplicates):,} files in it are "
            f"left out: to keep them, {overrule('folder_conventions')}."
        )
    masks = find_masks(source, names, progress) if settings.find_masks else Masks()
    if masks.files:
        names = [name for name in names if name not in masks.files]
        notes.append(_masks_note(masks))
    joined = join_channel_files(source, names) if settings.channel_files else ChannelFiles(names)
    names, notes = joined.images, [*notes, *joined.notes]
    places = [copy.additions.get(name, name) for name in names] if copy else names
    layout = read_layout(places, settings.folder_conventions)
    class_notes = (*layout.class_notes, *_hints(listing, layout.classes))
    return Dataset(
        source,
        tuple(names),
        layout.labels,
        layout.groups,
        layout.splits,
        (*listing.skipped, *joined.skipped),
        notes=(*notes, *layout.split_notes, *class_notes),
        class_notes=class_notes,
        channel_files=joined.members,
        masks=_by_first_file(masks, joined),
        label_tables=tuple(naturally_sorted(listing.tables)),
    )


def _by_first_file(masks: Masks, joined: ChannelFiles) -> dict[str, tuple[str, ...]]:
    """The masks of each joined picture: a mask may be named after any of its channel files."""
    first = {file: name for name, members in joined.members.items() for file in members.values()}
    result: dict[str, tuple[str, ...]] = {}
    for file, own in masks.of_picture.items():
        name = first.get(file, file)
        result[name] = (*result.get(name, ()), *own)
    return result


def _masks_note(masks: Masks) -> str:
    example = min(masks.files, key=lambda name: (name.startswith("../"), name))
    off = overrule("find_masks")
    found = f"{count_of(len(masks.files), 'mask')}, such as {quoted(example)}"
    if example.startswith("../"):
        return f"Beside the data lie {found}, which score the maps. To do without, {off}."
    return f"Set aside {found}: to read masks as pictures, {off}."


def _hints(listing: Listing, classes: set[str]) -> list[str]:
    hints = []
    used = {name.partition("/")[0] for name in listing.images}
    used |= {skipped.path for skipped in listing.skipped}
    if empty := naturally_sorted(set(listing.top_folders) - used):
        hints.append(f"No images were found in {listed(empty)}.")
    if listing.images and listing.tables and len(classes) < 2:
        tables = listed(naturally_sorted(listing.tables), at_most=3)
        hints.append(f"If {tables} holds the labels, choose it as the label table (--labels).")
    return hints
