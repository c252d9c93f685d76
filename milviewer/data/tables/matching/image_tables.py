"""Tables with a row for each image: what label tables and split files have in common."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import median_high

from milviewer.core.errors import MilviewerError
from milviewer.core.files import is_folder
from milviewer.core.phrases import listed, quoted
from milviewer.data.dataset import Skipped
from milviewer.data.folders.file_kinds import IMAGE_SUFFIXES, suffix_of
from milviewer.data.layout_settings import overrule
from milviewer.data.names import split_named
from milviewer.data.tables.columns import (
    FILE_WORDS,
    GROUP_WORDS,
    LABEL_WORDS,
    SPLIT_WORDS,
    check_width,
    clean_values,
    find_column,
    heading_key,
    place,
    truth_of,
)
from milviewer.data.tables.csv_output import unescape_formula
from milviewer.data.tables.matching.keys import ImageIndex, Key, find_key
from milviewer.data.tables.matching.names import AMBIGUOUS, MISSING, Matcher
from milviewer.data.tables.rows import HEAD_ROWS, Row, Table, read_table

_HEADINGS = frozenset((*FILE_WORDS, *LABEL_WORDS, *GROUP_WORDS, *SPLIT_WORDS))
_TABLE_WORDS = re.compile(r"[ _-]?(labels?|classes|metadata|annotations?)[ _-]?", re.IGNORECASE)


@dataclass(frozen=True)
class ImageTable:
    path: Path
    header: Row | None
    rows: list[Row]
    width: int
    key: Key
    images: list[Sequence[int]]
    """Each row's images, by their index in the dataset: one, those of a folder, or none."""
    skipped: tuple[Skipped, ...]
    notes: tuple[str, ...]

    def cells(self, column: int) -> list[str]:
        return [row.cell(column) for row in self.rows]

    def heading(self, column: int) -> str:
        return (self.header.cell(column) if self.header else "") or f"column {column + 1}"

    def place(self, row: Row, column: int) -> str:
        return place(self.path, row.number, column, self.header)

    def column_called(self, words: Sequence[str]) -> int | None:
        if self.header is None:
            return None
        return find_column(self.path, self.header, words, {self.key.column})

    @property
    def is_own_export(self) -> bool:
        """Whether milviewer wrote it, so that each label is a class's name just as it stands."""
        headings = self.header.cells if self.header else []
        return headings[1:2] == ["label"] and headings[-1] == "excluded"

    def values_in(self, column: int) -> list[str | None]:
        """A column of labels or groups, row by row."""
        return clean_values(self.cells(column), as_numbers=not self.is_own_export)

    def names_in(self, column: int) -> dict[int, str]:
        """A column of labels or groups, by image."""
        return self.for_each_image(column, self.values_in(column))

    def names_splits(self, column: int) -> bool:
        """Whether the column holds train, val and test, and nothing else."""
        cells = set(self.cells(column)) - {""}
        return bool(cells) and all(map(split_named, cells))

    @cached_property
    def side_columns(self) -> dict[int, str]:
        """The columns of true and false that are called train, val and test, with their sides."""
        sides = {
            column: side
            for column in range(self.width)
            if (side := split_named(self.heading(column).removeprefix("is_")))
            and None not in map(truth_of, set(self.cells(column)))
        }
        return sides if len(set(sides.values())) == len(sides) > 1 else {}

    def marked_sides(self) -> dict[int, str]:
        """Each image's side, by the `side_columns`."""
        sides: list[str | None] = []
        for row in self.rows:
            marked = [side for c, side in self.side_columns.items() if truth_of(row.cell(c))]
            if len(marked) > 1:
                raise MilviewerError(
                    f"{self.path}, row {row.number}: {quoted(self.key.name(row))} is in "
                    f"{listed(marked)}. Mark one side only."
                )
            sides.append(marked[0] if marked else None)
        return self.for_each_image(min(self.side_columns), sides)

    def for_each_image(self, column: int, values: Iterable[str | None]) -> dict[int, str]:
        """A column's values by image, without the empty ones. Rows for one image must agree."""
        result: dict[int, str] = {}
        for row, images, value in zip(self.rows, self.images, values, strict=True):
            if value is None:
                continue
            for image in images:
                if result.setdefault(image, value) != value:
                    rows = zip(self.rows, self.images, strict=True)
                    first = next(r for r, named in rows if image in named and r.cell(column))
                    raise MilviewerError(
                        f"{self.place(row, column)}: {quoted(self.key.name(row))} is "
                        f"{quoted(value)} here, but {quoted(result[image])} in row {first.number}. "
                        "Keep one of the two rows."
                    )
        return result


def split_of_table(path: Path) -> str | None:
    """The side that a table's name gives, as in train.csv or test_labels.csv."""
    return split_named(_TABLE_WORDS.sub("", path.stem))


def read_image_table(
    path: Path, index: ImageIndex, confined: bool = False, table: Table | None = None
) -> ImageTable:
    """Find the header and the columns that name images, and pair each row with its images.

    Names are looked for in the table's own folder first; if it is ``confined``, only there.
    """
    index.progress.start("Reading the table")
    table = table or read_table(path)
    rows = []
    for row in table.rows:
        rows.append(row)
        index.progress.advance()
    if not rows:
        raise MilviewerError(f"{path} is empty. Give it a row for each image.")
    header = rows[0] if rows[0].number == 0 else _named_header(rows, index.files)
    if header is not None:
        rows = [row for row in rows if row.number > header.number and row.cells != header.cells]
    if not rows:
        raise MilviewerError(f"{path} has only a header. Give it a row for each image.")
    home = _home(path, index)
    key = find_key(path, header, rows, index, home)
    found, respelt = _found(key, rows, index, home, confined)
    if header is None:
        header, first = _unnamed_header(rows, found, key.column)
        rows, found = rows[first:], found[first:]
    width = len(header.cells) if header else median_high(len(row.cells) for row in rows)
    for row in rows:
        check_width(path, row, width)
    pairs = zip(rows, found, strict=True)
    skipped = tuple(_unmatched(path, row, key, image) for row, image in pairs if image < 0)
    images: list[Sequence[int]] = [
        () if one < 0 else index.folders[one][1] if key.names_folder else (one,) for one in found
    ]
    notes = (*table.notes, *_key_notes(path, header, key, respelt))
    return ImageTable(path, header, rows, width, key, images, skipped, notes)


def _home(path: Path, index: ImageIndex) -> str:
    """The folder in the data that a table is about: its own, or train/ beside train.csv."""
    if not index.conventions:
        return ""
    sources = [dataset.source for dataset in index.datasets]
    home = path.absolute().parent
    if not any(map(home.is_relative_to, sources)):
        home = Path(os.path.realpath(home))
    if side := split_of_table(path):
        named = [one for one in home.glob("*") if split_named(one.name) == side and is_folder(one)]
        home = named[0] if len(named) == 1 else home
    inside = any(map(home.is_relative_to, sources)) and [home] != sources
    return f"{home.as_posix()}/" if inside else ""


def _found(
    key: Key, rows: list[Row], index: ImageIndex, home: str, confined: bool
) -> tuple[list[int], bool]:
    near, respelt = index.find(key, rows, home)
    if not home or min(near) >= 0 or (confined and max(near) >= 0):
        return near, respelt
    far, far_respelt = index.find(key, rows)
    return [a if a >= 0 else b for a, b in zip(near, far, strict=True)], respelt or far_respelt


def _key_notes(path: Path, header: Row | None, key: Key, respelt: bool) -> list[str]:
    def called(*columns: int) -> str:
        return listed([(header and header.cell(c)) or f"column {c + 1}" for c in columns])

    guesses = {
        f"names a folder of images in each row, in {called(key.column)}": key.names_folder,
        f"names each image by {called(*key.folder_columns, key.column)}": key.folder_columns,
        "gives names with another extension, or with a tool's additions": respelt,
    }
    if not (made := [guess for guess, holds in guesses.items() if holds]):
        return []
    return [
        f"{path.name} {', and '.join(made)}: to take names as they stand, "
        f"{overrule('table_conventions')}."
    ]


def _named_header(rows: list[Row], matcher: Matcher) -> Row | None:
    """Of the rows above the first image, the one with the most known headings."""
    best, most = None, 0
    for row in rows[:HEAD_ROWS]:
        words = {heading_key(cell) for cell in row.filled}
        known = len(words & _HEADINGS)
        if any(suffix_of(cell) in IMAGE_SUFFIXES for cell in row.filled):
            break
        # A lone known word may be a label, such as "photo" or "plant".
        if known < 2 and max(matcher.find_all(row.filled)) != MISSING:
            break
        enough = known > 1 or (len(words) > 1 and not words.isdisjoint(FILE_WORDS))
        if enough and known >= most:
            best, most = row, known
    return best


def _unnamed_header(rows: list[Row], images: list[int], column: int) -> tuple[Row | None, int]:
    """A header of unknown words, which is the last row above the data, and where data begin."""
    width = median_high(len(row.filled) for row in rows)
    first = 0
    while images[first] == MISSING and first < HEAD_ROWS:
        row, name = rows[first], rows[first].cell(column)
        # Unlike a heading, a missing file's name is numbered, or its label comes again below.
        numbered = len(row.filled) >= width and name[-1:].isdigit()
        beside = next((c for c in range(len(row.cells)) if c != column and row.cell(c)), column)
        repeated = any(later.cell(beside) == row.cell(beside) for later in rows[first + 1 :])
        if suffix_of(name) in IMAGE_SUFFIXES or numbered or repeated:
            break
        first += 1
    above = rows[first - 1] if first else None
    return (above if above and len(above.filled) >= max(2, width - 1) else None), first


def _unmatched(path: Path, row: Row, key: Key, image: int) -> Skipped:
    name, where = unescape_formula(key.name(row)), f"row {row.number} of {path.name}"
    what = "folder" if key.names_folder else "image"
    if not name:
        return Skipped(where, "the row has no file name")
    if image == AMBIGUOUS:
        return Skipped(name, f"{where} fits several {what}s: add the folder and the extension")
    return Skipped(name, f"{where} names it, but there is no such {what}")
