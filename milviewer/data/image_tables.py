"""Tables with a row for each image: what label tables and split files have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median_high

from milviewer.core.errors import MilviewerError
from milviewer.core.progress import Progress
from milviewer.data.columns import (
    FILE_WORDS,
    GROUP_WORDS,
    LABEL_WORDS,
    SPLIT_WORDS,
    check_width,
    place,
    word_of,
)
from milviewer.data.csv_output import unguarded
from milviewer.data.dataset import Dataset, Skipped
from milviewer.data.file_kinds import IMAGE_SUFFIXES, suffix_of
from milviewer.data.matching import AMBIGUOUS, Matcher
from milviewer.data.names import listed, quoted, split_named
from milviewer.data.tables import HEAD_ROWS, Row, read_table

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


def read_image_table(path: Path, dataset: Dataset, progress: Progress) -> ImageTable:
    """Find the header and the column of file names, and pair each row with its image."""
    progress.start("Reading the table")
    table = read_table(path)
    rows = []
    for row in table.rows:
        rows.append(row)
        progress.advance()
    if not rows:
        raise MilviewerError(f"{path} is empty. Give it a row for each image.")
    matcher = Matcher(dataset, progress)
    header = _named_header(rows)
    if header is not None:
        rows = [row for row in rows if row.number > header.number and row.cells != header.cells]
    if not rows:
        raise MilviewerError(f"{path} has only a header. Give it a row for each image.")
    column = _file_column(path, header, rows, matcher, dataset)
    images = matcher.find_all([row.cell(column) for row in rows])
    if header is None:
        header, first = _unnamed_header(rows, images, column)
        rows, images = rows[first:], images[first:]
    width = _width(header, rows)
    for row in rows:
        check_width(path, row, width)
    pairs = zip(rows, images, strict=True)
    skipped = tuple(_unmatched(path, row, column, image) for row, image in pairs if image < 0)
    return ImageTable(path, header, rows, width, column, images, len(dataset), skipped, table.notes)


def _named_header(rows: list[Row]) -> Row | None:
    """The row with the most known headings, if it names no image itself."""
    best, most = None, 0
    for row in rows[:HEAD_ROWS]:
        if any(suffix_of(cell) in IMAGE_SUFFIXES for cell in row.filled):
            break
        words = [word_of(cell) for cell in row.filled]
        known = sum(word in _HEADINGS for word in words)
        if known > max(most, 1):
            best, most = row, known
    return best


def _unnamed_header(rows: list[Row], images: list[int], column: int) -> tuple[Row | None, int]:
    """Headings in other words: the last row above the data. Also returns where the data begin."""
    # Unlike a heading, the label beside a missing file comes again further down.
    first = 0
    while images[first] < 0 and images[first] != AMBIGUOUS and first < HEAD_ROWS:
        row = rows[first]
        others = [c for c in range(len(row.cells)) if c != column and row.cell(c)]
        repeated = bool(others) and all(
            any(later.cell(c) == row.cell(c) for later in rows[first + 1 :]) for c in others[:1]
        )
        if suffix_of(row.cell(column)) in IMAGE_SUFFIXES or repeated:
            break
        first += 1
    above = rows[first - 1] if first else None
    return (above if above and len(above.filled) > 1 else None), first


def _file_column(
    path: Path, header: Row | None, rows: list[Row], matcher: Matcher, dataset: Dataset
) -> int:
    """The column that names images. Row numbers can pass for 1.jpg, so other signs come first."""
    sample = rows[:: max(1, len(rows) // _ROWS_TO_JUDGE_COLUMNS)]
    columns = range(median_high(len(row.cells) for row in sample))

    def likelihood(column: int) -> tuple[bool, int, int]:
        word = word_of(header.cell(column)) if header else ""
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


def _width(header: Row | None, rows: list[Row]) -> int:
    usual = median_high(len(row.cells) for row in rows)
    if header is not None:
        return len(header.cells)
    # Without a header, the optional group may be missing from most rows.
    return max(usual, len(rows[0].cells))


def _unmatched(path: Path, row: Row, column: int, image: int) -> Skipped:
    name, where = unguarded(row.cell(column)), f"row {row.number} of {path.name}"
    if not name:
        return Skipped(where, "the row has no file name")
    if image == AMBIGUOUS:
        return Skipped(name, f"{where} fits several images: add the folder and the extension")
    return Skipped(name, f"{where} names it, but there is no such image")
