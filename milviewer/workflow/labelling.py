"""Each image's class, once the user's edits lie over the dataset."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from milviewer.core.arrays import Bools, Ints
from milviewer.data.dataset import Dataset
from milviewer.workflow.edits import Edits

UNLABELLED = -1


@dataclass(frozen=True, eq=False)
class Labelling:
    classes: tuple[str, ...]
    """A renamed class keeps its place, and a class may have no image yet."""
    labels: Ints
    """(images,): an index into ``classes``, or `UNLABELLED`."""
    excluded: Bools

    @classmethod
    def of(cls, dataset: Dataset, edits: Edits) -> "Labelling":
        found, codes = dataset.coded_labels
        now = [edits.renamed.get(label, label) for label in found]
        given = [label for label in edits.labels.values() if label is not None]
        classes = tuple(dict.fromkeys([*now, *edits.added_classes, *given]))
        number = {None: UNLABELLED} | {name: index for index, name in enumerate(classes)}
        labels = np.array([*(number[name] for name in now), UNLABELLED], np.int64)[codes]
        positions, excluded = dataset.positions, np.zeros(len(dataset), bool)
        for name, label in edits.labels.items():
            if name in positions:
                labels[positions[name]] = number[label]
        for name in filter(positions.__contains__, edits.excluded):
            excluded[positions[name]] = True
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
