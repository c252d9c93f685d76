"""A program's own lists of images or bags, labels and groups, turned into a dataset."""

import os
from collections.abc import Iterable, Mapping, Set
from pathlib import Path
from typing import Any

import numpy as np

from milviewer.core.bags import Bags
from milviewer.core.errors import MilviewerError, wrong_type
from milviewer.data.dataset import Dataset

_EMPTY_CELLS = ("None", "nan", "<NA>", "NaT", "--")
"""How Python, NumPy and pandas print a value that is missing."""


def listed_dataset(
    data: Iterable[Any], labels: Iterable[Any] | None, groups: Iterable[Any] | None
) -> Dataset:
    """A dataset of image paths, or of (instances, features) arrays."""
    items = _in_order("images or bags", data)
    if labels is None:
        raise MilviewerError("A list of images or bags needs labels: give one for each.")
    is_path = [isinstance(item, str | os.PathLike) for item in items]
    if not any(is_path):
        names, table = (
            tuple(map(str, range(len(items)))),
            Bags.of(data if isinstance(data, Bags) else items),
        )
    elif all(is_path):
        names, table = tuple(Path(item).absolute().as_posix() for item in items), None
    else:
        raise MilviewerError(
            f"Item {is_path.index(False)} is not a path, though others are: "
            "give only image paths, or only bags."
        )
    classes = _column("labels", labels, len(items))
    if not any(classes):
        raise MilviewerError("The labels name no class: give each example one.")
    together = None if groups is None else _column("groups", groups, len(items))
    return Dataset(Path.cwd(), names, classes, together, table=table)


def _in_order(what: str, values: object) -> list[Any]:
    if not np.iterable(values) or isinstance(values, Mapping | Set | str | bytes):
        raise wrong_type(f"The {what}", values, "a list or an array")
    return list(values)


def _column(what: str, values: Iterable[Any], count: int) -> tuple[str | None, ...]:
    if hasattr(values, "columns"):  # A data frame would iterate over its headings.
        values = np.asarray(values, dtype=object)
    cells = _in_order(what, values)
    if len(cells) != count:
        raise MilviewerError(f"There are {len(cells)} {what} for {count} items: give one each.")
    return tuple(_text(what, cell) for cell in cells)


def _text(what: str, value: object) -> str | None:
    if isinstance(value, list | np.ndarray) and value is not np.ma.masked:
        if np.size(value) != 1:
            raise MilviewerError(
                f"The {what} have {np.size(value)} columns: give one value for each item."
            )
        value = np.ravel(value)[0]
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    if isinstance(value, str):
        return str(value) or None
    # One empty cell turns a pandas column of whole numbers into floats.
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    return None if str(value) in _EMPTY_CELLS else str(value)
