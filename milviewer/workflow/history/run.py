"""A run: what was asked, and what each test answered. It holds no learner."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xxhash

from milviewer.core.arrays import Bools, Ints
from milviewer.workflow.evaluation.evaluation import Evaluation
from milviewer.workflow.evaluation.metrics import Trials
from milviewer.workflow.inputs.edits import Edits, Kind
from milviewer.workflow.settings import Settings


@dataclass(frozen=True)
class Correction:
    """An edit other than a label or an exclusion, in just enough detail to tell it from others."""

    action: str
    """The field of `Edits` that holds it."""
    name: str
    key: str
    """It outlives a renamed file."""


@dataclass(frozen=True, eq=False)
class Run:
    number: int
    change: str
    """How it differs from the run before it, in words."""
    settings: Settings
    corrections: tuple[Correction, ...]
    method: str
    unit: str
    """What was tested: "image", "bag" or "case"."""
    classes: tuple[str, ...]
    images: Ints
    """(images,): each one's place in `History.names`. Other arrays number images as this does."""
    labels: Ints
    excluded: Bools
    groups: Ints
    leaders: Ints
    """(images,): the first image of each one's case."""
    tested: Ints
    """(trials,): the most telling image of the case that was tested."""
    folds: Ints
    predicted: Ints

    @classmethod
    def of(
        cls,
        evaluation: Evaluation,
        settings: Settings,
        edits: Edits,
        names: Sequence[str],
        places: Ints,
    ) -> "Run":
        """``names`` are the evaluation's images, and ``places`` where the history lists them."""
        excluded = set(edits.excluded)
        return cls(
            number=1,
            change="The first run",
            settings=settings,
            corrections=tuple(_corrections(edits)),
            method=evaluation.plan.method,
            unit=evaluation.noun,
            classes=evaluation.classes,
            images=places.astype(np.int32),
            labels=evaluation.labels.astype(np.int32),
            excluded=np.array([name in excluded for name in names]),
            groups=evaluation.groups.astype(np.int32),
            leaders=evaluation.cases.leaders.astype(np.int32),
            tested=evaluation.shown_by.astype(np.int32),
            folds=evaluation.trial_folds.astype(np.int32),
            predicted=evaluation.trials.predicted.astype(np.int32),
        )

    @cached_property
    def trials(self) -> Trials:
        cases = self.leaders[self.tested]
        return Trials(cases, self.groups[cases], self.labels[cases], self.predicted)

    @cached_property
    def scores(self) -> dict[str, float]:
        return {
            "accuracy": self.trials.accuracy().value,
            "balanced_accuracy": self.trials.balanced_accuracy().value,
        }

    @property
    def used(self) -> Bools:
        """The images that have a class and are not excluded."""
        return (self.labels >= 0) & ~self.excluded

    def find(self, places: Ints) -> Ints:
        """This run's image for each place in `History.names`, or -1 if it had none."""
        images = np.full(max(self.images.max(), places.max()) + 1, -1)
        images[self.images] = np.arange(len(self.images))
        return images.take(places)

    def classes_in(self, other: "Run") -> Ints:
        """The other run's number for each class, or -2, and lastly -1 for no class.

        A class was renamed if its name has gone, and most of its images have a name that is new.
        """
        theirs = {name: index for index, name in enumerate(other.classes)}
        numbers = np.array([*(theirs.get(name, -2) for name in self.classes), -1])
        found = other.find(self.images)
        for gone in np.flatnonzero(numbers == -2):
            now = other.labels[found[(found >= 0) & (self.labels == gone)]]
            if len(now := now[now >= 0]) and (new := np.bincount(now).argmax()) not in numbers:
                numbers[gone] = new
        return numbers

    def is_valid(self, names: int) -> bool:
        """Whether the arrays of a loaded run fit together, and fit so many names."""
        images, classes = self.images.size, len(self.classes)
        columns = (
            (self.images, images, 0, names),
            (self.labels, images, -1, classes),
            (self.groups, images, 0, images),
            (self.leaders, images, 0, images),
            (self.tested, self.tested.size, 0, images),
            (self.folds, self.tested.size, 0, self.tested.size),
            (self.predicted, self.tested.size, 0, classes),
        )
        flags_fit = self.excluded.shape == (images,) and self.excluded.dtype.kind == "b"
        return flags_fit and all(
            a.shape == (size,) and a.dtype.kind == "i" and size and low <= a.min() <= a.max() < end
            for a, size, low, end in columns
        )


def _corrections(edits: Edits) -> Iterator[Correction]:
    for kind in edits.ignored:
        yield Correction("ignored", kind.name, _key([kind]))
    for pattern in edits.switched_off:
        yield Correction("switched_off", " + ".join(kind.name for kind in pattern), _key(pattern))
    for mark in edits.marks:
        yield Correction("marks", "", f"{mark.x},{mark.y},{mark.kind}")


def _key(kinds: Iterable[Kind]) -> str:
    places = [(one.instance, one.point) for kind in kinds for one in kind.examples]
    return xxhash.xxh3_64_hexdigest(repr(places).encode())
