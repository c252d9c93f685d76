"""Bags of feature vectors, from the files that the field passes around."""

import re
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from milviewer.core.arrays import Floats
from milviewer.core.files import as_path, is_folder
from milviewer.core.progress import Progress
from milviewer.data.dataset import Dataset
from milviewer.data.layout_settings import DEFAULT_LAYOUT, LayoutSettings
from milviewer.data.tables.bags.arff import read_arff
from milviewer.data.tables.bags.columns import find_bag_columns
from milviewer.data.tables.bags.instances import read_instances
from milviewer.data.tables.bags.matlab import read_matlab
from milviewer.data.tables.rows import read_table

BAG_TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".xlsx", ".xls", ".ods", ".arff", ".mat")

_ROWS_TO_JUDGE_COLUMNS = 200
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


def is_bag_table(path: Path | str) -> bool:
    """Whether the path is named as a table is, and is no folder."""
    return Path(path).suffix.lower() in BAG_TABLE_SUFFIXES and not is_folder(path)


def read_bag_table(
    path: Path | str, progress: Progress | None = None, settings: LayoutSettings = DEFAULT_LAYOUT
) -> Dataset:
    """Read CSV, TSV, a workbook, ARFF or MATLAB. Labels may be absent."""
    path = as_path(path)
    progress = progress or Progress()
    progress.start("Reading the table")
    if path.suffix.lower() == ".arff":
        return read_arff(path, settings.table_conventions, progress)
    if path.suffix.lower() == ".mat":
        return read_matlab(path)
    table = read_table(path)
    head = list(islice(table.rows, _ROWS_TO_JUDGE_COLUMNS))
    columns, first_rows = find_bag_columns(path, head, settings.table_conventions)
    rows = chain(first_rows, table.rows)
    # Spreadsheets separate cells with semicolons where the comma is the decimal mark.
    dataset = read_instances(path, columns, rows, progress, comma_is_decimal=table.delimiter == ";")
    return replace(dataset, notes=(*table.notes, *dataset.notes))


def read_bags(
    path: Path | str, *, table_conventions: bool = True
) -> tuple[list[Floats], NDArray[Any]]:
    """Read a bag table as a list of (instances, features) arrays, and an array of labels.

    Bags come in the natural order of their ids (ARFF: in the file's order). The labels are
    integers if all are written as such, and otherwise text, with None for an unlabelled bag.
    Without ``table_conventions``, columns such as CellProfiler's ObjectNumber are features.
    """
    dataset = read_bag_table(path, settings=LayoutSettings(table_conventions=table_conventions))
    labels = np.array(dataset.labels)
    if all(label is not None and _INTEGER.fullmatch(label) for label in set(dataset.labels)):
        labels = labels.astype(np.int64)
    return list(dataset.table or ()), labels
