"""Tables with a row for each image: what label tables and split files have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median_high

from milviewer.core.errors import MilviewerError
from milviewer.core.phrases import listed, quoted
from milviewer.core.progress import Progress
from milviewer.data.dataset import Dataset, Skipped
from milviewer.data.folders.file_kinds import IMAGE_SUFFIXES, suffix_of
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
)
from milviewer.data.tables.csv_output import unescape_formula
from milviewer.data.tables.matching import AMBIGUOUS, MISSING, Matcher
from milviewer.data.tables.rows import HEAD_ROWS, Row, read_table

_HEADINGS = frozenset((*FILE_WORDS, *LABEL_WORDS, *GROUP_WORDS, *SPLIT_WORDS))
_ROWS_TO_JUDGE_COLUMNS = 300


@dataclass(frozen=True)
class ImageTable:
    path: Path
    header: Row | None
    rows: list[Row]
    width: int
    file_column: int
    images: list[int]
    """Each row's index in the dataset; negative if it has none."""
    size: int
    """The dataset's length."""
    skipped: tuple[Skipped, ...]
    notes: tuple[str, ...]

    def cells(self, column: int) -> list[str]:
        return [row.cell(column) for row in self.rows]

    def heading(self, column: int) -> str:
        return (self.header.cell(column) if self.header else "") or f"column {column + 1}"

    def column_called(self, words: Sequence[str]) -> int | None:
        if self.header is None:
            return None
        return find_column(self.path, self.header, words, {self.file_column})

    def names_in(self, column: int) -> tuple[str | None, ...]:
        """A column of labels or groups, in the dataset's order."""
        headings = self.header.cells if self.header else []
        # In milviewer's own export of labels, "1.0" is a class's name, not a program's 1.
        exported = headings[1:2] == ["label"] and headings[-1] == "excluded"
        return self.for_each_image(
            column, clean_values(self.cells(column), as_numbers=not exported)
        )

    def names_splits(self, column: int) -> bool:
        """Whether the column holds train, val and test, and nothing else."""
        cells = set(self.cells(column)) - {""}
        return bool(cells) and all(map(split_named, cells))

    def for_each_image(self, column: int, values: Sequence[str | None]) -> tuple[str | None, ...]:
        """A column's values in the dataset's order. Rows for one image must agree."""
        result: list[str | None] = [None] * self.size
        sources = [0] * self.size
        for row, image, value in zip(self.rows, self.images, values, strict=True):
            if image < 0 or value is None:
                continue
            if (earlier := result[image]) is not None and earlier != value:
                raise MilviewerError(
                    f"{place(self.path, row.number, column, self.header)}: "
                    f"{quoted(row.cell(self.file_column))} is {quoted(value)} here, but "
                    f"{quoted(earlier)} in row {sources[image]}. Keep one of the two rows."
                )
            result[image], sources[image] = value, row.number
        return tuple(result)


def read_image_table(path: Path, datasets: Sequence[Dataset], progress: Progress) -> ImageTable:
    """Find the header and the column of file names, and pair each row with its image.

    ``datasets`` holds one, or one and its test data, which are then numbered as one.
    """
    progress.start("Reading the table")
    table = read_table(path)
    rows = []
    for row in table.rows:
        rows.append(row)
        progress.advance()
    if not rows:
        raise MilviewerError(f"{path} is empty. Give it a row for each image.")
    matcher = Matcher(datasets, progress)
    header = _named_header(rows, matcher)
    if header is not None:
        rows = [row for row in rows if row.number > header.number and row.cells != header.cells]
    if not rows:
        raise MilviewerError(f"{path} has only a header. Give it a row for each image.")
    column = _file_column(path, header, rows, matcher, datasets[0])
    images = matcher.find_all([row.cell(column) for row in rows])
    if header is None:
        header, first = _unnamed_header(rows, images, column)
        rows, images = rows[first:], images[first:]
    width = len(header.cells) if header else median_high(len(row.cells) for row in rows)
    for row in rows:
        check_width(path, row, width)
    pairs = zip(rows, images, strict=True)
    skipped = tuple(_unmatched(path, row, column, image) for row, image in pairs if image < 0)
    size = sum(map(len, datasets))
    return ImageTable(path, header, rows, width, column, images, size, skipped, table.notes)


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
    """Headings in other words: the last row above the data. Also returns where the data begin."""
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


def _file_column(
    path: Path, header: Row | None, rows: list[Row], matcher: Matcher, dataset: Dataset
) -> int:
    """The column that names images. Row numbers can pass for 1.jpg, so other signs come first."""
    sample = rows[:: max(1, len(rows) // _ROWS_TO_JUDGE_COLUMNS)]
    columns = range(median_high(len(row.cells) for row in sample))

    def likelihood(column: int) -> tuple[bool, int, int]:
        word = heading_key(header.cell(column)) if header else ""
        cells = {row.cell(column) for row in sample}
        suffixed = any(suffix_of(cell) in IMAGE_SUFFIXES for cell in cells)
        rank = len(FILE_WORDS) - FILE_WORDS.index(word) if word in FILE_WORDS else -(not word)
        return suffixed, rank, len(cells)

    ranked = sorted(columns, key=likelihood, reverse=True)
    sure = [column for column in ranked if likelihood(column)[:2] > (False, 0)]
    for column in sure or ranked:
        if max(matcher.find_all([row.cell(column) for row in sample])) >= 0:
            return column
    # The table may be for a much larger collection than this folder.
    found = matcher.find_all([row.cell(ranked[0]) for row in rows])
    if max(found) >= 0:
        return ranked[0]
    if AMBIGUOUS in found:
        name = rows[found.index(AMBIGUOUS)].cell(ranked[0])
        raise MilviewerError(
            f"{path}: several images are called {quoted(name)}. Give each name with its folder "
            "and extension."
        )
    raise MilviewerError(
        f"No row of {path} names anything in {dataset.source}: the table has "
        f"{listed([row.cell(ranked[0]) for row in rows[:2]])}, and the data have "
        f"{listed(list(dataset.names[:2])) or 'no images'}. Check that they belong together."
    )


def _unmatched(path: Path, row: Row, column: int, image: int) -> Skipped:
    name, where = unescape_formula(row.cell(column)), f"row {row.number} of {path.name}"
    if not name:
        return Skipped(where, "the row has no file name")
    if image == AMBIGUOUS:
        return Skipped(name, f"{where} fits several images: add the folder and the extension")
    return Skipped(name, f"{where} names it, but there is no such image")
