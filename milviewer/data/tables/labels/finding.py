"""Using the label tables that tools and publishers leave among the pictures."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from milviewer.core.errors import MilviewerError
from milviewer.core.phrases import listed
from milviewer.core.progress import Progress
from milviewer.data.dataset import Dataset
from milviewer.data.layout_settings import LayoutSettings, overrule
from milviewer.data.tables.columns import LABEL_WORDS, heading_key
from milviewer.data.tables.labels.applying import with_labels
from milviewer.data.tables.labels.reading import LabelTable, read_label_table
from milviewer.data.tables.matching.image_tables import split_of_table
from milviewer.data.tables.matching.keys import ImageIndex

_OF_TOOLS = re.compile(r"_classes\.csv|metadata\.(csv|jsonl)")  # Roboflow, Hugging Face
_OF_PUBLISHERS = re.compile(r"labels?\.\w+")  # Kaggle, beside train.csv and the like


def with_found_labels(dataset: Dataset, settings: LayoutSettings, progress: Progress) -> Dataset:
    """The dataset with the labels of the tables in it that have a known name.

    A table that cannot be used becomes a note, not an error: nobody asked for it. Class folders
    give way only to a tool's table that has a column of labels, and one for each of their images.
    """
    has_classes = len(dataset.coded_labels[0]) > 1
    by_name = defaultdict(list)
    for path in (dataset.source / name for name in dataset.label_tables):
        name = path.name.casefold()
        published = _OF_PUBLISHERS.fullmatch(name) or split_of_table(path)
        if _OF_TOOLS.fullmatch(name) or (published and not has_classes):
            by_name[name].append(path)
    if not by_name:
        return dataset
    index = ImageIndex([dataset], settings.table_conventions, progress)
    tables: list[LabelTable] = []
    faults = []
    for paths in by_name.values():
        try:
            read = [read_label_table(path, index, settings, confined=True) for path in paths]
            if _hold_classes(read) and (not has_classes or _overrule_folders(read, dataset)):
                with_labels([*tables, *read], [dataset])
                tables += read
        except MilviewerError as error:
            # A competition's test.csv only lists the images.
            if not has_classes and split_of_table(paths[0]) != "test":
                faults.append(f"{paths[0].name} was not used. {error}")
    if not tables:
        return replace(dataset, notes=(*faults, *dataset.notes), label_faults=tuple(faults))
    (labelled,) = with_labels(tables, [dataset])
    used = tuple(one.table.path for one in tables)
    names = [path.relative_to(dataset.source).as_posix() for path in used]
    found = (
        f"The labels were found in {listed(names, 4)}: to go by the folders instead, "
        f"{overrule('find_labels')}."
    )
    groups = labelled.groups or (dataset.groups if has_classes else None)
    return replace(
        labelled, groups=groups, notes=(found, *faults, *labelled.notes), found_tables=used
    )


def _are_called(tables: list[LabelTable], words: Collection[str]) -> bool:
    """Whether each has its labels under one of these headings, or has a column for each class."""
    return all(
        one.roles.label is None or heading_key(one.table.heading(one.roles.label)) in words
        for one in tables
    )


def _hold_classes(tables: list[LabelTable]) -> bool:
    """Whether the tables' labels are classes, and not captions or one value for all."""
    labels = [label for one in tables for label in one.labels.values()]
    return _are_called(tables, LABEL_WORDS) or 1 < len(set(labels)) <= len(labels) / 2


def _overrule_folders(tables: list[LabelTable], dataset: Dataset) -> bool:
    """Whether the tables' labels take the place of the class folders.

    Beside healthy/ and sick/, a column such as "species" only describes the pictures.
    """
    labels = {image: label for one in tables for image, label in one.labels.items()}
    covered = all(label is None or i in labels for i, label in enumerate(dataset.labels))
    keys = {heading_key(one.table.heading(one.table.key.column)) for one in tables}
    # Folders such as part1/ and part2/ only divide the files.
    numbered = len({re.sub(r"\d+", "", name) for name in dataset.coded_labels[0]}) == 1
    words = [word for word in LABEL_WORDS if numbered or re.search("label|class", word)]
    return covered and keys == {"filename"} and _are_called(tables, words)
