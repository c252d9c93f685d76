"""Gathering a table's instances into bags."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.core.bags import Bags
from milviewer.core.errors import MilviewerError
from milviewer.core.phrases import quoted
from milviewer.core.progress import Progress
from milviewer.data.dataset import Dataset
from milviewer.data.names import naturally_sorted
from milviewer.data.tables.bags.columns import FORM, BagColumns
from milviewer.data.tables.columns import check_width, clean_values, place, spelling_notes
from milviewer.data.tables.csv_output import unescape_formula
from milviewer.data.tables.numbers import NumberReader, as_number
from milviewer.data.tables.rows import Row

_BLOCK_CELLS = 20_000
_SUMMARIES = frozenset({"total", "totals", "grand total", "sum", "average", "mean"})


class Column(NamedTuple):
    """A table's bag ids, labels or groups. Instances that agree in all three share an entry."""

    values: list[str | None]
    rows: Sequence[int]
    """The number of each entry's first row."""
    place: Callable[[int], str]
    """Where this column's cell in a row is, for a message."""

    def conflict(self, within: "Column") -> tuple[int, int] | None:
        """A pair of entries that agree in ``within`` but not here, the later one first."""
        firsts: dict[str | None, int] = {}
        pairs = ((entry, firsts.setdefault(key, entry)) for entry, key in enumerate(within.values))
        return next(((a, b) for a, b in pairs if self.values[a] != self.values[b]), None)


def read_instances(
    path: Path,
    columns: BagColumns,
    rows: Iterator[Row],
    progress: Progress,
    *,
    comma_is_decimal: bool = False,
    sort: bool = True,
) -> Dataset:
    """The bags in a table's data rows, in the natural order of their ids or as they come."""
    header = columns.header
    reader = NumberReader(path, header, columns.features, comma_is_decimal)
    worded = [c for c in (columns.bag, columns.label, columns.group) if c is not None]
    first_rows: dict[tuple[str, ...], int] = {}
    blocks, firsts = [], []
    # Tables that were joined end to end repeat their header.
    rows = (row for row in rows if header is None or row.cells != header.cells)
    rows = (row for row in rows if not _is_total_row(row, columns))
    while block := list(islice(rows, max(1, _BLOCK_CELLS // columns.width))):
        _check_rows(path, columns, block)
        blocks.append(reader.read(block))
        own = (first_rows.setdefault(tuple(map(row.cell, worded)), row.number) for row in block)
        firsts.append(np.fromiter(own, np.int64))
        progress.advance(len(block))
    reader.check_marks()
    if not blocks:
        raise MilviewerError(f"{path} has no rows of numbers. Add a row for each instance.")

    def column_at(index: int) -> Column:
        values = clean_values(cells[worded.index(index)] for cells in first_rows)
        return Column(values, numbers, lambda row: place(path, row, index, header))

    numbers = list(first_rows.values())
    entries = np.searchsorted(numbers, np.concatenate(firsts))
    ids = column_at(columns.bag)
    labels = None if columns.label is None else column_at(columns.label)
    groups = None if columns.group is None else column_at(columns.group)
    notes = columns.notes
    if columns.by_position and labels is not None:
        ids, labels, note = _by_position(labels, ids)
        notes += (note,)
    names = tuple(
        unescape_formula(header.cell(column)) if header and header.cell(column) else f"f{number}"
        for number, column in enumerate(columns.features, 1)
    )
    dataset = gather_bags(path, np.concatenate(blocks), entries, ids, labels, groups, sort=sort)
    return replace(dataset, feature_names=names, notes=(*notes, *dataset.notes))


def gather_bags(
    path: Path,
    instances: Floats,
    entries: Ints,
    ids: Column,
    labels: Column | None,
    groups: Column | None = None,
    *,
    sort: bool = True,
) -> Dataset:
    """One bag for each id, given each instance's entry. A bag's rows keep their order."""
    if None in ids.values:
        empty = ids.rows[ids.values.index(None)]
        raise MilviewerError(f"{ids.place(empty)}: the cell is empty. Name the row's bag.")
    found = dict.fromkeys(filter(None, ids.values))
    names = tuple(naturally_sorted(found) if sort else found)
    positions: dict[str | None, int] = {name: bag for bag, name in enumerate(names)}
    owners = np.array([positions[name] for name in ids.values])[entries]
    if (np.diff(owners) < 0).any():
        instances = instances[np.argsort(owners, kind="stable")]
    bag_labels = _for_each_bag(labels, "label", ids, names) or (None,) * len(names)
    notes = spelling_notes(bag_labels)
    if 0 < (unlabelled := bag_labels.count(None)) < len(names):
        notes.append(f"Bags with an empty label are unlabelled: {unlabelled:,}.")
    return Dataset(
        path.absolute(),
        names,
        bag_labels,
        _for_each_bag(groups, "group", ids, names),
        notes=tuple(notes),
        table=Bags.packed(instances, np.bincount(owners)),
        feature_names=tuple(f"f{number + 1}" for number in range(instances.shape[1])),
    )


def _is_total_row(row: Row, columns: BagColumns) -> bool:
    """Whether the row is a spreadsheet's totals: a word such as "Total", and no bag or label."""
    if columns.label is None:
        return False
    bag, label = row.cell(columns.bag), row.cell(columns.label)
    return not (bag and label) and (bag or label).casefold().rstrip(":") in _SUMMARIES


def _check_rows(path: Path, columns: BagColumns, rows: list[Row]) -> None:
    for row in rows:
        check_width(path, row, columns.width)
    for column in columns.words:
        if row_with := next((r for r in rows if as_number(r.cell(column)) is not None), None):
            raise MilviewerError(
                f"{place(path, row_with.number, column, columns.header)}: there is a number here, "
                "but text or empty cells above it. Fill the column with numbers, or remove it."
            )


def _by_position(first: Column, second: Column) -> tuple[Column, Column, str]:
    """Which of two unnamed columns holds the bag ids and which the labels, and a note on it."""
    if len(set(first.values)) > len(set(second.values)) and not second.conflict(first):
        ids, labels, order = first, second, "the bag, then the label"
    else:
        ids, labels, order = second, first, "the label, then the bag"
    for row, name in zip(second.rows, second.values, strict=True):
        if name and (number := as_number(name)) is not None and not number.is_integer():
            raise MilviewerError(
                f"{second.place(row)}: {quoted(name)} looks like a feature, where a bag or "
                f"a label should be. {FORM}."
            )
    return ids, labels, f"The first two columns were read as {order}."


def _for_each_bag(
    column: Column | None, what: str, ids: Column, names: tuple[str, ...]
) -> tuple[str | None, ...] | None:
    if column is None:
        return None
    if pair := column.conflict(ids):
        here, there = (quoted(text) if (text := column.values[one]) else "empty" for one in pair)
        row, first = (column.rows[one] for one in pair)
        raise MilviewerError(
            f"{column.place(row)}: the {what} of bag {quoted(ids.values[pair[0]] or '')} is {here} "
            f"here, but {there} in row {first}. Give all its rows one {what}."
        )
    return tuple(map(dict(zip(ids.values, column.values, strict=True)).get, names))
