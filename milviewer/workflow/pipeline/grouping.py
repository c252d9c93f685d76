"""Which images must stay on one side of every split: copies, and the user's own groups."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Bools, Ints
from milviewer.core.phrases import count_of
from milviewer.data.dataset import Dataset
from milviewer.learning.groups import can_be_held_out, connected_groups
from milviewer.vision.copies.search import Copies
from milviewer.workflow.extraction.extraction import Extraction
from milviewer.workflow.inputs.labelling import UNLABELLED, Labelling

_CROWD = 20
_NEARLY_ALL = 0.9


@dataclass(frozen=True, eq=False)
class Grouping:
    groups: Ints
    """(images,): equal for images that stay together."""
    given: Ints
    """(images,): the same for exact copies and the user's own groups alone."""
    copies: tuple[Ints, ...]
    """Each set of images that are copies or near-copies of one another."""
    conflicts: tuple[Ints, ...]
    """Those sets whose images have different classes."""
    notes: tuple[str, ...]


def group_images(extraction: Extraction, labelling: Labelling) -> Grouping:
    count = len(extraction.dataset)
    exact, users = extraction.exact_copies, extraction.dataset.grouped_pairs
    given = connected_groups(count, exact, users)
    found = extraction.near_copies
    near_pairs = _believable(found, np.concatenate([exact, users]), labelling)
    groups = connected_groups(count, exact, users, near_pairs)
    notes = []
    alike = connected_groups(count, exact, users, found.pairs)
    if split := np.count_nonzero(_sizes(groups) < _sizes(alike)):
        notes.append(
            f"{split:,} images look so much alike that they are taken for different things under "
            "a fixed camera, and may fall on both sides of a split. If they show the same thing, "
            "the scores are too high."
        )
    copies = _sets(connected_groups(count, exact, near_pairs))
    conflicts = tuple(
        images
        for images in copies
        if len(set(labelling.labels[images[~labelling.excluded[images]]]) - {UNLABELLED}) > 1
    )
    if copies:
        notes.append(
            f"{sum(map(len, copies)):,} {extraction.dataset.noun}s are copies or near-copies, in "
            f"{count_of(len(copies), 'group')}. Each group stays on one side of a split."
        )
    if conflicts:
        notes.append(f"The copies have different classes in {count_of(len(conflicts), 'group')}.")
    return Grouping(groups, given, copies, conflicts, tuple(notes))


def testable_classes(groups: Ints, labelling: Labelling) -> Bools:
    """A class needs two groups at least: one to learn from while the other is tested."""
    usable = labelling.usable
    labels = labelling.labels[usable]
    judged = labels[can_be_held_out(labels, groups[usable])]
    return np.bincount(judged, minlength=len(labelling.classes)) > 0


def named_groups(dataset: Dataset) -> Ints:
    """(images,): the user's own groups, which are known before any image is opened."""
    return connected_groups(len(dataset), dataset.grouped_pairs)


def _believable(found: Copies, certain: Ints, labelling: Labelling) -> Ints:
    """The pairs, less those within the groups that are too large to be one thing's pictures.

    Identical parts under a fixed camera look like a long burst. But a burst has one class, and
    leaves room in it for other pictures.
    """
    count = len(labelling.labels)
    if not len(found.pairs) or not len(labelling.usable):
        return found.pairs
    groups = connected_groups(count, certain, found.pairs)
    mixed, dominant = _suspects(groups, labelling)
    crowds = (mixed | dominant) & (_sizes(groups) > _CROWD)
    pairs = np.concatenate([found.distinct, found.crowded[~crowds[found.crowded[:, 0]]]])
    groups = connected_groups(count, certain, pairs)
    if _too_few(groups, labelling) and not _too_few(connected_groups(count, certain), labelling):
        _, dominant = _suspects(groups, labelling)
        pairs = pairs[~dominant[pairs[:, 0]]]
    return pairs


def _suspects(groups: Ints, labelling: Labelling) -> tuple[Bools, Bools]:
    """For each image: whether its group mixes classes, and whether it holds nearly all of one."""
    owners, labels = groups[labelling.usable], labelling.labels[labelling.usable]
    together = _sizes(owners * len(labelling.classes) + labels)
    pure = owners[together >= _NEARLY_ALL * _sizes(owners)]
    dominant = owners[together > _NEARLY_ALL * _sizes(labels)]
    return np.isin(groups, owners) & ~np.isin(groups, pure), np.isin(groups, dominant)


def _too_few(groups: Ints, labelling: Labelling) -> bool:
    if testable_classes(groups, labelling).sum() < min(2, len(labelling.classes)):
        return True
    return bool(_sizes(groups[labelling.usable]).max() > _NEARLY_ALL * len(labelling.usable))


def _sizes(values: Ints) -> Ints:
    """For each value, how often it occurs."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    sizes: Ints = counts[which]
    return sizes


def _sets(components: Ints) -> tuple[Ints, ...]:
    shared = np.flatnonzero(np.bincount(components)[components] > 1)
    shared = shared[np.argsort(components[shared], kind="stable")]
    ends = np.flatnonzero(np.diff(components[shared])) + 1
    return tuple(np.split(shared, ends)) if len(shared) else ()
