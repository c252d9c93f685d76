"""Fixed splits from a table: a row for each image, a column of train and test for each split."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from milviewer.core.arrays import Bools, Ints
from milviewer.core.errors import MilviewerError
from milviewer.core.phrases import listed, quoted
from milviewer.core.progress import Progress
from milviewer.data.dataset import Dataset
from milviewer.data.names import natural_key, split_named
from milviewer.data.tables.columns import GROUP_WORDS, LABEL_WORDS, heading_key, place
from milviewer.data.tables.image_tables import ImageTable, read_image_table

_SPLIT_HEADING = re.compile(r"(split|fold|set|subset|partition)\d*")
_FOLD_HEADING = re.compile(r"(k|cv)?fold(id)?")


@dataclass(frozen=True, eq=False)
class Splits:
    groups: tuple[str | None, ...] | None
    folds: tuple[tuple[Ints, Ints], ...]
    """(train, test) indices into the dataset."""
    notes: tuple[str, ...] = ()
    """Sentences on rows and images that take no part."""

    def without(self, gone: Bools) -> list[tuple[Ints, Ints]]:
        """The folds, once the dataset has lost some images."""
        now = np.cumsum(~gone) - 1
        return [(now[train[~gone[train]]], now[test[~gone[test]]]) for train, test in self.folds]


def read_splits(path: Path, dataset: Dataset, progress: Progress | None = None) -> Splits:
    """Read a split file. One column called "fold" may instead number each image's test fold."""
    table = read_image_table(Path(path), [dataset], progress or Progress())
    label, group = table.column_called(LABEL_WORDS), table.column_called(GROUP_WORDS)
    folds = []
    for column in sorted(range(table.width), key=lambda c: natural_key(table.heading(c))):
        if column not in (table.file_column, label, group):
            folds += _folds(table, column)
    if not folds:
        raise MilviewerError(
            f"{path} has no column of train and test. Give it a header such as path,split0."
        )
    notes = list(table.notes)
    if table.skipped:
        names = [skipped.path for skipped in table.skipped]
        notes.append(f"Rows of {table.path.name} that fit no image: {listed(names)}.")
    if absent := sorted(set(range(len(dataset))) - set(table.images)):
        names = [dataset.names[image] for image in absent]
        notes.append(f"Left out, since {table.path.name} has no row for them: {listed(names)}.")
    groups = None if group is None else table.names_in(group)
    return Splits(groups if groups and any(groups) else None, tuple(folds), tuple(notes))


def _folds(table: ImageTable, column: int) -> list[tuple[Ints, Ints]]:
    cells = table.cells(column)
    sides = {cell: split_named(cell) for cell in set(cells) - {""}}
    heading = heading_key(table.heading(column))
    if _FOLD_HEADING.fullmatch(heading) and not any(sides.values()):
        return _numbered_folds(table, column)
    # One slip must not make a split vanish, so "mostly" is enough to count as one.
    mostly = 2 * sum(sides.get(cell) is not None for cell in cells) > sum(map(bool, cells))
    if not mostly and not _SPLIT_HEADING.fullmatch(heading):
        return []
    for row, cell in zip(table.rows, cells, strict=True):
        if cell and sides[cell] is None:
            raise MilviewerError(
                f"{place(table.path, row.number, column, table.header)}: {quoted(cell)} is not "
                "train, val or test. Write one of those, or nothing to leave the image out."
            )
    side = np.array(table.for_each_image(column, [sides.get(cell) for cell in cells]), object)
    tested = "test" if "test" in sides.values() else "val"
    # No setting is tuned on the validation images, so beside a test set they are for training.
    train = ((side == "train") | (side == "val")) & (side != tested)
    return [_pair(table, column, train, side == tested)]


def _numbered_folds(table: ImageTable, column: int) -> list[tuple[Ints, Ints]]:
    numbers = table.names_in(column)
    fold = np.array([number or "" for number in numbers])
    names = sorted(filter(None, set(numbers)), key=natural_key)
    return [_pair(table, column, (fold != name) & (fold != ""), fold == name) for name in names]


def _pair(table: ImageTable, column: int, train: Bools, test: Bools) -> tuple[Ints, Ints]:
    if not train.any() or not test.any():
        raise MilviewerError(
            f"{table.path}: {quoted(table.heading(column))} leaves no images to "
            f"{'test' if train.any() else 'train'} on. Mark some as train and some as test."
        )
    return np.flatnonzero(train), np.flatnonzero(test)
