"""Which columns of a table name its images, and the images that each row names."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from pathlib import Path
from statistics import median_high

from milviewer.core.errors import MilviewerError
from milviewer.core.phrases import listed, quoted
from milviewer.core.progress import Progress
from milviewer.data.dataset import Dataset
from milviewer.data.folders.file_kinds import IMAGE_SUFFIXES, is_file_name, suffix_of
from milviewer.data.tables.columns import FILE_WORDS, FOLDER_WORDS, LABEL_WORDS, heading_key
from milviewer.data.tables.matching.names import AMBIGUOUS, MISSING, Matcher
from milviewer.data.tables.rows import Row

_ROWS_TO_JUDGE_COLUMNS = 300
_MOST_FOLDER_COLUMNS = 3
_PLAINLY_FILES = FILE_WORDS[: FILE_WORDS.index("bag")]


@dataclass(frozen=True)
class Key:
    """How a row names its images."""

    column: int
    folder_columns: tuple[int, ...] = ()
    """The columns that hold the folders above the name, from the outermost."""
    names_folder: bool = False
    """Whether the name is a folder's, so that the row is for all the images in it."""

    def name(self, row: Row) -> str:
        if not (name := row.cell(self.column)):
            return ""
        return "/".join([*filter(None, map(row.cell, self.folder_columns)), name])


class ImageIndex:
    """The images of a dataset and of its test data, numbered as one, and their folders."""

    def __init__(self, datasets: Sequence[Dataset], conventions: bool, progress: Progress) -> None:
        self.datasets, self.conventions, self.progress = datasets, conventions, progress
        self.files = Matcher(datasets, progress)

    @cached_property
    def _contents(self) -> list[dict[str, list[int]]]:
        """For each dataset, the images at any depth below each folder."""
        result, first = [], 0
        for dataset in self.datasets:
            contents = defaultdict(list)
            for image, name in enumerate(dataset.names if dataset.table is None else (), first):
                while name := name.rpartition("/")[0]:
                    contents[name].append(image)
            result.append(dict(contents))
            first += len(dataset)
        return result

    @cached_property
    def folders(self) -> list[tuple[str, list[int]]]:
        return [pair for contents in self._contents for pair in contents.items()]

    @cached_property
    def folder_names(self) -> set[str]:
        return {name.rpartition("/")[2].casefold() for name, _ in self.folders}

    @cached_property
    def _folder_matcher(self) -> Matcher:
        pairs = zip(self.datasets, self._contents, strict=True)
        as_files = [Dataset(one.source, tuple(own), (None,) * len(own)) for one, own in pairs]
        return Matcher(as_files, self.progress)

    def find(self, key: Key, rows: Sequence[Row], home: str = "") -> tuple[list[int], bool]:
        """Each row's image or folder, or MISSING or AMBIGUOUS, and whether names were respelt.

        With ``home``, names are taken as relative to that folder.
        """
        matcher = self._folder_matcher if key.names_folder else self.files
        names = [name and home + name for name in map(key.name, rows)]
        exact = matcher.find_all(names, moved=not home)
        found = matcher.find_respelt(names, exact, moved=not home) if self.conventions else exact
        return found, found != exact

    def count(self, key: Key, rows: Sequence[Row], home: str = "") -> int:
        """How many different images or folders the rows name."""
        found = self.find(key, rows, home)[0] if home else []
        return len({*found, *self.find(key, rows)[0]} - {MISSING, AMBIGUOUS})


def find_key(path: Path, header: Row | None, rows: list[Row], index: ImageIndex, home: str) -> Key:
    """The column that names images. Row numbers can pass for 1.jpg, so other signs come first."""
    sample = rows[:: max(1, len(rows) // _ROWS_TO_JUDGE_COLUMNS)]
    width = median_high(len(row.cells) for row in sample)
    headings = [heading_key(header.cell(column)) if header else "" for column in range(width)]
    values = [{row.cell(column) for row in sample} - {""} for column in range(width)]
    suffixed = [any(suffix_of(cell) in IMAGE_SUFFIXES for cell in cells) for cells in values]

    def likelihood(column: int) -> tuple[bool, int, int]:
        word = headings[column]
        rank = len(FILE_WORDS) - FILE_WORDS.index(word) if word in FILE_WORDS else -(not word)
        return suffixed[column], rank, len(values[column])

    ranked = sorted(range(width), key=likelihood, reverse=True)
    # Beside an "id", the names may stand under any heading.
    worded = [
        column
        for column in (ranked if index.conventions and not any(suffixed) else ())
        if 2 * len(values[column]) > len(sample) and not all(map(str.isdecimal, values[column]))
    ]
    named = [
        c for c in worded if headings[c] in _PLAINLY_FILES or any(map(is_file_name, values[c]))
    ]
    if index.conventions and (any(suffixed) or named):
        ranked = [c for c in ranked if suffixed[c] or not _is_counter(rows, c)]
    likely = [column for column in ranked if likelihood(column)[:2] > (False, 0)] or ranked
    likely = list(dict.fromkeys(likely + (named or worded)))
    files = (_joined(Key(column), headings, values, sample, index, home) for column in likely)
    found = next(((key, n) for key in files if (n := index.count(key, sample, home))), None)
    if index.conventions and (found is None or 2 * found[1] < len(sample)):
        # Beside a column of file names, a column of folders is their class or their group.
        columns = [
            c for c in ranked if headings[c] not in LABEL_WORDS and suffixed[c] == any(suffixed)
        ]
        for key, count in _folder_keys(columns, sample, index):
            found = found if found and found[1] >= count else (key, count)
    if found:
        return found[0]
    # The table may be for a much larger collection than this folder.
    key = Key(ranked[0])
    images, _ = index.find(key, rows)
    if max(images) >= 0:
        return key
    if AMBIGUOUS in images:
        raise MilviewerError(
            f"{path}: several images are called {quoted(key.name(rows[images.index(AMBIGUOUS)]))}. "
            "Give each name with its folder and extension."
        )
    dataset = index.datasets[0]
    raise MilviewerError(
        f"No row of {path} names anything in {dataset.source}: the table has "
        f"{listed([key.name(row) for row in rows[:2]])}, and the data have "
        f"{listed(list(dataset.names[:2])) or 'no images'}. Check that they belong together."
    )


def _is_counter(rows: Sequence[Row], column: int) -> bool:
    """Whether a column only numbers rows or tasks. An archive's own ids lie far apart."""
    cells = {row.cell(column) for row in rows}
    numbers = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 19]
    return len(numbers) >= max(1, len(cells) - 1) and max(numbers) - min(numbers) < 10 * len(rows)


def _joined(
    key: Key,
    headings: list[str],
    values: list[set[str]],
    sample: list[Row],
    index: ImageIndex,
    home: str,
) -> Key:
    """The key with the columns of folders that help it to tell images apart."""
    if not index.conventions:
        return key
    headed = [
        column
        for column, heading in enumerate(headings)
        if heading in FOLDER_WORDS or heading.startswith("pathname")
    ]
    folders = [
        column
        for column, cells in enumerate(values)
        if column != key.column
        and (column in headed or any(_last_part(cell) in index.folder_names for cell in cells))
    ]
    folders = sorted(sorted(folders, key=lambda c: c not in headed)[:_MOST_FOLDER_COLUMNS])
    plain = index.count(key, sample, home) if folders else 0
    # A column that is called a folder counts even where the names alone would do, since the
    # table may also have rows for namesakes in folders that are not here.
    best, most = key, plain
    for size in range(1, len(folders) + 1):
        for columns in combinations(folders, size):
            joined = replace(key, folder_columns=columns)
            count = index.count(joined, sample, home)
            called = best is key and columns[-1] in headed and 2 * count >= plain > 0
            if count > most or called:
                best, most = joined, count
    return best


def _last_part(cell: str) -> str:
    return cell.replace("\\", "/").rstrip("/").rpartition("/")[2].casefold()


def _folder_keys(
    columns: list[int], sample: list[Row], index: ImageIndex
) -> Iterator[tuple[Key, int]]:
    """The columns that name a folder of its own in most rows, and how many folders they name."""
    for column in columns:
        key = Key(column, names_folder=True)
        distinct = len({key.name(row) for row in sample})
        if 2 * distinct > len(sample) and (count := index.count(key, sample)):
            yield key, count
