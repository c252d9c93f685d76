"""Each image's class, once the user's edits lie over the dataset."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from milviewer.core.arrays import Bools, Ints
from milviewer.data.dataset import Dataset
from milviewer.data.names import natural_key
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
        found = sorted({label for label in dataset.labels if label is not None}, key=natural_key)
        now = {label: edits.renamed.get(label, label) for label in found}
        given = [label for label in edits.labels.values() if label is not None]
        classes = tuple(dict.fromkeys([*now.values(), *edits.added_classes, *given]))
        number: dict[str | None, int] = {None: UNLABELLED}
        number.update((name, index) for index, name in enumerate(classes))
        original = {None: UNLABELLED} | {label: number[name] for label, name in now.items()}
        labels = [
            number[edits.labels[name]] if name in edits.labels else original[label]
            for name, label in zip(dataset.names, dataset.labels, strict=True)
        ]
        excluded = set(edits.excluded)
        return cls(
            classes,
            np.array(labels, dtype=np.int64),
            np.array([name in excluded for name in dataset.names], dtype=bool),
        )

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
