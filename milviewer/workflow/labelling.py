"""Each image's class, once the user's edits lie over the dataset."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from weakref import WeakKeyDictionary

import numpy as np

from milviewer.core.arrays import Bools, Ints
from milviewer.data.dataset import Dataset
from milviewer.workflow.edits import Edits

UNLABELLED = -1

_LATEST: WeakKeyDictionary[Dataset, tuple[Edits, "Labelling"]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Labelling:
    classes: tuple[str, ...]
    """A renamed class keeps its place, and a class may have no image yet."""
    labels: Ints
    """(images,): an index into ``classes``, or `UNLABELLED`."""
    excluded: Bools

    @classmethod
    def of(cls, dataset: Dataset, edits: Edits) -> "Labelling":
        """Every stage of a study asks for it, so a dataset's latest is kept."""
        latest = _LATEST.get(dataset)
        if latest is None or latest[0] is not edits:
            latest = _LATEST[dataset] = (edits, cls._worked_out(dataset, edits))
        return latest[1]

    @classmethod
    def _worked_out(cls, dataset: Dataset, edits: Edits) -> "Labelling":
        found, codes = dataset.coded_labels
        now = [edits.renamed.get(label, label) for label in found]
        given = [label for label in dict.fromkeys(edits.labels.values()) if label is not None]
        classes = tuple(dict.fromkeys([*now, *edits.added_classes, *given]))
        number = {None: UNLABELLED} | {name: index for index, name in enumerate(classes)}
        labels = np.array([*(number[name] for name in now), UNLABELLED], np.int64)[codes]
        edited, left_out = _places(edits.labels, dataset), _places(edits.excluded, dataset)
        numbers = np.fromiter(map(number.get, edits.labels.values()), np.int64, len(edited))
        labels[edited[edited >= 0]] = numbers[edited >= 0]
        excluded = np.zeros(len(dataset), bool)
        excluded[left_out[left_out >= 0]] = True
        return cls(classes, labels, excluded)

    @cached_property
    def usable(self) -> Ints:
        """The images that have a class and are not excluded."""
        return np.flatnonzero((self.labels != UNLABELLED) & ~self.excluded)

    @cached_property
    def counts(self) -> dict[str, int]:
        """How many usable images each class has."""
        counts = np.bincount(self.labels[self.usable], minlength=len(self.classes))
        return dict(zip(self.classes, counts.tolist(), strict=True))

    def class_of(self, image: int) -> str | None:
        return None if self.labels[image] == UNLABELLED else self.classes[self.labels[image]]


def _places(names: Collection[str], dataset: Dataset) -> Ints:
    """Each name's image, or -1 if it has gone."""
    return np.fromiter(map(dataset.positions.get, names, repeat(-1)), np.int64, len(names))
