"""Bags in a MATLAB file: the variables features, bag_ids and labels."""

import io
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from milviewer.core.errors import MilviewerError
from milviewer.data.dataset import Dataset
from milviewer.data.names import natural_key
from milviewer.data.tables.bags.instances import Column, gather_bags
from milviewer.data.tables.columns import clean_values
from milviewer.data.tables.numbers import MAX_MAGNITUDE
from milviewer.data.tables.text_files import read_content


def read_matlab(path: Path) -> Dataset:
    """Read a .mat file. ``labels`` may be absent, or be one for each instance or each bag."""
    variables = _load(path, read_content(path))
    names = clean_values(variables["bag_ids"].tolist())
    features = variables["features"]
    if features.ndim == 2 and len(features) != len(names):
        features = features.T
    if features.ndim != 2 or len(features) != len(names):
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
        given = clean_values(variables["labels"].tolist())
        labels = _column(path, "labels", _instance_labels(path, given, names))
    ids = _column(path, "bag_ids", names)
    return gather_bags(path, features, np.arange(len(names)), ids, labels)


def _load(path: Path, content: bytes) -> dict[str, NDArray[Any]]:
    loader = subprocess.run(
        [sys.executable, "-P", "-m", "milviewer.data.tables.bags.matlab_loader"],
        input=content,
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
    )
    if loader.returncode:
        raise MilviewerError(
            f"{path} is damaged, or not a MATLAB file of version 7 or older. Save it with -v7."
        )
    with np.load(io.BytesIO(loader.stdout)) as variables:
        if "fault" in variables:
            raise MilviewerError(f"{path} {variables['fault']}")
        return dict(variables)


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


def _column(path: Path, name: str, values: list[str | None]) -> Column:
    return Column(values, range(1, len(values) + 1), lambda row: f"{path}, row {row} of {name}")
