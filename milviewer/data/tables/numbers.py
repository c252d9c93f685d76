"""Cells as numbers, with a decimal point or a decimal comma."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path

import numpy as np

from milviewer.core.arrays import Floats
from milviewer.core.errors import MilviewerError
from milviewer.core.phrases import quoted
from milviewer.data.tables.columns import place
from milviewer.data.tables.rows import Row

# The square of anything larger overflows the single precision that learning works in.
MAX_MAGNITUDE = 1e18

_ONE_MARK = "Save the numbers with one decimal mark and no thousands separator."
_GROUPED = re.compile(
    r"[-+−]?[1-9]\d{0,2}(?:"
    r"(,)\d{3}(?:(?:,\d{3})*\.\d+|(?:,\d{3})+)"
    r"|(\.)\d{3}(?:(?:\.\d{3})*,\d+|(?:\.\d{3})+)"
    r"|([ '’\xa0\u202f])\d{3}(?:\3\d{3})*(?:[.,]\d+)?)"
)
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}([.,])\d{3}")
# A comma that cannot separate thousands.
_PLAIN_COMMA = re.compile(r"(?<![0-9])(?:0|[0-9]{4,})?,|,(?![0-9]{3}(?![0-9eE]))")


def as_number(cell: str) -> float | None:
    try:
        return None if "_" in cell else float(_with_point(_ungrouped(cell)))
    except ValueError:
        return None


@dataclass
class NumberReader:
    """Converts a table's feature columns a block of rows at a time, and names the first fault."""

    path: Path
    header: Row | None
    columns: Sequence[int]
    comma_is_decimal: bool
    """Whether 1,234 is known to be less than two."""
    _first_with: dict[str, tuple[int, int, str]] = field(default_factory=dict)
    _separators: set[str] = field(default_factory=set)

    def read(self, rows: Sequence[Row]) -> Floats:
        pick = itemgetter(*self.columns)
        try:
            picked = [pick(row.cells) for row in rows]
            lines = picked if len(self.columns) == 1 else map("\t".join, picked)
            text = "\n".join(lines)
            if not text.strip():
                raise ValueError("there are no numbers")
            values = np.loadtxt(
                _with_point(text).split("\n"), delimiter="\t", comments=None, ndmin=2
            )
            if values.shape != (len(rows), len(self.columns)):
                raise ValueError("a cell is empty, or holds a line break")
            if any(separator in text for separator in self._separators):
                raise ValueError("a number has a thousands separator")
            if not (np.abs(values) <= MAX_MAGNITUDE).all():
                raise ValueError("a number is not finite")
        except (ValueError, IndexError):
            rows = self._without_separators(rows)
            values = np.array([[self._read_cell(row, c) for c in self.columns] for row in rows])
            text = "\t".join(row.cell(c) for row in rows for c in self.columns)
        self._note_marks(rows, text)
        return values

    def check_marks(self) -> None:
        """Once all rows are read: refuse commas that may separate thousands."""
        if clash := self._separators & self._first_with.keys():
            row, column, cell = self._first_with[clash.pop()]
            raise MilviewerError(
                f"{place(self.path, row, column, self.header)}: the mark in {quoted(cell)} "
                f"separates thousands elsewhere in the table. {_ONE_MARK}"
            )
        if "," not in self._first_with:
            return
        row, column, cell = self._first_with[","]
        where = f"{place(self.path, row, column, self.header)}: {quoted(cell)}"
        if "." in self._first_with:
            row, column, cell = self._first_with["."]
            raise MilviewerError(
                f"{where} has a comma, but {quoted(cell)} in row {row}, column {column + 1} has "
                f"a point. {_ONE_MARK}"
            )
        if not self.comma_is_decimal:
            raise MilviewerError(f"{where} may have a decimal or a thousands comma. {_ONE_MARK}")

    def _without_separators(self, rows: Sequence[Row]) -> list[Row]:
        """The rows without thousands separators. A cell such as 1,234.5 settles 2,089 too."""
        for cell in (row.cell(column) for row in rows for column in self.columns):
            if grouped := _GROUPED.fullmatch(cell):
                self._separators.update(filter(None, grouped.groups()))

        def plain(cell: str) -> str:
            short = _THOUSANDS.fullmatch(cell)
            if short and short[1] in self._separators:
                return cell.replace(short[1], "")
            return _ungrouped(cell)

        return [Row(row.number, [plain(cell.strip()) for cell in row.cells]) for row in rows]

    def _note_marks(self, rows: Sequence[Row], text: str) -> None:
        for mark in ",.":
            if mark not in self._first_with and mark in text:
                cells = ((row.number, c, row.cell(c)) for row in rows for c in self.columns)
                self._first_with[mark] = next(cell for cell in cells if mark in cell[2])
        if not self.comma_is_decimal and "," in text:
            self.comma_is_decimal = _PLAIN_COMMA.search(text) is not None

    def _read_cell(self, row: Row, column: int) -> float:
        cell = row.cell(column)
        number = as_number(cell)
        if number is not None and abs(number) <= MAX_MAGNITUDE:
            return number
        if not cell:
            fault = "the cell is empty. Fill it in"
        elif number is None or not np.isfinite(number):
            fault = f"{quoted(cell)} is not a plain number. Write one such as -1234.5"
        else:
            fault = f"{quoted(cell)} is beyond the limit of {MAX_MAGNITUDE:g}. Rescale the column"
        where = place(self.path, row.number, column, self.header)
        raise MilviewerError(f"{where}: {fault}, or remove the row.")


def _ungrouped(cell: str) -> str:
    """Without thousands separators, where the cell itself shows which mark they are."""
    match = _GROUPED.fullmatch(cell)
    return cell.replace(match[1] or match[2] or match[3], "") if match else cell


def _with_point(text: str) -> str:
    return text.replace(",", ".").replace("−", "-")
