"""Reading a source (a folder or bag table, its label tables and its test data) as a dataset."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from milviewer.core.bags import Bags
from milviewer.core.errors import MilviewerError
from milviewer.core.phrases import listed
from milviewer.core.progress import Progress
from milviewer.data.dataset import Dataset, outside_prefix
from milviewer.data.folders.file_kinds import is_archive
from milviewer.data.folders.reading import scan_folder
from milviewer.data.layout_settings import LayoutSettings
from milviewer.data.tables.bags.reading import is_bag_table, read_bag_table
from milviewer.data.tables.labels.applying import apply_label_tables
from milviewer.data.tables.labels.finding import with_found_labels
from milviewer.workflow.inputs.cases import with_cases
from milviewer.workflow.inputs.normal import is_usual_name


@dataclass(frozen=True)
class Source:
    """Where the data lies."""

    path: Path
    """An image folder or a bag table."""
    labels: tuple[Path, ...] = ()
    """Tables of file name, label and optional group."""
    test: Path | None = None
    """A second folder or table, used for testing alone."""

    @property
    def places(self) -> dict[str, Path]:
        """Every path, by its role: "path", "test", "labels", "labels 2" and so on."""
        tables = {f"labels {n}" if n > 1 else "labels": one for n, one in enumerate(self.labels, 1)}
        return {"path": self.path, **tables, **({"test": self.test} if self.test else {})}

    @classmethod
    def at(cls, places: Mapping[str, Path]) -> "Source":
        tables = tuple(place for role, place in places.items() if role.startswith("labels"))
        return cls(places["path"], tables, places.get("test"))


def read_dataset(source: Source, progress: Progress, settings: LayoutSettings) -> Dataset:
    parts = [_read(source.path, settings, progress)]
    if source.test is not None:
        test = _read(source.test, settings, progress)
        parts = [_without_folder(parts[0], test.source), test]
    if source.labels:
        parts = apply_label_tables(source.labels, parts, settings, progress)
    elif settings.find_labels:
        parts = [with_found_labels(part, settings, progress) for part in parts]
    if settings.folder_conventions:
        parts[0] = _named_by_folder(parts[0])
    dataset = parts[0] if len(parts) == 1 else with_test(*parts)
    return with_cases(dataset) if settings.by_case else dataset


def _read(path: Path, settings: LayoutSettings, progress: Progress) -> Dataset:
    if path.is_dir():
        dataset = scan_folder(path, progress, settings)
        if len(dataset):
            return dataset
        cause = "".join(f" ({one.path}: {one.reason})" for one in dataset.skipped[:1])
        raise MilviewerError(
            f"There are no images in {path}{cause}: put a folder of pictures for each class in it."
        )
    if not path.exists():
        raise MilviewerError(f"There is nothing at {path}: check the path.")
    if is_archive(path.name):
        raise MilviewerError(f"{path} is an archive: unpack it first, and open the folder.")
    if not is_bag_table(path):
        raise MilviewerError(
            f"{path} is neither a folder nor a bag table: "
            "give a folder that holds a folder of images for each class."
        )
    return read_bag_table(path, progress, settings)


def _named_by_folder(dataset: Dataset) -> Dataset:
    """Pictures with no class, in a folder with a name such as "good", are the normal class."""
    name = dataset.source.name
    if any(dataset.labels) or not dataset.kind.has_pictures or not is_usual_name(name):
        return dataset
    return replace(dataset, labels=(name,) * len(dataset))


def _without_folder(dataset: Dataset, folder: Path) -> Dataset:
    """The dataset without the images of a test folder that lies inside it."""
    if dataset.source not in folder.parents:
        return dataset
    inside = f"{folder.relative_to(dataset.source).as_posix()}/"
    kept = dataset.take(i for i, name in enumerate(dataset.names) if not name.startswith(inside))
    tables = tuple(name for name in dataset.label_tables if not name.startswith(inside))
    return replace(kept, label_tables=tables)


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
    prefix = outside_prefix(test.source.resolve(), test.table is not None)
    return replace(
        training,
        names=training.names + tuple(prefix + name for name in test.names),
        labels=training.labels + test.labels,
        groups=_groups(training) + _groups(test) if training.groups or test.groups else None,
        cases=training.cases and test.cases and training.cases + test.cases,
        splits=("train",) * len(training) + ("test",) * len(test),
        skipped=training.skipped
        + tuple(replace(one, path=(test.source / one.path).as_posix()) for one in test.skipped),
        notes=training.notes
        + tuple(f"Test data: {note}" for note in test.notes if note not in training.notes),
        table=table,
        channel_files={**training.channel_files}
        | {
            prefix + name: {channel: prefix + file for channel, file in members.items()}
            for name, members in test.channel_files.items()
        },
        excluded=training.excluded + tuple(prefix + name for name in test.excluded),
        true_labels={**training.true_labels}
        | {prefix + name: label for name, label in test.true_labels.items()},
        found_tables=training.found_tables + test.found_tables,
        masks={
            **training.masks,
            **{prefix + name: tuple(prefix + m for m in own) for name, own in test.masks.items()},
        },
    )


def _groups(dataset: Dataset) -> tuple[str | None, ...]:
    return dataset.groups or (None,) * len(dataset)


def in_feature_order(dataset: Dataset, names: tuple[str, ...], count: int) -> Bags:
    """A table's bags with their columns in the order of the training table's."""
    bags = dataset.table
    if bags is None:
        raise MilviewerError(f"{dataset.source} is no bag table: give a table.")
    if bags.n_features != count:
        raise MilviewerError(
            f"{dataset.source} has {bags.n_features} features, but the training table had "
            f"{count}: use a table with the same columns."
        )
    ours, theirs = ([name.casefold() for name in each] for each in (names, dataset.feature_names))
    if ours != theirs and sorted(theirs) == sorted(set(ours)):
        return replace(bags, instances=bags.instances[:, [theirs.index(name) for name in ours]])
    if ours and ours != theirs and not _matched_by_position(ours, theirs):
        lacking = [name for name in names if name.casefold() not in theirs] or names
        raise MilviewerError(
            f"{dataset.source} lacks the training table's columns {listed(lacking)}: "
            "give its features the same headings."
        )
    return bags


def _matched_by_position(ours: list[str], theirs: list[str]) -> bool:
    """Whether columns pair by position, since headings such as f1, f2 and f3 name nothing."""
    counting = [_only_count(ours), _only_count(theirs)]
    return all(counting) or (any(counting) and set(ours).isdisjoint(theirs))


def _only_count(names: list[str]) -> bool:
    numbers = [re.sub(r"^\D*0*(?=\d)", "", name) for name in names]
    return any(numbers == [str(first + n) for n in range(len(names))] for first in range(4))
