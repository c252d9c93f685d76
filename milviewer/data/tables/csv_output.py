"""Writing tables in which users' text stays text."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import chain
from pathlib import Path
from typing import BinaryIO, TextIO

import numpy as np
from numpy.typing import NDArray

from milviewer.core.arrays import Floats
from milviewer.core.files import replacing
from milviewer.core.phrases import encodable

# Text that a spreadsheet would run, behind any number of the apostrophes that disarm it.
_FORMULA = re.compile(r"'*(?![+-]\d+(\.\d+)?\Z)(\s*[=+\-@].|[\t\r])", re.DOTALL)


def write_csv(
    target: Path | TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    """Write UTF-8 CSV; to a path, whole or not at all. None becomes an empty cell."""
    lines = csv_lines(chain([header], rows))
    if isinstance(target, Path):
        with _csv_file(target) as file:
            file.writelines(line.encode() for line in lines)
    else:
        target.writelines(lines)


def write_numbers(
    path: Path, header: Sequence[str], blocks: Iterable[tuple[Sequence[object], Floats]]
) -> None:
    """Like `write_csv`, for millions of numbers: each row of a block follows the block's cells."""
    with _csv_file(path) as file:
        file.write(next(csv_lines([header])).encode())
        for cells, numbers in blocks:
            start = next(csv_lines([cells])).removesuffix("\n")
            file.writelines(f"{','.join([start, *row])}\n".encode() for row in _formatted(numbers))


@contextmanager
def _csv_file(path: Path) -> Iterator[BinaryIO]:
    with replacing(path) as file:
        # Without the byte order mark, Excel takes UTF-8 for its own code page. A pipe gets none.
        if file.seekable():
            file.write(codecs.BOM_UTF8)
        yield file


def unescape_formula(cell: str) -> str:
    """A cell without the apostrophe that `write_csv` puts before a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _formatted(numbers: Floats) -> Iterable[Iterable[str]]:
    """Each row as text, with enough digits to round-trip at its own precision."""
    if numbers.dtype == np.float16:
        return list(_every_half()[numbers.view(np.uint16)].tolist())
    spell = "{:.9g}".format if numbers.dtype == np.float32 else repr
    return (map(spell, row.tolist()) for row in numbers)


@cache
def _every_half() -> NDArray[np.object_]:
    """The text of every float16: a lookup is faster than formatting."""
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    return np.array([f"{half:.5g}" for half in halves.tolist()], object)


def _escape_formula(text: str) -> str:
    return encodable(f"'{text}" if _FORMULA.match(text) else text)


def csv_lines(rows: Iterable[Sequence[object]]) -> Iterator[str]:
    buffer = io.StringIO()
    plain, quoted = csv.writer(buffer), csv.writer(buffer, quoting=csv.QUOTE_ALL)
    for row in rows:
        cells = [
            _escape_formula(str(cell)) if isinstance(cell, str | Path) else cell for cell in row
        ]
        # Some spreadsheets also split at these, which could start a cell with a formula.
        risky = any(isinstance(cell, str) and (";" in cell or "\t" in cell) for cell in cells)
        (quoted if risky else plain).writerow(cells)
        # The writer quotes a lone carriage return only if it ends lines with one.
        yield buffer.getvalue().removesuffix("\r\n") + "\n"
        buffer.seek(0)
        buffer.truncate()
