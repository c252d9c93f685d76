"""Gathering a table's instances into bags."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np

from milviewer.core.arrays import Floats
from milviewer.core.bags import Bags
from milviewer.core.errors import MilviewerError
from milviewer.core.phrases import quoted
from milviewer.core.progress import Progress
from milviewer.data.bag_columns import FORM, BagColumns
from milviewer.data.columns import check_width, place, spelling_notes, tidy_names
from milviewer.data.csv_output import unguarded
from milviewer.data.dataset import Dataset
from milviewer.data.names import natural_key
from milviewer.data.numbers import NumberReader, as_number
from milviewer.data.tables import Row

_BLOCK_CELLS = 20_000
_SUMMARIES = frozenset({"total", "totals", "grand total", "sum", "average", "mean"})


@dataclass(frozen=True)
class Column:
    """A value for each instance."""

    values: Sequence[str | None]
    place: Callable[[int], str]
    """Where an instance's value stands in the file, for a message."""
    row: Callable[[int], int]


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
    texts: dict[int, list[str]] = {
        column: [] for column in (columns.bag, columns.label, columns.group) if column is not None
    }
    numbers: list[int] = []
    blocks = []
    # Tables that were joined end to end repeat their header.
    rows = (row for row in rows if header is None or row.cells != header.cells)
    rows = (row for row in rows if not _sums_up(row, columns))
    while block := list(islice(rows, max(1, _BLOCK_CELLS // columns.width))):
        _check_rows(path, columns, block)
        blocks.append(reader.read(block))
        numbers += [row.number for row in block]
        for column, cells in texts.items():
            cells += [row.cell(column) for row in block]
        progress.advance(len(block))
    reader.check_marks()
    if not blocks:
        raise MilviewerError(f"{path} has no rows of numbers. Add a row for each instance.")

    def column_at(index: int) -> Column:
        values = tidy_names(texts[index])
        return Column(values, lambda i: place(path, numbers[i], index, header), numbers.__getitem__)

    ids = column_at(columns.bag)
    labels = None if columns.label is None else column_at(columns.label)
    groups = None if columns.group is None else column_at(columns.group)
    notes = columns.notes
    if columns.by_position and labels is not None:
        ids, labels, note = _by_position(labels, ids)
        notes += (note,)
    names = tuple(
        unguarded(header.cell(column)) if header and header.cell(column) else f"f{number}"
        for number, column in enumerate(columns.features, 1)
    )
    dataset = gather_bags(path, np.concatenate(blocks), ids, labels, groups)
    return replace(dataset, feature_names=names, notes=(*notes, *dataset.notes))


def gather_bags(
    path: Path, instances: Floats, ids: Column, labels: Column | None, groups: Column | None = None
) -> Dataset:
    """One bag for each id. Its rows need not be adjacent, and keep their order."""
    firsts: dict[str, int] = {}
    for instance, name in enumerate(ids.values):
        if name is None:
            raise MilviewerError(f"{ids.place(instance)}: the cell is empty. Name the row's bag.")
        firsts.setdefault(name, instance)
    first_of = np.array([firsts[name or ""] for name in ids.values])
    if (np.diff(first_of) < 0).any():
        instances = instances[np.argsort(first_of, kind="stable")]
    bag_labels = _for_each_bag(labels, "label", ids, firsts) or (None,) * len(firsts)
    notes = spelling_notes(bag_labels)
    if 0 < (unlabelled := bag_labels.count(None)) < len(firsts):
        notes.append(f"Bags with an empty label are unlabelled: {unlabelled:,}.")
    return Dataset(
        path.absolute(),
        tuple(firsts),
        bag_labels,
        _for_each_bag(groups, "group", ids, firsts),
        notes=tuple(notes),
        table=Bags.packed(instances, np.unique(first_of, return_counts=True)[1]),
        feature_names=tuple(f"f{number + 1}" for number in range(instances.shape[1])),
    )


def in_natural_order(dataset: Dataset) -> Dataset:
    """The same bags whichever way the rows were sorted, still packed one after another."""
    order = sorted(range(len(dataset)), key=lambda bag: natural_key(dataset.names[bag]))
    ordered = dataset.take(order)
    if ordered.table is None or ordered.names == dataset.names:
        return dataset
    bags = ordered.table
    return replace(ordered, table=Bags.packed(bags.instances[bags.rows], bags.sizes))


def _sums_up(row: Row, columns: BagColumns) -> bool:
    """Whether it is a spreadsheet's row of totals, which has its word but not a bag and a label."""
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
    """The ids, the labels, and a note. The field's form has the label first."""
    count = len(set(first.values))
    pairs = set(zip(first.values, second.values, strict=True))
    if len(pairs) == count > len(set(second.values)):
        ids, labels, order = first, second, "the bag, then the label"
    else:
        ids, labels, order = second, first, "the label, then the bag"
    for instance, name in enumerate(second.values):
        if name and (number := as_number(name)) is not None and not number.is_integer():
            raise MilviewerError(
                f"{second.place(instance)}: {quoted(name)} looks like a feature, where a bag or "
                f"a label should be. {FORM}."
            )
    return ids, labels, f"The first two columns were read as {order}."


def _for_each_bag(
    column: Column | None, what: str, ids: Column, firsts: dict[str, int]
) -> tuple[str | None, ...] | None:
    if column is None:
        return None
    for instance, (name, value) in enumerate(zip(ids.values, column.values, strict=True)):
        first = firsts[name or ""]
        if value != (earlier := column.values[first]):
            here, there = (quoted(text) if text else "empty" for text in (value, earlier))
            raise MilviewerError(
                f"{column.place(instance)}: the {what} of bag {quoted(name or '')} is {here} "
                f"here, but {there} in row {column.row(first)}. Give all its rows one {what}."
            )
    return tuple(column.values[first] for first in firsts.values())
