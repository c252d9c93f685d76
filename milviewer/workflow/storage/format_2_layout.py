"""The migration of a format 2 project's reading of its folder.

That format knew fewer names of masks, and no channel files with a palette, so it took both for
pictures. Only the folder can tell whether a project has any.
"""

from collections.abc import Mapping
from dataclasses import replace

from milviewer.core.progress import Progress
from milviewer.data.dataset import Dataset
from milviewer.data.layout_settings import LayoutSettings
from milviewer.workflow.inputs.sources import Source, read_dataset


def as_saved(
    dataset: Dataset,
    layout: LayoutSettings,
    source: Source,
    digests: Mapping[str, str],
    progress: Progress,
) -> tuple[Dataset, LayoutSettings]:
    """The dataset and its settings, with a guess turned off if that gives the saved pictures."""
    saved = {name for name, digest in digests.items() if digest}
    gone = saved.difference(dataset.names)
    older = layout
    if any(gone.intersection(masks) for masks in dataset.masks.values()):
        older = replace(older, find_masks=False)
    if any(gone.intersection(files.values()) for files in dataset.channel_files.values()):
        older = replace(older, channel_files=False)
    if older != layout:
        before = read_dataset(source, progress, older)
        if saved <= set(before.names) <= digests.keys():
            return before, older
    return dataset, layout
