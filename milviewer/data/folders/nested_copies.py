"""Finding a second copy of a dataset inside it, as archives that were packed twice leave one."""

import filecmp
import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from milviewer.core.progress import Progress
from milviewer.data.names import split_named

_MOST_WRAPPERS = 3
_FILES_COMPARED = 8


class NestedCopy(NamedTuple):
    folder: str
    duplicates: frozenset[str]
    additions: dict[str, str]
    """The files that only the copy has, each with the name that it would have in the original."""


def find_nested_copy(root: Path, names: Sequence[str], progress: Progress) -> NestedCopy | None:
    """A folder of class folders, most of whose files also lie outside it under the same names."""
    common = "".join(os.path.commonprefix(list(names)).rpartition("/")[:2])  # noqa: RUF071
    tops = defaultdict(list)
    for name in names:
        top, _, rest = name.removeprefix(common).partition("/")
        if "/" in rest:
            tops[top].append(rest)
    known = set(names)
    # The original lies beside the copy or, where there are just two folders, in the other one.
    homes = [common, *(f"{common}{top}/" for top in tops if len(tops) == 2)]
    for top in sorted(tops, key=lambda top: (tops[top][0].count("/"), top), reverse=True):
        prefix = f"{common}{top}/"
        for wrappers in () if split_named(top) else range(_MOST_WRAPPERS):
            progress.check()
            inner = {prefix + rest: rest.split("/", wrappers)[-1] for rest in tops[top]}
            for home in (home for home in homes if home != prefix):
                places = {name: home + rest for name, rest in inner.items() if "/" in rest}
                if duplicates := _duplicates(root, places, known):
                    additions = {name: places[name] for name in places.keys() - duplicates}
                    return NestedCopy(prefix.rstrip("/"), duplicates, additions)
    return None


def _duplicates(root: Path, places: dict[str, str], known: set[str]) -> frozenset[str]:
    """The files that duplicate an original; none unless most do, in several folders."""
    twins = [(name, twin) for name, twin in places.items() if twin in known]
    if 2 * len(twins) <= len(places) or len({name.rpartition("/")[0] for name, _ in twins}) < 2:
        return frozenset()
    try:
        sample = twins[:: len(twins) // _FILES_COMPARED + 1]
        if not all(filecmp.cmp(root / name, root / twin, shallow=False) for name, twin in sample):
            return frozenset()
        return frozenset(
            name
            for name, twin in twins
            if 0 < (root / name).stat().st_size == (root / twin).stat().st_size
        )
    except OSError:
        return frozenset()
