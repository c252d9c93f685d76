"""Each image's class, once the user's edits lie over the dataset."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from milviewer.core.arrays import Bools, Ints
from milviewer.core.cases import Cases
from milviewer.data.dataset import Dataset
from milviewer.workflow.inputs.edits import Edits

UNLABELLED = -1


@dataclass(frozen=True, eq=False)
class Labelling:
    classes: tuple[str, ...]
    """A renamed class keeps its place, and a class may have no image yet."""
    labels: Ints
    """(images,): an index into ``classes``, or `UNLABELLED`."""
    excluded: Bools
    true_labels: Ints
    """``labels`` as people gave them, before any prediction was accepted."""
    cases: Cases
    """An excluded image has left its case. One with no class of its own has its case's."""

    @classmethod
    def of(cls, dataset: Dataset, edits: Edits) -> "Labelling":
        found, codes = dataset.coded_labels
        now = [edits.renamed.get(label, label) for label in found]
        before = {n: was and edits.renamed.get(was, was) for n, was in dataset.true_labels.items()}
        given = dict.fromkeys([*edits.labels.values(), *edits.accepted.values(), *before.values()])
        classes = tuple(dict.fromkeys([*now, *edits.added_classes, *filter(None, given)]))
        number = {None: UNLABELLED} | {name: index for index, name in enumerate(classes)}

        def overlaid(labels: Ints, changes: Mapping[str, str | None]) -> Ints:
            images, labels = _positions(changes, dataset), labels.copy()
            numbers = np.fromiter(map(number.get, changes.values()), np.int64, len(images))
            labels[images[images >= 0]] = numbers[images >= 0]
            return labels

        as_read = np.array([*(number[name] for name in now), UNLABELLED], np.int64)[codes]
        edited = overlaid(as_read, edits.labels)
        truth = overlaid(edited, {n: was for n, was in before.items() if n not in edits.labels})
        excluded = np.isin(np.arange(len(dataset)), _positions(edits.excluded, dataset))
        cases = Cases.of(np.where(excluded, -1 - np.arange(len(dataset)), dataset.case_numbers))
        labels = overlaid(edited, edits.accepted)
        return cls(classes, _spread(labels, cases), excluded, _spread(truth, cases), cases)

    @cached_property
    def ground_truth(self) -> "Labelling":
        """What an evaluation trains and tests on.

        An accepted prediction is no truth to test against. Nor may a fold learn from one: it came
        from a model that had seen the fold's test images.
        """
        return replace(self, labels=self.true_labels)

    @cached_property
    def usable(self) -> Ints:
        """The images that have a class and are not excluded."""
        return np.flatnonzero((self.labels != UNLABELLED) & ~self.excluded)

    @cached_property
    def counts(self) -> dict[str, int]:
        """How many usable images each class has."""
        counts = np.bincount(self.labels[self.usable], minlength=len(self.classes))
        return dict(zip(self.classes, counts.tolist(), strict=True))

    @cached_property
    def by_case(self) -> "Labelling":
        """This labelling with only the first image of each case left usable."""
        followers = self.cases.leaders != np.arange(len(self.labels))
        return replace(self, excluded=self.excluded | followers)

    @cached_property
    def conflicts(self) -> Ints:
        """The images whose class is not that of their case's first image."""
        leaders, labels, truth = self.cases.leaders, self.labels, self.true_labels
        return np.flatnonzero((labels != labels[leaders]) | (truth != truth[leaders]))

    def classes_of(self, images: Ints) -> tuple[str, ...]:
        """The classes that these images have."""
        return tuple(self.classes[index] for index in np.unique(self.labels[images]))

    def class_of(self, image: int) -> str | None:
        return None if self.labels[image] == UNLABELLED else self.classes[self.labels[image]]


def _spread(labels: Ints, cases: Cases) -> Ints:
    of_case = np.full(len(labels), UNLABELLED)
    np.maximum.at(of_case, cases.leaders, labels)
    return np.where(labels == UNLABELLED, of_case[cases.leaders], labels)


def _positions(names: Collection[str], dataset: Dataset) -> Ints:
    """Each name's image, or -1 if it has gone."""
    return np.array([dataset.positions.get(name, -1) for name in names], np.int64)
