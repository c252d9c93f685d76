"""Marks files: a row for each click, with its picture, place and kind."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from milviewer.core.errors import MilviewerError
from milviewer.core.phrases import quoted
from milviewer.core.progress import Progress
from milviewer.data.dataset import Dataset
from milviewer.data.tables.columns import heading_key
from milviewer.data.tables.csv_output import write_csv
from milviewer.data.tables.matching.image_tables import ImageTable, read_image_table
from milviewer.data.tables.matching.keys import ImageIndex
from milviewer.data.tables.numbers import as_number
from milviewer.data.tables.rows import Row

MarkKind = Literal["here", "not here", "ignore"]

_HEADER = ("path", "x", "y", "kind")
_KINDS: dict[str, MarkKind] = {heading_key(kind): kind for kind in get_args(MarkKind)}


@dataclass(frozen=True)
class Mark:
    """A click, in pixels from the top left of the upright picture."""

    image: str
    x: int
    y: int
    kind: MarkKind


def write_marks(path: Path, marks: Iterable[Mark]) -> None:
    write_csv(path, _HEADER, ((mark.image, mark.x, mark.y, mark.kind) for mark in marks))


def read_marks(
    path: Path, dataset: Dataset, shape_of: Callable[[int], tuple[int, int]], progress: Progress
) -> list[Mark]:
    """Read and check a marks file. ``shape_of`` gives an image's rows and columns."""
    table = read_image_table(path, ImageIndex([dataset], True, progress))
    for skipped in table.skipped[:1]:
        raise MilviewerError(
            f"Cannot mark {quoted(skipped.path)}: {skipped.reason}. Correct the row, or remove it."
        )
    across, down, kind = _columns(table)
    marks = []
    for row, images in zip(table.rows, table.images, strict=True):
        if len(images) != 1:
            where = table.place(row, table.key.column)
            raise MilviewerError(f"{where} names a folder: give the picture that the mark is on.")
        rows, columns = shape_of(images[0])
        x, y = _pixel(table, row, across, columns, "wide"), _pixel(table, row, down, rows, "high")
        marks.append(Mark(dataset.names[images[0]], x, y, _kind(table, row, kind)))
    return marks


def _columns(table: ImageTable) -> list[int]:
    if table.header is None and table.width == len(_HEADER):
        return [column for column in range(table.width) if column != table.key.column]
    found = {heading: table.column_called([heading]) for heading in _HEADER[1:]}
    for heading in (heading for heading, column in found.items() if column is None):
        raise MilviewerError(
            f"{table.path} has no column called {heading}: give it the header {','.join(_HEADER)}."
        )
    return [column for column in found.values() if column is not None]


def _pixel(table: ImageTable, row: Row, column: int, size: int, way: str) -> int:
    cell, where = row.cell(column), table.place(row, column)
    if (number := as_number(cell)) is None or not math.isfinite(number):
        raise MilviewerError(f"{where}: {quoted(cell)} is not a number. Give a place in pixels.")
    # "1.250" is either, unless the picture is too small for the thousands.
    if re.fullmatch(r"[1-9]\d?[.,]\d{3}", cell) and 1000 * number < size:
        raise MilviewerError(
            f"{where}: {cell} could be {number:g} or {1000 * number:.0f}. Write whole pixels, "
            "with no thousands separator."
        )
    if not 0 <= number < size:
        raise MilviewerError(
            f"{where}: {cell} is outside {quoted(table.key.name(row))}, which is {size} pixels "
            f"{way}. Count from 0, at the top left of the upright picture."
        )
    return int(number)


def _kind(table: ImageTable, row: Row, column: int) -> MarkKind:
    if (kind := _KINDS.get(heading_key(row.cell(column)))) is None:
        raise MilviewerError(
            f"{table.place(row, column)}: {quoted(row.cell(column))} is no kind of mark. "
            "Write here, not here or ignore."
        )
    return kind
