"""Labelling a folder's images from a table of file name, label and optional group."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from milviewer.core.errors import MilviewerError
from milviewer.core.phrases import listed, quoted
from milviewer.core.progress import Progress
from milviewer.data.dataset import Dataset
from milviewer.data.names import split_named
from milviewer.data.tables.columns import (
    FILE_WORDS,
    GROUP_WORDS,
    LABEL_HINTS,
    LABEL_WORDS,
    clean_values,
    heading_key,
    place,
    spelling_notes,
)
from milviewer.data.tables.image_tables import ImageTable, read_image_table

_NOT_LABELS = frozenset((*FILE_WORDS, "", "index", "unnamed0", "note", "notes", "comment"))
_EXCLUDED_WORDS = ("excluded", "exclude")
_YES = frozenset(("true", "yes", "y", "x", "1", "1.0", "wahr", "vrai", "verdadero"))
_NO = frozenset(("false", "no", "n", "", "0", "0.0", "falsch", "faux", "falso"))


def apply_label_table(path: Path, datasets: Sequence[Dataset], progress: Progress) -> list[Dataset]:
    """A dataset, and perhaps its test data, with the table's labels and groups.

    Images that the table omits are unlabelled, but a dataset that it omits altogether stays as it
    is. The table's notes and skipped rows go to the first.
    """
    table = read_image_table(path, datasets, progress)
    roles, notes = _find_roles(table), list(table.notes)
    labels = _labels(table, roles, notes)
    groups = _groups(table, roles, notes)
    splits = _splits(table, roles.split, notes)
    marks = () if roles.excluded is None else _excluded(table, roles.excluded)
    results, span, unlabelled = [], slice(0, 0), 0
    for dataset in datasets:
        span = slice(span.stop, span.stop + len(dataset))
        if any(span.start <= image < span.stop for image in table.images):
            unlabelled += labels[span].count(None)
            own_groups = None if dataset.table is None else dataset.groups
            dataset = replace(
                dataset,
                labels=labels[span],
                groups=groups[span] if groups else own_groups,
                splits=splits[span] if splits else dataset.splits,
                excluded=tuple(compress(dataset.names, marks[span])),
                notes=tuple(note for note in dataset.notes if note not in dataset.class_notes),
            )
        else:
            notes.append(
                f"{path.name} names nothing in {quoted(dataset.source.name)}, which keeps its own "
                "labels."
            )
        results.append(dataset)
    if unlabelled:
        notes.append(f"Images that {path.name} gives no label are unlabelled: {unlabelled:,}.")
    if excluded := marks.count("true"):
        notes.append(f"Images that {path.name} marks as excluded: {excluded:,}.")
    first, *rest = results
    return [
        replace(first, skipped=first.skipped + table.skipped, notes=(*first.notes, *notes)),
        *rest,
    ]


class _Roles(NamedTuple):
    label: int | None
    group: int | None
    split: int | None
    excluded: int | None
    rest: list[int]
    """The other columns that hold something."""


def _find_roles(table: ImageTable) -> _Roles:
    label, excluded = table.column_called(LABEL_WORDS), table.column_called(_EXCLUDED_WORDS)
    others = [c for c in range(table.width) if c not in (table.file_column, label, excluded)]
    splits = [column for column in others if table.names_splits(column)]
    # With no other column to hold the labels, "train" is a vehicle.
    if label is None and table.header is None and len(others) == 1:
        splits = []
    others = [column for column in others if column not in splits]
    if table.header is None:
        label, group = _by_position(table, others)
    else:
        group = table.column_called(GROUP_WORDS)
        others = [c for c in others if heading_key(table.header.cell(c)) not in _NOT_LABELS]
        if label is None and (hinted := table.column_called(LABEL_HINTS)) in others:
            label = hinted
    rest = [c for c in others if c not in (label, group) and any(table.cells(c))]
    if label is None and len(rest) == 1:
        label = rest.pop()
    return _Roles(label, group, splits[0] if len(splits) == 1 else None, excluded, rest)


def _labels(table: ImageTable, roles: _Roles, notes: list[str]) -> tuple[str | None, ...]:
    name = table.path.name
    if roles.label is None:
        labels = _marked_classes(table, roles.rest)
        notes.append(f"Each column of 0 and 1 in {name} is a class.")
    else:
        labels = table.names_in(roles.label)
        notes.append(f"The labels are from {quoted(table.heading(roles.label))} of {name}.")
    notes += spelling_notes(labels)
    return labels


def _groups(table: ImageTable, roles: _Roles, notes: list[str]) -> tuple[str | None, ...] | None:
    if roles.group is not None and any(groups := table.names_in(roles.group)):
        notes.append(f"The groups are from {quoted(table.heading(roles.group))}.")
        return groups
    if roles.label is not None and roles.rest:
        notes.append(
            f"These columns are not used: {listed([table.heading(c) for c in roles.rest])}. To "
            "keep related images on one side of each split, call their column “group”."
        )
    return None


def _splits(
    table: ImageTable, column: int | None, notes: list[str]
) -> tuple[str | None, ...] | None:
    if column is None:
        return None
    splits = table.for_each_image(column, list(map(split_named, table.cells(column))))
    if len(set(splits) - {None}) < 2:
        return None
    notes.append(f"The splits are from {quoted(table.heading(column))}.")
    return splits


def _excluded(table: ImageTable, column: int) -> tuple[str | None, ...]:
    cells = [cell.casefold() for cell in table.cells(column)]
    for row, cell in zip(table.rows, cells, strict=True):
        if cell not in _YES and cell not in _NO:
            where = place(table.path, row.number, column, table.header)
            raise MilviewerError(f"{where}: {quoted(cell)} is unclear. Write true or false.")
    return table.for_each_image(column, ["true" if cell in _YES else None for cell in cells])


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


def _marked_classes(table: ImageTable, columns: list[int]) -> tuple[str | None, ...]:
    """Labels from a column of 0 and 1 for each class."""
    headings = [table.heading(column) for column in columns]
    marks = list(zip(*(clean_values(table.cells(column)) for column in columns), strict=True))
    one_hot = all(row.count("1") == 1 and set(row) <= {"0", "1", None} for row in marks)
    if table.header is not None and marks and one_hot:
        return table.for_each_image(columns[0], [headings[row.index("1")] for row in marks])
    cause = f"any of {listed(headings)} could hold the labels" if columns else "it has no labels"
    raise MilviewerError(f"{table.path}: {cause}. Give it a header with a column called “label”.")
