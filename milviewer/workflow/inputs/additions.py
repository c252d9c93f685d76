"""Pictures that the user added to a dataset from elsewhere. Their files stay where they are."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from milviewer.core.progress import Progress
from milviewer.data.cache import Cache
from milviewer.data.dataset import Dataset
from milviewer.data.images.image_files import ImageFiles
from milviewer.data.images.settings import ReadingSettings
from milviewer.data.images.survey import survey


@dataclass(frozen=True)
class Addition:
    """One added picture. Its class is among the edits' labels, as any other picture's is."""

    name: str
    """As in `Dataset.names`."""
    digest: str
    """Of the content that the user judged. Other content under its name is not learned from."""
    channel_files: dict[str, str] = field(default_factory=dict)
    case: str | None = None
    content: NDArray[np.uint8] | None = field(default=None, compare=False)
    """The bytes of a pasted picture, whose file is temporary."""

    def files(self, source: Path) -> ImageFiles:
        if self.channel_files:
            return ImageFiles.under(source, self.channel_files)
        return ImageFiles.of(source / self.name)

    def moved(self, names: Mapping[str, str]) -> "Addition":
        files = {channel: names.get(name, name) for channel, name in self.channel_files.items()}
        return replace(self, name=names.get(self.name, self.name), channel_files=files)


def name_in(dataset: Dataset, file: Path) -> str:
    """The name that a file has in the dataset, or would have if the dataset were read again."""
    real = Path(os.path.realpath(file.parent), file.name)
    inside = real.is_relative_to(dataset.source)
    return (real.relative_to(dataset.source) if inside else real).as_posix()


def overwritten(before: Sequence[Addition], after: Sequence[Addition]) -> list[str]:
    """The names that stand for another picture afterwards."""
    was = {one.name: one.digest for one in before}
    return [one.name for one in after if was.get(one.name, one.digest) != one.digest]


def with_additions(dataset: Dataset, additions: Sequence[Addition]) -> Dataset:
    """The dataset as it was read, followed by those additions that it does not hold itself."""
    read = dataset.as_read or dataset
    new = {one.name: one for one in additions if one.name not in read.positions}
    if not new:
        return read
    cases = tuple(one.case or name for name, one in new.items())
    # A picture that joins a case shares its split, or it would be a case of its own.
    splits = dict(zip(read.cases or (), read.splits or (), strict=False))
    groups = tuple(None if read.cases else one.case for one in new.values())
    grouped = read.groups or any(groups)
    return replace(
        read,
        names=(*read.names, *new),
        labels=read.labels + (None,) * len(new),
        groups=(read.groups or (None,) * len(read)) + groups if grouped else None,
        splits=read.splits and read.splits + tuple(splits.get(case, "train") for case in cases),
        cases=read.cases and read.cases + cases,
        channel_files={**read.channel_files}
        | {name: one.channel_files for name, one in new.items() if one.channel_files},
        as_read=read,
    )


def lost_additions(
    dataset: Dataset, additions: Sequence[Addition], settings: ReadingSettings, progress: Progress
) -> dict[int, str]:
    """Why an added picture is no longer what the user judged, by its index."""
    added = [one for one in additions if dataset.is_added(one.name)]
    files = [one.files(dataset.source) for one in added]
    digests = survey(files, settings, Cache(), progress.quiet()).digests if files else ()
    return {
        dataset.positions[one.name]: "it has changed since it was added: add it again"
        if digest
        else "it was added from a place where it no longer is: put it back"
        for one, digest in zip(added, digests, strict=True)
        if digest != one.digest
    }
