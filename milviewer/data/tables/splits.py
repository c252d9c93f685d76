"""Fixed splits from a table: a row for each image, a column of train and test for each split."""

import re
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from milviewer.core.arrays import Bools, Ints
from milviewer.core.errors import MilviewerError
from milviewer.core.phrases import listed, quoted
from milviewer.core.progress import Progress
from milviewer.data.dataset import Dataset
from milviewer.data.names import natural_key, naturally_sorted, split_named
from milviewer.data.tables.columns import GROUP_WORDS, LABEL_WORDS, heading_key, truth_of
from milviewer.data.tables.matching.image_tables import ImageTable, read_image_table
from milviewer.data.tables.matching.keys import ImageIndex
from milviewer.data.tables.rows import HEAD_ROWS, Row, Table, read_table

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
    index = ImageIndex([dataset], True, progress or Progress())
    table = read_image_table(Path(path), index, table=_a_row_each(read_table(Path(path))))
    label, group = table.column_called(LABEL_WORDS), table.column_called(GROUP_WORDS)
    folds = [_fold(table, "it", table.marked_sides())] if table.side_columns else []
    for column in sorted(range(table.width), key=lambda c: natural_key(table.heading(c))):
        if column not in (table.key.column, label, group):
            folds += _folds(table, column)
    if not folds:
        raise MilviewerError(
            f"{path} has no column of train and test. Give it a header such as path,split0."
        )
    notes = list(table.notes)
    if table.skipped:
        names = [skipped.path for skipped in table.skipped]
        notes.append(f"Rows of {table.path.name} that fit no image: {listed(names)}.")
    if absent := sorted(set(range(len(dataset))) - set(chain(*table.images))):
        names = [dataset.names[image] for image in absent]
        notes.append(f"Left out, since {table.path.name} has no row for them: {listed(names)}.")
    named = {} if group is None else table.names_in(group)
    groups = tuple(map(named.get, range(len(dataset)))) if named else None
    return Splits(groups, tuple(folds), tuple(notes))


def _a_row_each(table: Table) -> Table:
    """A table with a row for each name, from CLAM's form with a column of names for each side."""
    rows = list(table.rows)
    for position, header in enumerate(rows[:HEAD_ROWS], 1):
        sides = {c: side for c in range(len(header.cells)) if (side := split_named(header.cell(c)))}
        if len(sides) == len(set(sides.values())) > 1:
            cells = [(row, c) for row in rows[position:] for c in sides if row.cell(c)]
            words = {row.cell(column) for row, column in cells}
            are_names = 2 * len(words) > len(cells) and not any(map(split_named, words))
            if are_names and None in map(truth_of, words):
                named = (Row(row.number, [row.cell(c), sides[c]]) for row, c in cells)
                rows = [Row(0, ["file", "split"]), *named]
            break
    return replace(table, rows=iter(rows))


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
                f"{table.place(row, column)}: {quoted(cell)} is not "
                "train, val or test. Write one of those, or nothing to leave the image out."
            )
    by_image = table.for_each_image(column, map(sides.get, cells))
    return [_fold(table, quoted(table.heading(column)), by_image)]


def _numbered_folds(table: ImageTable, column: int) -> list[tuple[Ints, Ints]]:
    folds, title = table.names_in(column), quoted(table.heading(column))
    return [
        _fold(table, title, {i: "test" if fold == name else "train" for i, fold in folds.items()})
        for name in naturally_sorted(set(folds.values()))
    ]


def _fold(table: ImageTable, title: str, sides: dict[int, str]) -> tuple[Ints, Ints]:
    # No setting is tuned on the validation images, so beside a test set they are for training.
    tested = "test" if "test" in sides.values() else "val"
    train = sorted(image for image, side in sides.items() if side != tested)
    test = sorted(image for image, side in sides.items() if side == tested)
    if not train or not test:
        raise MilviewerError(
            f"{table.path}: {title} leaves no images to {'test' if train else 'train'} on. Mark "
            "some as train and some as test."
        )
    return np.array(train, np.int64), np.array(test, np.int64)
