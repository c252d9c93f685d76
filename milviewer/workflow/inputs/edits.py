"""The user's corrections. They lie over the dataset: no file of the user's is ever changed."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

from milviewer.core.errors import MilviewerError
from milviewer.data.tables.marks import Mark
from milviewer.workflow.inputs.additions import Addition, overwritten

T = TypeVar("T")


@dataclass(frozen=True)
class Example:
    """One region, named so that it can be found again after any setting has changed."""

    image: str
    instance: int
    """Which row of its bag; only a bag table has no better way to say."""
    point: tuple[float, float] | None = None
    """A place inside it, as shares of the picture's height and width."""


@dataclass(frozen=True)
class Kind:
    """A kind of region, given by examples, so that it outlives the cluster it was taken from."""

    examples: tuple[Example, ...]
    name: str = ""

    def moved(self, names: Mapping[str, str]) -> "Kind":
        examples = (replace(one, image=names.get(one.image, one.image)) for one in self.examples)
        return replace(self, examples=tuple(examples))


@dataclass(frozen=True)
class Edits:
    """The user's edits, as an immutable value: undoing is going back to the one before."""

    labels: dict[str, str | None] = field(default_factory=dict)
    """The class that the user gave an image, by the image's name."""
    accepted: dict[str, str] = field(default_factory=dict)
    """The predicted class that the user accepted for an image. It lies over ``labels``."""
    excluded: tuple[str, ...] = ()
    renamed: dict[str, str] = field(default_factory=dict)
    """Today's name of a class of the dataset. Two with one name are merged."""
    added_classes: tuple[str, ...] = ()
    named: tuple[Kind, ...] = ()
    ignored: tuple[Kind, ...] = ()
    switched_off: tuple[tuple[Kind, ...], ...] = ()
    """Patterns, as a kind for each of their labels."""
    marks: tuple[Mark, ...] = ()
    kept: tuple[Kind, ...] = ()
    """The other side of ``ignored``: the clusters that were to go on counting."""
    added: tuple[Addition, ...] = ()

    def add(self, pictures: Iterable[Addition]) -> "Edits":
        """Add pictures. Each replaces an earlier one of its name, whose marks do not fit it."""
        added = tuple({one.name: one for one in (*self.added, *pictures)}.values())
        return replace(self.remove(overwritten(self.added, added)), added=added)

    def remove(self, images: Collection[str]) -> "Edits":
        """Take added pictures out again, with their classes and marks. Others are left alone."""
        gone = {one.name for one in self.added}.intersection(images)
        return replace(
            self.exclude(gone, False),
            added=tuple(one for one in self.added if one.name not in gone),
            labels={image: label for image, label in self.labels.items() if image not in gone},
            accepted={image: label for image, label in self.accepted.items() if image not in gone},
            marks=tuple(mark for mark in self.marks if mark.image not in gone),
        )

    def relabel(self, labels: Mapping[str, str | None]) -> "Edits":
        accepted = {image: label for image, label in self.accepted.items() if image not in labels}
        return replace(self, labels={**self.labels, **labels}, accepted=accepted)

    def accept(self, predictions: Mapping[str, str]) -> "Edits":
        return replace(self, accepted={**self.accepted, **predictions})

    def exclude(self, images: Iterable[str], excluded: bool = True) -> "Edits":
        now = {*self.excluded, *images} if excluded else set(self.excluded).difference(images)
        return replace(self, excluded=tuple(sorted(now)))

    def add_class(self, name: str) -> "Edits":
        return replace(self, added_classes=(*self.added_classes, _class_name(name)))

    def rename_class(self, old: str, new: str, as_read: Collection[str]) -> "Edits":
        """Renaming a class to the name of another merges the two.

        Only a class of the dataset ``as_read`` is renamed for good: a later folder that happens
        to have a name which was once in use is a class of its own.
        """
        new = _class_name(new)
        renamed = {was: new if now == old else now for was, now in self.renamed.items()}
        return replace(
            self,
            labels={image: new if was == old else was for image, was in self.labels.items()},
            accepted={image: new if was == old else was for image, was in self.accepted.items()},
            renamed=({old: new} if old in as_read else {}) | renamed,
            added_classes=tuple(new if name == old else name for name in self.added_classes),
        )

    def name_kind(self, kind: Kind) -> "Edits":
        return replace(self, named=(*self.named, kind))

    def ignore(self, kind: Kind) -> "Edits":
        return replace(self, ignored=(*(other for other in self.ignored if other != kind), kind))

    def stop_ignoring(self, kinds: Collection[Kind]) -> "Edits":
        ignored = tuple(kind for kind in self.ignored if kind not in kinds)
        kept = (*self.kept, *kinds) if ignored and self.kept else ()
        return replace(self, ignored=ignored, kept=kept)

    def switch_off(self, pattern: tuple[Kind, ...], off: bool = True) -> "Edits":
        kept = tuple(other for other in self.switched_off if other != pattern)
        return replace(self, switched_off=(*kept, pattern) if off else kept)

    def mark(self, marks: Iterable[Mark]) -> "Edits":
        """Add marks. Each replaces an earlier one on the same pixel."""
        places = {(mark.image, mark.x, mark.y): mark for mark in (*self.marks, *marks)}
        return replace(self, marks=tuple(places.values()))

    def unmark(self, marks: Collection[Mark]) -> "Edits":
        return replace(self, marks=tuple(mark for mark in self.marks if mark not in marks))

    def moved(self, names: Mapping[str, str]) -> "Edits":
        """The same edits, after images were given new names."""
        taken = set(names.values()) - names.keys()

        def followed(labels: dict[str, T]) -> dict[str, T]:
            return {names.get(old, old): to for old, to in labels.items() if old not in taken}

        return replace(
            self,
            labels=followed(self.labels),
            accepted=followed(self.accepted),
            added=tuple(one.moved(names) for one in self.added),
            excluded=tuple(sorted(names.get(old, old) for old in set(self.excluded) - taken)),
            named=tuple(kind.moved(names) for kind in self.named),
            ignored=tuple(kind.moved(names) for kind in self.ignored),
            kept=tuple(kind.moved(names) for kind in self.kept),
            switched_off=tuple(
                tuple(kind.moved(names) for kind in pattern) for pattern in self.switched_off
            ),
            marks=tuple(
                replace(mark, image=names.get(mark.image, mark.image))
                for mark in self.marks
                if mark.image not in taken
            ),
        )


def _class_name(name: str) -> str:
    if not name.strip():
        raise MilviewerError("A class needs a name: type at least one character.")
    return name.strip()
