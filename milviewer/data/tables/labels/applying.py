"""Giving a dataset the labels, groups and splits of its label tables."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from milviewer.core.errors import MilviewerError
from milviewer.core.phrases import listed, quoted
from milviewer.core.progress import Progress
from milviewer.data.dataset import Dataset
from milviewer.data.layout_settings import LayoutSettings
from milviewer.data.tables.labels.reading import LabelTable, read_label_table
from milviewer.data.tables.labels.roles import NO_LABEL
from milviewer.data.tables.matching.image_tables import split_of_table
from milviewer.data.tables.matching.keys import ImageIndex


def apply_label_tables(
    paths: Sequence[Path], datasets: Sequence[Dataset], settings: LayoutSettings, progress: Progress
) -> list[Dataset]:
    """A dataset, and perhaps its test data, with the tables' labels and groups.

    Images that the tables omit are unlabelled, but a dataset that they omit altogether stays as it
    is. The tables' notes and skipped rows go to the first.
    """
    index = ImageIndex(datasets, settings.table_conventions, progress)
    tables = [read_label_table(path, index, settings, confined=len(paths) > 1) for path in paths]
    return with_labels(tables, datasets)


def with_labels(tables: Sequence[LabelTable], datasets: Sequence[Dataset]) -> list[Dataset]:
    names = [name for dataset in datasets for name in dataset.names]
    notes = list(dict.fromkeys(note for one in tables for note in one.notes))
    labels = _merged(tables, [one.labels for one in tables], names)
    groups = _merged(tables, [one.groups for one in tables], names)
    splits = _merged(tables, [one.splits for one in tables], names) or _named_splits(tables, notes)
    excluded = _merged(tables, [one.excluded for one in tables], names)
    before = _merged(tables, [one.before_accepting for one in tables], names)
    earlier = {image: None if label == NO_LABEL else label for image, label in before.items()}
    named = {image for one in tables for images in one.table.images for image in images}
    title = " or ".join(list(dict.fromkeys(one.table.path.name for one in tables))[:3])
    results, span, unlabelled = [], range(0), 0
    for dataset in datasets:
        span = range(span.stop, span.stop + len(dataset))
        if named.isdisjoint(span):
            notes.append(
                f"{title} names nothing in {quoted(dataset.source.name)}, which keeps its own "
                "labels."
            )
        else:
            own_groups = None if dataset.table is None else dataset.groups
            has_splits = len(set(splits.values())) > 1
            dataset = replace(
                dataset,
                labels=tuple(map(labels.get, span)),
                groups=tuple(map(groups.get, span)) if groups else own_groups,
                splits=tuple(map(splits.get, span)) if has_splits else dataset.splits,
                excluded=tuple(names[image] for image in span if image in excluded),
                true_labels={names[image]: earlier[image] for image in span if image in earlier},
                notes=tuple(note for note in dataset.notes if note not in dataset.class_notes),
            )
            unlabelled += dataset.labels.count(None)
        results.append(dataset)
    if unlabelled:
        notes.append(f"Images that {title} gives no label are unlabelled: {unlabelled:,}.")
    if excluded:
        notes.append(f"Images that {title} marks as excluded: {len(excluded):,}.")
    first, *rest = results
    skipped = tuple(row for one in tables for row in one.table.skipped)
    return [replace(first, skipped=first.skipped + skipped, notes=(*first.notes, *notes)), *rest]


def _merged(
    tables: Sequence[LabelTable], columns: Sequence[dict[int, str]], names: Sequence[str]
) -> dict[int, str]:
    """One column of all the tables together. Tables that name the same image must agree."""
    result: dict[int, str] = {}
    for one, column in zip(tables, columns, strict=True):
        for image, value in column.items():
            if result.setdefault(image, value) != value:
                earlier = next(t for t, c in zip(tables, columns, strict=True) if image in c)
                raise MilviewerError(
                    f"{quoted(names[image])} is {quoted(result[image])} in {earlier.table.path}, "
                    f"but {quoted(value)} in {one.table.path}. Keep one of the two rows."
                )
    return result


def _named_splits(tables: Sequence[LabelTable], notes: list[str]) -> dict[int, str]:
    """train.csv and test.csv are splits, if they share no image."""
    sides = [split_of_table(one.table.path) for one in tables]
    pairs = zip(tables, sides, strict=True)
    splits = {image: side for one, side in pairs if side for image in one.labels}
    if len(set(sides)) < 2 or len(splits) < sum(len(one.labels) for one in tables):
        return {}
    notes.append(
        f"The tables {listed([one.table.path.name for one in tables])} are splits: set the number "
        "of folds (--folds) to pool them."
    )
    return splits
