"""The rows of a CSV file, a workbook or a JSON file, as text."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, starmap
from pathlib import Path
from typing import NamedTuple

from milviewer.core.errors import MilviewerError
from milviewer.data.tables.json_rows import JSON_SUFFIXES, json_cells
from milviewer.data.tables.text_files import decoded, read_content
from milviewer.data.tables.workbooks import sheet_cells

LABEL_TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".xlsx", ".xls", ".ods", *JSON_SUFFIXES)
HEAD_ROWS = 40
"""How far down a header is looked for."""

_DELIMITERS = "\t;,|"
_SAMPLE_CHARACTERS = 8000
_CODE_FENCE = re.compile(r"```\w*")


class Row(NamedTuple):
    number: int
    """The row number, counted from 1 as in a spreadsheet."""
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column].strip() if column < len(self.cells) else ""

    @property
    def filled(self) -> list[str]:
        return [cell for cell in map(str.strip, self.cells) if cell]


@dataclass(frozen=True)
class Table:
    rows: Iterator[Row]
    """The rows that are not empty."""
    delimiter: str = ""
    notes: tuple[str, ...] = ()


def read_table(path: Path) -> Table:
    """Begin reading a table, in whichever dialect it was saved."""
    content = read_content(path)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return Table(_not_empty(starmap(Row, enumerate(sheet_cells(path, content), 1))))
    text, notes = decoded(path, content)
    if path.suffix.lower() in JSON_SUFFIXES:
        # The keys are row 0, so that a record's number is its line in JSON Lines.
        return Table(_not_empty(starmap(Row, enumerate(json_cells(path, text.read())))), "", notes)
    delimiter = _delimiter([line for line in islice(text, HEAD_ROWS) if line.strip()])
    text.seek(0)
    return Table(_not_empty(_csv_rows(path, text, delimiter)), delimiter, notes)


def _delimiter(lines: list[str]) -> str:
    from clevercsv.consistency import ConsistencyDetector
    from clevercsv.dialect import SimpleDialect

    # Titles come first, so the last lines are the most typical.
    sample = ""
    for line in reversed(lines):
        sample = line.rstrip("\r\n") + "\n" + sample
        if len(sample) > _SAMPLE_CHARACTERS:
            break
    present = [delimiter for delimiter in _DELIMITERS if delimiter in sample]
    if len(present) < 2:
        return present[0] if present else " "
    # Only the delimiter is open: apostrophes and backslashes belong to names and paths.
    dialects = [SimpleDialect(delimiter, '"', "") for delimiter in present]
    # CleverCSV refuses NUL, with which fixed-width exports pad their cells.
    sample = sample[: 4 * _SAMPLE_CHARACTERS].replace("\0", "")
    scores = ConsistencyDetector(skip=False).compute_consistency_scores(sample, dialects)
    best = max(dialects, key=lambda dialect: (scores[dialect].Q or 0, scores[dialect].P))
    return best.delimiter or ","


def _csv_rows(path: Path, text: io.TextIOWrapper, delimiter: str) -> Iterator[Row]:
    number = 0
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for number, cells in enumerate(reader, 1):
            yield Row(number, cells)
    except csv.Error as error:
        raise MilviewerError(
            f"{path}, row {number + 1}: a quotation mark is not closed, or the row is not CSV "
            f"({error}). Correct the row, or save the table again as CSV."
        ) from error


def _not_empty(rows: Iterator[Row]) -> Iterator[Row]:
    for row in rows:
        fence = len(row.cells) == 1 and _CODE_FENCE.fullmatch(row.cells[0])
        if any(map(str.strip, row.cells)) and not fence:
            yield row
