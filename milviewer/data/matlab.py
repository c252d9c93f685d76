"""Bags in a MATLAB file: the variables features, bag_ids and labels."""

import io
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse
from numpy.typing import NDArray

from milviewer.core.errors import MilviewerError
from milviewer.data.columns import BAG_WORDS, LABEL_WORDS, tidy_names, word_of
from milviewer.data.dataset import Dataset
from milviewer.data.instances import Column, gather_bags
from milviewer.data.names import listed, natural_key
from milviewer.data.numbers import MAX_MAGNITUDE
from milviewer.data.tables import read_content

MAX_VALUES = 250_000_000

_VARIABLES = {
    "features": ("features", "instances", "x", "data"),
    "bag_ids": BAG_WORDS,
    "labels": (*LABEL_WORDS, "y"),
}


def read_matlab(path: Path) -> Dataset:
    """``labels`` may be absent, or have one value for each instance or for each bag."""
    variables = _load(path, read_content(path))
    names = _names(variables["bag_ids"])
    features = variables["features"]
    if features.ndim == 2 and len(features) != len(names):
        features = features.T
    if features.dtype.kind not in "biuf" or features.ndim != 2 or len(features) != len(names):
        raise MilviewerError(
            f"{path}: features must be a matrix of numbers with a row for each of the "
            f"{len(names):,} bag_ids. Correct the variables."
        )
    if not features.size:
        raise MilviewerError(f"{path} holds no instances. Give features at least one row.")
    features = np.ascontiguousarray(features, dtype=np.float64)
    if len(faults := np.argwhere(~(np.abs(features) <= MAX_MAGNITUDE))):
        row, column = faults[0]
        raise MilviewerError(
            f"{path}, row {row + 1}, column {column + 1} of features: {features[row, column]} is "
            "not a usable number. Fill it in, or remove the row."
        )
    labels = None
    if "labels" in variables:
        labels = _column(path, "labels", _instance_labels(path, _names(variables["labels"]), names))
    return gather_bags(path, features, _column(path, "bag_ids", names), labels)


def _load(path: Path, content: bytes) -> dict[str, NDArray[Any]]:
    try:
        shapes = {name: shape for name, shape, _ in scipy.io.whosmat(io.BytesIO(content))}
        chosen = _choose(path, list(shapes))
        if any(math.prod(shapes[name]) > MAX_VALUES for name in chosen.values()):
            raise MilviewerError(
                f"{path} holds more than {MAX_VALUES // 10**6} million values, the limit. "
                "Use fewer instances or features."
            )
        loaded = scipy.io.loadmat(io.BytesIO(content), variable_names=list(chosen.values()))
        return {role: _dense(loaded[name]) for role, name in chosen.items()}
    except MilviewerError:
        raise
    except Exception as error:  # SciPy raises every kind of exception on damaged input.
        raise MilviewerError(
            f"{path} is damaged, or not a MATLAB file of version 7 or older. Save it with -v7."
        ) from error


def _choose(path: Path, names: list[str]) -> dict[str, str]:
    by_word = {word_of(name): name for name in names}
    chosen = {
        role: name
        for role, words in _VARIABLES.items()
        if (name := next((by_word[word] for word in words if word in by_word), None))
    }
    if not {"features", "bag_ids"} <= chosen.keys():
        raise MilviewerError(
            f"{path} holds {listed(names) or 'no variables'}. Save the bags as the variables "
            "features, bag_ids and labels."
        )
    return chosen


def _dense(value: Any) -> NDArray[Any]:
    if scipy.sparse.issparse(value):
        # Indices out of range would be written through.
        value.check_format(full_check=True)
        value = value.toarray()
    return np.asarray(value)


def _names(values: NDArray[Any]) -> list[str | None]:
    # The items of a cell array are arrays themselves.
    texts = (" ".join(map(str, np.ravel(item).tolist())) for item in values.ravel())
    return tidy_names("" if text == "nan" else text for text in texts)


def _instance_labels(
    path: Path, labels: list[str | None], names: list[str | None]
) -> list[str | None]:
    if len(labels) == len(names):
        return labels
    bags = list(dict.fromkeys(names))
    if len(labels) == len(bags) and bags == sorted(bags, key=lambda name: natural_key(name or "")):
        by_bag = dict(zip(bags, labels, strict=True))
        return [by_bag[name] for name in names]
    raise MilviewerError(
        f"{path} has {len(labels):,} labels for {len(names):,} instances. Give one for each "
        "instance, or sort the rows by bag and give one for each bag."
    )


def _column(path: Path, name: str, values: Sequence[str | None]) -> Column:
    return Column(values, lambda i: f"{path}, row {i + 1} of {name}", lambda i: i + 1)
