"""What one label table says about each image."""

from dataclasses import dataclass
from pathlib import Path

from milviewer.core.errors import MilviewerError
from milviewer.core.phrases import listed, quoted
from milviewer.data.layout_settings import LayoutSettings, overrule
from milviewer.data.names import split_named
from milviewer.data.tables.columns import heading_key, spelling_notes, truth_of
from milviewer.data.tables.labels.multiple import combinations_among, listed_labels
from milviewer.data.tables.labels.roles import Roles, find_roles
from milviewer.data.tables.matching.image_tables import ImageTable, read_image_table
from milviewer.data.tables.matching.keys import ImageIndex

_UNLABELLED_COLUMNS = ("unlabeled", "unlabelled")  # Roboflow gives them a column of their own.
_PLURAL_ENDINGS = ("tags", "labels", "classes", "categories", "attributes", "choices", "ids")


@dataclass(frozen=True)
class LabelTable:
    """A label table's columns, each by image number. Images with no value are left out."""

    table: ImageTable
    roles: Roles
    labels: dict[int, str]
    groups: dict[int, str]
    splits: dict[int, str]
    excluded: dict[int, str]
    before_accepting: dict[int, str]
    notes: tuple[str, ...]


def read_label_table(
    path: Path, index: ImageIndex, settings: LayoutSettings, confined: bool
) -> LabelTable:
    """Read one label table. If ``confined``, it labels only the images of its own folder."""
    table = read_image_table(path, index, confined)
    roles, notes = find_roles(table, settings.table_conventions), list(table.notes)
    if roles.label is None:
        labels = _one_hot_labels(table, roles.rest, settings)
        notes.append(f"Each column of 0 and 1 in {path.name} is a class.")
    else:
        labels = _labels(table, roles.label, settings)
        heading = table.heading(roles.label)
        remedy = "" if heading_key(heading) == "label" else ": to use another, call it “label”"
        notes.append(f"The labels are from the column {quoted(heading)} of {path.name}{remedy}.")
    notes += spelling_notes(labels.values())
    groups, splits = _groups(table, roles, notes), _splits(table, roles, index, notes)
    excluded = {} if roles.excluded is None else _excluded(table, roles.excluded)
    before = {} if roles.before_accepting is None else table.names_in(roles.before_accepting)
    return LabelTable(table, roles, labels, groups, splits, excluded, before, tuple(notes))


def _labels(table: ImageTable, column: int, settings: LayoutSettings) -> dict[int, str]:
    cells = table.values_in(column)
    if table.is_own_export:
        return table.for_each_image(column, cells)
    distinct = set(filter(None, cells))
    lists = {
        cell: labels
        for cell in (distinct if settings.table_conventions else ())
        if (labels := listed_labels(cell)) is not None
    }
    if not settings.combine_labels:
        plural = heading_key(table.heading(column)).endswith(_PLURAL_ENDINGS)
        several = combinations_among(distinct - lists.keys(), plural)
        several |= {cell for cell, labels in lists.items() if len(labels) > 1}
        rows = zip(table.rows, table.images, cells, strict=True)
        if faults := [row for row, images, cell in rows if images and cell in several]:
            fault = f"{quoted(faults[0].cell(column))} holds several labels"
            raise _several_labels(table.place(faults[0], column), fault, len(faults))
    named = [_combined(lists[cell]) if cell in lists else cell for cell in cells]
    return table.for_each_image(column, named)


def _one_hot_labels(
    table: ImageTable, columns: list[int], settings: LayoutSettings
) -> dict[int, str]:
    """Labels from a column of 0 and 1 for each class. A row with no mark is unlabelled."""
    headings = [table.heading(column) for column in columns]
    marks = [[truth_of(row.cell(column)) for column in columns] for row in table.rows]
    if table.header is None or not any(map(any, marks)) or any(None in row for row in marks):
        cause = (
            f"any of {listed(headings)} could hold the labels" if columns else "it has no labels"
        )
        raise MilviewerError(
            f"{table.path}: {cause}. Give it a header with a column called “label”."
        )
    if settings.table_conventions:
        headings = ["" if heading_key(name) in _UNLABELLED_COLUMNS else name for name in headings]
    classes = [
        [name for name, mark in zip(headings, row, strict=True) if mark and name] for row in marks
    ]
    rows = zip(table.rows, table.images, classes, strict=True)
    faults = {row.number: (row, marked) for row, images, marked in rows if images and marked[1:]}
    if faults and not settings.combine_labels:
        row, marked = faults[min(faults)]
        fault = f"{quoted(table.key.name(row))} has several labels, {listed(marked)}"
        raise _several_labels(f"{table.path}, row {row.number}", fault, len(faults))
    return table.for_each_image(columns[0], list(map(_combined, classes)))


def _combined(labels: list[str]) -> str | None:
    return " + ".join(sorted(labels)) or None


def _several_labels(place: str, fault: str, rows: int) -> MilviewerError:
    more = f" ({rows:,} rows do)" if rows > 1 else ""
    return MilviewerError(
        f"{place}: {fault}{more}, but a picture can have one class only. Keep one label or, to "
        f"make a class of each combination, {overrule('combine_labels')}."
    )


def _groups(table: ImageTable, roles: Roles, notes: list[str]) -> dict[int, str]:
    groups = {} if roles.group is None else table.names_in(roles.group)
    if table.key.names_folder:
        folders = table.names_in(table.key.column)
        # A column that joins folders, as a patient does their slides, is the safer group.
        if len({groups.get(image, name) for image, name in folders.items()}) >= len(
            set(folders.values())
        ):
            notes.append("Each row's folder is a group: a column called “group” can join folders.")
            return folders
        groups = folders | groups
    if roles.group is not None and groups:
        heading = table.heading(roles.group)
        remedy = "" if heading_key(heading) == "group" else ": to use another, call it “group”"
        notes.append(f"The groups are from the column {quoted(heading)}{remedy}.")
    elif roles.label is not None and roles.rest:
        notes.append(
            f"These columns are not used: {listed([table.heading(c) for c in roles.rest])}. To "
            "keep related images on one side of each split, call their column “group”."
        )
    return groups


def _splits(table: ImageTable, roles: Roles, index: ImageIndex, notes: list[str]) -> dict[int, str]:
    if roles.split is not None:
        columns = [roles.split]
        splits = table.for_each_image(roles.split, list(map(split_named, table.cells(roles.split))))
    elif index.conventions and table.side_columns:
        columns, splits = list(table.side_columns), table.marked_sides()
    else:
        return {}
    if len(set(splits.values())) > 1:
        notes.append(
            f"The splits are from {listed([table.heading(column) for column in columns])}: set "
            "the number of folds (--folds) to pool them."
        )
    return splits


def _excluded(table: ImageTable, column: int) -> dict[int, str]:
    marks = list(map(truth_of, table.cells(column)))
    if None in marks:
        row = table.rows[marks.index(None)]
        raise MilviewerError(
            f"{table.place(row, column)}: {quoted(row.cell(column))} is unclear. "
            "Write true or false."
        )
    return table.for_each_image(column, ["true" if mark else None for mark in marks])
