"""What the user points at, turned into a dataset."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from milviewer.core.bags import Bags
from milviewer.core.errors import MilviewerError
from milviewer.core.progress import Progress
from milviewer.data.bag_tables import is_bag_table, read_bag_table
from milviewer.data.dataset import Dataset
from milviewer.data.folders import scan_folder
from milviewer.data.label_tables import apply_label_table


@dataclass(frozen=True)
class Source:
    """Where the data lies."""

    path: Path
    """An image folder or a bag table."""
    labels: Path | None = None
    """A table of file name, label and optional group."""
    test: Path | None = None
    """A second folder or table, used for testing alone."""


def read_dataset(source: Source, progress: Progress) -> Dataset:
    dataset = _read(source.path, source.labels, progress)
    return (
        dataset if source.test is None else with_test(dataset, _read(source.test, None, progress))
    )


def _read(path: Path, labels: Path | None, progress: Progress) -> Dataset:
    if path.is_dir():
        dataset = scan_folder(path, labels, progress)
        if len(dataset):
            return dataset
        cause = "".join(f" ({one.path}: {one.reason})" for one in dataset.skipped[:1])
        raise MilviewerError(
            f"There are no images in {path}{cause}: put a folder of pictures for each class in it."
        )
    if not path.exists():
        raise MilviewerError(f"There is nothing at {path}: check the path.")
    if not is_bag_table(path):
        raise MilviewerError(
            f"{path} is neither a folder nor a bag table: "
            "give a folder that holds a folder of images for each class."
        )
    table = read_bag_table(path, progress)
    if labels is None:
        return table
    relabelled = apply_label_table(labels, table, progress)
    return replace(relabelled, groups=relabelled.groups or table.groups)


def with_test(training: Dataset, test: Dataset) -> Dataset:
    """One dataset in which ``test`` is the test split."""
    if (training.table is None) != (test.table is None):
        raise MilviewerError("The test data must be of the same kind: two folders, or two tables.")
    if training.splits is not None:
        training = training.take([i for i, split in enumerate(training.splits) if split != "test"])
    table = None
    if training.table is not None and test.table is not None:
        tested = in_feature_order(test, training.feature_names, training.table.n_features)
        table = Bags.joined([training.table, tested])
        names = tuple(f"{test.source}:{name}" for name in test.names)
    else:
        names = tuple(test.path(index).as_posix() for index in range(len(test)))
    return replace(
        training,
        names=training.names + names,
        labels=training.labels + test.labels,
        groups=_groups(training) + _groups(test) if training.groups or test.groups else None,
        splits=("train",) * len(training) + ("test",) * len(test),
        skipped=training.skipped + test.skipped,
        table=table,
    )


def _groups(dataset: Dataset) -> tuple[str | None, ...]:
    return dataset.groups or (None,) * len(dataset)


def in_feature_order(dataset: Dataset, names: tuple[str, ...], count: int) -> Bags:
    """A table's bags with their columns in the order of the training table's."""
    bags = dataset.table
    assert bags is not None
    if bags.n_features != count:
        raise MilviewerError(
            f"{dataset.source} has {bags.n_features} features, but the training table had "
            f"{count}: use a table with the same columns."
        )
    if dataset.feature_names != names and sorted(dataset.feature_names) == sorted(set(names)):
        order = [dataset.feature_names.index(name) for name in names]
        return replace(bags, instances=bags.instances[:, order])
    return bags


def listed_dataset(
    items: Sequence[Any], labels: Sequence[Any] | None, groups: Sequence[Any] | None
) -> Dataset:
    """A dataset from a program's own lists: of image paths, or of (instances, features) arrays."""
    if labels is None:
        raise MilviewerError("A list of images or bags needs labels: give one for each.")
    for what, values in (("labels", labels), ("groups", groups)):
        if values is not None and len(values) != len(items):
            raise MilviewerError(
                f"There are {len(values)} {what} for {len(items)} items: give one each."
            )
    if len(items) and all(isinstance(item, str | os.PathLike) for item in items):
        names, table = tuple(Path(item).absolute().as_posix() for item in items), None
    else:
        names, table = tuple(map(str, range(len(items)))), Bags.of(items)
    return Dataset(
        Path.cwd(), names, _texts(labels), None if groups is None else _texts(groups), table=table
    )


def _texts(values: Sequence[Any]) -> tuple[str | None, ...]:
    """None and NaN, as pandas gives for an empty cell, mean that there is no value."""
    return tuple(
        None if value is None or (isinstance(value, float) and np.isnan(value)) else str(value)
        for value in values
    )
