"""Gathering a table's instances into bags."""

from array import array
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TypeVar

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

T = TypeVar("T")

_BLOCK_CELLS = 20_000
_SUMMARIES = frozenset({"total", "totals", "grand total", "sum", "average", "mean"})


@dataclass(frozen=True, eq=False)
class Column:
    """A categorical column, as integer codes: a list of millions of strings stalls the window."""

    names: list[str | None]
    """Each value once, in the order of their first instances."""
    codes: Ints
    """(instances,): an index into ``names``."""
    place: Callable[[int], str]
    """Where an instance's value stands in the file, for a message."""
    row: Callable[[int], int]

    @classmethod
    def of(
        cls, values: Iterable[str | None], place: Callable[[int], str], row: Callable[[int], int]
    ) -> "Column":
        known: dict[str | None, int] = {}
        codes = _coded(values, known)
        return cls(list(known), codes, place, row)

    def value(self, instance: int) -> str | None:
        return self.names[int(self.codes[instance])]

    @cached_property
    def firsts(self) -> Ints:
        """The first instance with each of ``names``."""
        return np.flatnonzero(np.diff(np.maximum.accumulate(self.codes), prepend=-1))

    def mismatches(self, within: "Column") -> Ints:
        """The instances whose value is not that of the first with their value of ``within``."""
        return np.flatnonzero(self.codes != self.codes[within.firsts][within.codes])


def _coded(values: Iterable[T], known: dict[T, int]) -> Ints:
    return np.fromiter((known.setdefault(value, len(known)) for value in values), np.int64)


def read_instances(
    path: Path,
    columns: BagColumns,
    rows: Iterator[Row],
    progress: Progress,
    *,
    comma_is_decimal: bool = False,
) -> Dataset:
    """The bags in a table's data rows, in the order of their first rows."""
    header = columns.header
    reader = NumberReader(path, header, columns.features, comma_is_decimal)
    worded = [c for c in (columns.bag, columns.label, columns.group) if c is not None]
    texts: dict[int, dict[str, int]] = {column: {} for column in worded}
    codes: dict[int, list[Ints]] = {column: [] for column in worded}
    numbers = array("q")
    blocks = []
    # Tables that were joined end to end repeat their header.
    rows = (row for row in rows if header is None or row.cells != header.cells)
    rows = (row for row in rows if not _is_total_row(row, columns))
    while block := list(islice(rows, max(1, _BLOCK_CELLS // columns.width))):
        _check_rows(path, columns, block)
        blocks.append(reader.read(block))
        numbers.extend(row.number for row in block)
        for column, known in texts.items():
            codes[column].append(_coded((row.cell(column) for row in block), known))
        progress.advance(len(block))
    reader.check_marks()
    if not blocks:
        raise MilviewerError(f"{path} has no rows of numbers. Add a row for each instance.")

    def column_at(index: int) -> Column:
        tidy = Column.of(
            clean_values(texts[index]),
            lambda i: place(path, numbers[i], index, header),
            numbers.__getitem__,
        )
        return replace(tidy, codes=tidy.codes[np.concatenate(codes[index])])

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
    dataset = gather_bags(path, np.concatenate(blocks), ids, labels, groups)
    return replace(dataset, feature_names=names, notes=(*notes, *dataset.notes))


def gather_bags(
    path: Path, instances: Floats, ids: Column, labels: Column | None, groups: Column | None = None
) -> Dataset:
    """One bag for each id. Its rows need not be adjacent, and keep their order."""
    if None in ids.names:
        empty = ids.firsts[ids.names.index(None)]
        raise MilviewerError(f"{ids.place(empty)}: the cell is empty. Name the row's bag.")
    names = tuple(filter(None, ids.names))
    if (np.diff(ids.codes) < 0).any():
        instances = instances[np.argsort(ids.codes, kind="stable")]
    bag_labels = _for_each_bag(labels, "label", ids) or (None,) * len(names)
    notes = spelling_notes(bag_labels)
    if 0 < (unlabelled := bag_labels.count(None)) < len(names):
        notes.append(f"Bags with an empty label are unlabelled: {unlabelled:,}.")
    return Dataset(
        path.absolute(),
        names,
        bag_labels,
        _for_each_bag(groups, "group", ids),
        notes=tuple(notes),
        table=Bags.packed(instances, np.bincount(ids.codes)),
        feature_names=tuple(f"f{number + 1}" for number in range(instances.shape[1])),
    )


def in_natural_order(dataset: Dataset) -> Dataset:
    """The dataset with its bags sorted by id, so that the order of the rows does not matter."""
    ordered = dataset.take(dataset.positions[name] for name in naturally_sorted(dataset.names))
    if ordered.table is None or ordered.names == dataset.names:
        return dataset
    bags = ordered.table
    return replace(ordered, table=Bags.packed(bags.instances[bags.rows], bags.sizes))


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
    if len(first.names) > len(second.names) and not len(second.mismatches(first)):
        ids, labels, order = first, second, "the bag, then the label"
    else:
        ids, labels, order = second, first, "the label, then the bag"
    for instance, name in zip(second.firsts, second.names, strict=True):
        if name and (number := as_number(name)) is not None and not number.is_integer():
            raise MilviewerError(
                f"{second.place(instance)}: {quoted(name)} looks like a feature, where a bag or "
                f"a label should be. {FORM}."
            )
    return ids, labels, f"The first two columns were read as {order}."


def _for_each_bag(column: Column | None, what: str, ids: Column) -> tuple[str | None, ...] | None:
    if column is None:
        return None
    for mismatch in column.mismatches(ids)[:1]:
        first, bag = ids.firsts[ids.codes[mismatch]], quoted(ids.value(mismatch) or "")
        here, there = (quoted(t) if t else "empty" for t in map(column.value, (mismatch, first)))
        raise MilviewerError(
            f"{column.place(mismatch)}: the {what} of bag {bag} is {here} "
            f"here, but {there} in row {column.row(first)}. Give all its rows one {what}."
        )
    return tuple(map(column.value, ids.firsts))
