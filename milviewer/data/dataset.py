"""What a folder or a bag table holds, before any image is opened."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import SupportsIndex, overload

import numpy as np

from milviewer.core.arrays import Ints
from milviewer.core.bags import Bags
from milviewer.core.input_kinds import IMAGES, TABLE, InputKind
from milviewer.data.images.image_files import ImageFiles
from milviewer.data.names import naturally_sorted


@dataclass(frozen=True)
class Skipped:
    """A file or a table's row that was left out. ``reason`` is a clause, with no full stop."""

    path: str
    reason: str


@dataclass(frozen=True, eq=False)
class Dataset:
    """Images or bags, each with a name and perhaps a label."""

    source: Path
    """The folder or the bag table; absolute."""
    names: tuple[str, ...]
    """POSIX paths relative to ``source`` (absolute if outside it), or bag ids. Unique."""
    labels: tuple[str | None, ...]
    groups: tuple[str | None, ...] | None = None
    splits: tuple[str | None, ...] | None = None
    """Each is "train", "val", "test" or None."""
    skipped: tuple[Skipped, ...] = ()
    notes: tuple[str, ...] = ()
    """Sentences on how the source was read."""
    table: Bags | None = None
    feature_names: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()
    """The names that a label table marks as excluded."""
    true_labels: Mapping[str, str | None] = field(default_factory=dict)
    """For each name whose label is an accepted prediction, the label that a person had given."""
    class_notes: tuple[str, ...] = ()
    """Those of ``notes`` that no longer hold once a label table gives the classes."""
    masks: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The mask files of each picture that has any, by its name. Read them with `mask_paths`."""
    label_tables: tuple[str, ...] = ()
    """The tables that lie among the pictures, and so may hold their labels."""
    found_tables: tuple[Path, ...] = ()
    """The tables that gave the labels unasked."""
    label_faults: tuple[str, ...] = ()
    """Those of ``notes`` that say why such a table could not be used."""
    channel_files: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For each picture of several files, by its name: each file's name, by its channel."""
    cases: tuple[str, ...] | None = None
    """With ``bag=group``, the name of each image's case."""
    as_read: "Dataset | None" = None
    """The dataset before the user added pictures to it, if there are any."""

    def __len__(self) -> int:
        return len(self.names)

    @property
    def kind(self) -> InputKind:
        return IMAGES if self.table is None else TABLE

    @property
    def noun(self) -> str:
        return self.kind.bag

    def case_name(self, index: int) -> str:
        return (self.cases or self.names)[index]

    def is_added(self, name: str) -> bool:
        return self.as_read is not None and name not in self.as_read.positions

    def path(self, index: int) -> Path:
        return self.source / self.names[index]

    def mask_paths(self, index: int) -> list[Path]:
        """A picture's masks: none, one, or one for each object. No training ever sees them."""
        own = self.masks.get(self.names[index], ())
        return [Path(os.path.normpath(self.source / name)) for name in own]

    def files(self, index: int) -> ImageFiles:
        members = self.channel_files.get(self.names[index])
        return (
            ImageFiles.under(self.source, members) if members else ImageFiles((self.path(index),))
        )

    def aliases(self, index: int) -> tuple[str, ...]:
        """What a table may call an image: any of its files, or the part of the name they share."""
        name = self.names[index]
        if not (members := self.channel_files.get(name)):
            return (name,)
        folder, slash, file = name.rpartition("/")
        channel = re.escape(next(iter(members)))
        shared = re.sub(rf"(?i)(.*?)[ _-]?{channel}(?!.*{channel})", r"\1", file).lstrip(" _-")
        return (*members.values(), folder + slash + shared)

    @property
    def pictures(self) -> Sequence[ImageFiles]:
        return _Pictures(self)

    @cached_property
    def positions(self) -> dict[str, int]:
        """Each name's index."""
        return {name: index for index, name in enumerate(self.names)}

    @cached_property
    def coded_labels(self) -> tuple[tuple[str, ...], Ints]:
        """The labels that occur, in natural order, and each image's index into them or -1."""
        found = naturally_sorted({label for label in self.labels if label is not None})
        codes = {None: -1} | {label: code for code, label in enumerate(found)}
        return tuple(found), np.array([codes[label] for label in self.labels], np.int64)

    @cached_property
    def grouped_pairs(self) -> Ints:
        return np.vstack([pairs_of_equal(keys or ()) for keys in (self.groups, self.cases)])

    @cached_property
    def case_numbers(self) -> Ints:
        """Equal for the images of a case. One that lies in two splits is a case in each."""
        if self.cases is None:
            return np.arange(len(self))
        keys = zip(self.cases, self.splits or (None,) * len(self), strict=True)
        first: dict[object, int] = {}
        return np.array([first.setdefault(key, i) for i, key in enumerate(keys)], np.int64)

    def take(self, indices: Iterable[SupportsIndex]) -> "Dataset":
        """The images or bags at these positions, in this order."""
        chosen = [int(index) for index in indices]
        return replace(
            self,
            names=tuple(self.names[i] for i in chosen),
            labels=tuple(self.labels[i] for i in chosen),
            groups=None if self.groups is None else tuple(self.groups[i] for i in chosen),
            splits=None if self.splits is None else tuple(self.splits[i] for i in chosen),
            cases=None if self.cases is None else tuple(self.cases[i] for i in chosen),
            table=None if self.table is None else self.table.take(chosen),
        )


def pairs_of_equal(keys: Sequence[str | None]) -> Ints:
    """(pairs, 2): the first image with a key, and each later one with the same. None is no key."""
    first: dict[str, int] = {}
    pairs = ((first.setdefault(key, i), i) for i, key in enumerate(keys) if key is not None)
    return np.array([pair for pair in pairs if pair[0] != pair[1]], np.int64).reshape(-1, 2)


def outside_prefix(source: Path, is_table: bool) -> str:
    """What stands before the names of a folder's images or a table's bags in another dataset."""
    return f"{source}:" if is_table else f"{source.as_posix().rstrip('/')}/"


class _Pictures(Sequence[ImageFiles]):
    """A lazy sequence of a dataset's files: 100,000 objects would slow every garbage collection."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset

    def __len__(self) -> int:
        return len(self._dataset)

    @overload
    def __getitem__(self, index: int) -> ImageFiles: ...
    @overload
    def __getitem__(self, index: slice) -> list[ImageFiles]: ...
    def __getitem__(self, index: int | slice) -> ImageFiles | list[ImageFiles]:
        if isinstance(index, slice):
            return [self._dataset.files(one) for one in range(len(self))[index]]
        return self._dataset.files(index)
