"""Finding the image that a table's cell names."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from milviewer.core.phrases import encodable
from milviewer.core.progress import Progress
from milviewer.data.csv_output import unguarded
from milviewer.data.dataset import Dataset
from milviewer.data.file_kinds import IMAGE_SUFFIXES, suffix_of
from milviewer.data.names import composed

MISSING = -1
AMBIGUOUS = -2


class Matcher:
    """Looks up names with or without folders and extension, as any system writes them.

    The closest spelling wins. A folder in the cell must agree with the image's own, so that a
    row for cats/1.jpg never labels dogs/1.jpg.
    """

    def __init__(self, dataset: Dataset, progress: Progress) -> None:
        self._progress = progress
        self._names = dataset.names
        self._exact = dataset.positions
        self._root = f"/{_plain(dataset.source.as_posix()).casefold()}/"
        self._folder = _plain(dataset.source.name).casefold()
        self._endings: dict[Callable[[str], str], dict[str, int]] = {}

    def find_all(self, cells: Sequence[str]) -> list[int]:
        """Each cell's image, or MISSING or AMBIGUOUS."""
        found = [self._find(cell) for cell in cells]
        if any(index != MISSING for index in found):
            return found
        # No path fits, so the table was written when the images lay somewhere else.
        names = [_plain(cell) for cell in cells]
        here = [f"/{self._folder}/" in f"/{name.casefold()}" for name in names]
        # If the folder kept its name, rows for the folders beside it are not about it.
        wanted = here if any(here) else [True] * len(names)
        pairs = zip(names, wanted, strict=True)
        return [self._find_moved(name) if is_wanted else MISSING for name, is_wanted in pairs]

    @cached_property
    def _plain_names(self) -> list[str]:
        return [_plain(name) for name in self._names]

    @cached_property
    def _whole_names(self) -> dict[str, int]:
        return _index([[_loose(name), _loose(_stem(name))] for name in self._plain_names])

    def _find(self, cell: str) -> int:
        self._progress.check()
        if (index := self._exact.get(unguarded(cell))) is not None:
            return index
        name = _plain(unguarded(cell))
        for spelling in (str, _loose):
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

    def _find_moved(self, name: str) -> int:
        tails = (self._whole_names.get(_loose(tail)) for tail in _tails(name))
        return next((index for index in tails if index is not None), MISSING)

    def _endings_spelt(self, spelling: Callable[[str], str]) -> dict[str, int]:
        """Every ending of every name. A whole name also stands behind a slash."""
        if spelling not in self._endings:
            forms = ({spelling(name), spelling(_stem(name))} for name in self._plain_names)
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
    """Without case, or what a spreadsheet does to a number: 007 becomes 7, or 7.0."""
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
