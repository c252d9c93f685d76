"""Labelling a folder's images from a table of file name, label and optional group."""

from dataclasses import replace
from pathlib import Path

from milviewer.core.errors import MilviewerError
from milviewer.core.progress import Progress
from milviewer.data.columns import (
    FILE_WORDS,
    GROUP_WORDS,
    LABEL_WORDS,
    find_column,
    place,
    spelling_notes,
    tidy_names,
    word_of,
)
from milviewer.data.dataset import Dataset
from milviewer.data.image_tables import ImageTable, read_image_table
from milviewer.data.names import listed, quoted, split_named

_NOT_LABELS = frozenset((*FILE_WORDS, "", "index", "unnamed0", "note", "notes", "comment"))
_EXCLUDED_WORDS = ("excluded", "exclude")
_YES = frozenset(("true", "yes", "y", "x", "1", "1.0", "wahr", "vrai", "verdadero"))
_NO = frozenset(("false", "no", "n", "", "0", "0.0", "falsch", "faux", "falso"))


def apply_label_table(path: Path, dataset: Dataset, progress: Progress) -> Dataset:
    """The dataset with the table's labels and groups. Images that it omits are unlabelled."""
    table = read_image_table(path, dataset, progress)
    others = [column for column in range(table.width) if column != table.file_column]
    label = find_column(path, table.header, LABEL_WORDS) if table.header else None
    marks = find_column(path, table.header, _EXCLUDED_WORDS) if table.header else None
    others = [column for column in others if column != marks]
    split_columns = [column for column in others if column != label and table.names_splits(column)]
    others = [column for column in others if column not in split_columns]
    notes = [*dataset.notes, *table.notes]

    group = None
    if table.header is None:
        label, group = _by_position(table, others)
    else:
        group = find_column(path, table.header, GROUP_WORDS, {table.file_column, label})
    if label is not None:
        labels = table.for_each_image(label, tidy_names(table.cells(label)))
        notes.append(f"The labels are from {quoted(table.heading(label))} of {path.name}.")
    else:
        labels = _unnamed_labels(table, [column for column in others if column != group], notes)
    notes += spelling_notes(labels)
    if unlabelled := labels.count(None):
        notes.append(f"Images that {path.name} gives no label are unlabelled: {unlabelled:,}.")

    groups = None
    if group is not None and any(table.cells(group)):
        groups = table.for_each_image(group, tidy_names(table.cells(group)))
        notes.append(f"The groups are from {quoted(table.heading(group))}.")
    splits = dataset.splits
    if len(split_columns) == 1:
        column = split_columns[0]
        listed_splits = table.for_each_image(column, list(map(split_named, table.cells(column))))
        if len(set(listed_splits) - {None}) > 1:
            splits = listed_splits
            notes.append(f"The splits are from {quoted(table.heading(column))}.")
    if marks is not None and (excluded := _excluded(table, marks, dataset)):
        dataset = replace(dataset, excluded=excluded)
        notes.append(f"Images that {path.name} marks as excluded: {len(excluded):,}.")
    skipped = dataset.skipped + table.skipped
    return replace(
        dataset, labels=labels, groups=groups, splits=splits, skipped=skipped, notes=tuple(notes)
    )


def _excluded(table: ImageTable, column: int, dataset: Dataset) -> tuple[str, ...]:
    cells = [cell.casefold() for cell in table.cells(column)]
    for row, cell in zip(table.rows, cells, strict=True):
        if cell not in _YES and cell not in _NO:
            where = place(table.path, row.number, column, table.header)
            raise MilviewerError(f"{where}: {quoted(cell)} is unclear. Write true or false.")
    marks = table.for_each_image(column, ["true" if cell in _YES else None for cell in cells])
    return tuple(name for name, mark in zip(dataset.names, marks, strict=True) if mark)


def _by_position(table: ImageTable, others: list[int]) -> tuple[int | None, int | None]:
    """With no header, the label follows the file name, and the group follows the label."""
    filled = [column for column in others if any(table.cells(column))]
    after = [column for column in others if column > table.file_column]
    if not set(after) & set(filled):
        after = [column for column in reversed(others) if column < table.file_column]
    # A fourth column leaves it open what the others mean.
    if not after or len(set(after) & set(filled)) > 2:
        return None, None
    return after[0], after[1] if len(after) > 1 else None


def _unnamed_labels(
    table: ImageTable, others: list[int], notes: list[str]
) -> tuple[str | None, ...]:
    """The only column left, or a column of 0 and 1 for each class."""
    others = [c for c in others if any(table.cells(c))]
    if table.header is not None:
        others = [c for c in others if word_of(table.header.cell(c)) not in _NOT_LABELS]
    columns = [tidy_names(table.cells(column)) for column in others]
    headings = [table.heading(column) for column in others]
    if len(others) == 1:
        notes.append(f"The labels are from {quoted(headings[0])} of {table.path.name}.")
        return table.for_each_image(others[0], columns[0])
    marks = list(zip(*columns, strict=True))
    one_hot = all(row.count("1") == 1 and set(row) <= {"0", "1", None} for row in marks)
    if table.header is not None and marks and one_hot:
        notes.append(f"Each of the columns {listed(headings)} of {table.path.name} is a class.")
        return table.for_each_image(others[0], [headings[row.index("1")] for row in marks])
    cause = f"any of {listed(headings)} could hold the labels" if others else "it has no labels"
    raise MilviewerError(f"{table.path}: {cause}. Give it a header with a column called “label”.")
