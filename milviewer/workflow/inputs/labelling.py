"""Each image's class, once the user's edits lie over the dataset."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from milviewer.core.arrays import Bools, Ints
from milviewer.data.dataset import Dataset
from milviewer.workflow.inputs.edits import Edits

UNLABELLED = -1

_RECENT: WeakKeyDictionary[Dataset, tuple[tuple[Edits, "Labelling"], ...]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Labelling:
    classes: tuple[str, ...]
    """A renamed class keeps its place, and a class may have no image yet."""
    labels: Ints
    """(images,): an index into ``classes``, or `UNLABELLED`."""
    excluded: Bools

    @classmethod
    def of(cls, dataset: Dataset, edits: Edits) -> "Labelling":
        """Each stage of a study asks for it, and so does undoing, so the last two are kept."""
        recent = _RECENT.get(dataset, ())
        labelling = next((made for known, made in recent if known is edits), None)
        if labelling is None:
            labelling = cls._worked_out(dataset, edits)
            _RECENT[dataset] = (*recent[-1:], (edits, labelling))
        return labelling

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
    positions = dataset.positions
    return np.array([positions.get(name, -1) for name in names], np.int64)
