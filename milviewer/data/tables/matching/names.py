"""Finding the image that a table's cell names."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TypeAlias

from milviewer.core.phrases import encodable
from milviewer.core.progress import Progress
from milviewer.data.dataset import Dataset, outside_prefix
from milviewer.data.folders.file_kinds import IMAGE_SUFFIXES, suffix_of
from milviewer.data.names import composed
from milviewer.data.tables.csv_output import unescape_formula
from milviewer.data.tables.matching.respelling import (
    as_uploaded,
    without_additions,
    without_extensions,
)

MISSING = -1
AMBIGUOUS = -2

Spellings: TypeAlias = Sequence[Callable[[str], str]]
"""Further normal forms in which to compare names."""


class Matcher:
    """Finds images by name. Those of the test data are numbered after the dataset's own."""

    def __init__(self, datasets: Sequence[Dataset], progress: Progress) -> None:
        self._names = [_Names(dataset, progress) for dataset in datasets]
        self._first_test = len(datasets[0])

    def find_all(
        self, cells: Sequence[str], moved: bool = True, spellings: Spellings = ()
    ) -> list[int]:
        """Each cell's image, or MISSING or AMBIGUOUS. With ``moved``, old paths count too."""
        found = [[names.find(cell, spellings) for cell in cells] for names in self._names]
        if moved and all(index == MISSING for each in found for index in each):
            found = self._moved([_plain(cell) for cell in cells])
        return found[0] if len(found) == 1 else self._either(*found)

    def find_respelt(self, cells: Sequence[str], found: list[int], moved: bool) -> list[int]:
        """``found``, with what is MISSING looked up as it was before a tool changed its name."""
        spellings: Spellings = ()
        for respell in (without_additions, without_extensions):
            if MISSING in found and (respelt := respell(cells)) != cells:
                if respell is without_additions:
                    spellings = (as_uploaded,)
                cells, taken = respelt, {index for index in found if index >= 0}
                pairs = zip(found, self.find_all(cells, moved, spellings), strict=True)
                found = [new if old == MISSING and new not in taken else old for old, new in pairs]
        return found

    def _moved(self, paths: list[str]) -> list[list[int]]:
        """Match paths by their endings, for a table written when the images lay elsewhere."""
        inside = [[names.is_folder_of(path) for path in paths] for names in self._names]
        # If a folder kept its name, rows for the folders beside it are not about it.
        renamed = not any(map(any, inside))
        return [
            [
                names.find_moved(path) if renamed or is_own else MISSING
                for path, is_own in zip(paths, own, strict=True)
            ]
            for names, own in zip(self._names, inside, strict=True)
        ]

    def _either(self, training: list[int], test: list[int]) -> list[int]:
        """Merge both sides' matches. One on both is ambiguous if others are test-only."""
        pairs = list(zip(training, test, strict=True))
        plain = {tested for trained, tested in pairs if trained == MISSING and tested >= 0}

        def choose(trained: int, tested: int) -> int:
            if trained == MISSING:
                return tested if tested < 0 else self._first_test + tested
            return AMBIGUOUS if plain and tested != MISSING and tested not in plain else trained

        return [choose(*pair) for pair in pairs]


class _Names:
    """Looks up names with or without folders and extension, as any system writes them.

    The closest spelling wins. A folder in the cell must agree with the image's own, so that a
    row for cats/1.jpg never labels dogs/1.jpg.
    """

    def __init__(self, dataset: Dataset, progress: Progress) -> None:
        self._progress = progress
        self._dataset = dataset
        self._exact = dataset.positions
        self._prefix = outside_prefix(dataset.source.resolve(), dataset.table is not None)
        self._root = f"/{_plain(dataset.source.as_posix()).casefold()}/"
        self._folder = _plain(dataset.source.name).casefold()
        self._endings: dict[Callable[[str], str], dict[str, int]] = {}

    def is_folder_of(self, path: str) -> bool:
        return f"/{self._folder}/" in f"/{path.casefold()}"

    @cached_property
    def _plain_names(self) -> list[list[str]]:
        """For each image, all that it may be called."""
        return [[*map(_plain, self._dataset.aliases(n))] for n in range(len(self._dataset))]

    @cached_property
    def _whole_names(self) -> dict[str, int]:
        return _index([[*map(_loose, [*own, *map(_stem, own)])] for own in self._plain_names])

    def find(self, cell: str, spellings: Spellings) -> int:
        self._progress.check()
        if (
            index := self._exact.get(unescape_formula(cell).removeprefix(self._prefix))
        ) is not None:
            return index
        name = _plain(unescape_formula(cell))
        for spelling in (str, _loose, *spellings):
            endings = self._endings_spelt(spelling)
            for key in (f"/{name}", *self._below_root(name), name):
                if (index := endings.get(spelling(key))) is not None:
                    return index
        return MISSING

    def _below_root(self, name: str) -> Iterator[str]:
        """The name without those of its folders that are the dataset's own, or lie above it."""
        for tail in _tails(name)[:0:-1]:
            if self._root.endswith(f"/{name[: -len(tail)].casefold()}"):
                yield f"/{tail}"

    def find_moved(self, name: str) -> int:
        tails = (self._whole_names.get(_loose(tail)) for tail in _tails(name))
        return next((index for index in tails if index is not None), MISSING)

    def _endings_spelt(self, spelling: Callable[[str], str]) -> dict[str, int]:
        """Every ending of every name. A whole name also stands behind a slash."""
        if spelling not in self._endings:
            forms = ({*map(spelling, [*own, *map(_stem, own)])} for own in self._plain_names)
            keys = [[key for form in both for key in (f"/{form}", *_tails(form))] for both in forms]
            self._endings[spelling] = _index(keys)
        return self._endings[spelling]


def _index(keys_of_each: Sequence[Sequence[str]]) -> dict[str, int]:
    index: dict[str, int] = {}
    for position, keys in enumerate(keys_of_each):
        for key in keys:
            if index.setdefault(key, position) != position:
                index[key] = AMBIGUOUS
    return index


def _plain(name: str) -> str:
    parts = map(str.strip, composed(encodable(name)).replace("\\", "/").split("/"))
    return "/".join(part for part in parts if part not in ("", ".", ".."))


def _loose(name: str) -> str:
    """A name without case, or a spreadsheet's changes to a number: 007, 7 and 7.0 are equal."""
    folder, slash, last = name.casefold().rpartition("/")
    if (digits := last.removesuffix(".0")).isdigit():
        last = digits.lstrip("0") or "0"
    return folder + slash + last


def _stem(name: str) -> str:
    return name.rpartition(".")[0] if suffix_of(name) in IMAGE_SUFFIXES else name


def _tails(name: str) -> list[str]:
    """For a/b/c: a/b/c, b/c and c."""
    tails = [name]
    while "/" in tails[-1]:
        tails.append(tails[-1].partition("/")[2])
    return tails
