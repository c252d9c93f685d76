"""Which images must stay on one side of every split: copies, and the user's own groups."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Bools, Ints
from milviewer.core.phrases import count_of
from milviewer.data.dataset import Dataset
from milviewer.learning.groups import can_be_held_out
from milviewer.workflow.inputs.labelling import UNLABELLED, Labelling
from milviewer.workflow.pipeline.extraction import Extraction


@dataclass(frozen=True, eq=False)
class Grouping:
    groups: Ints
    """(images,): equal for images that stay together."""
    given: Ints
    """(images,): the same for exact copies and the user's own groups alone."""
    near_pairs: Ints
    """(pairs, 2): the near-copies that count."""
    copies: tuple[Ints, ...]
    """Each set of images that are copies or near-copies of one another."""
    conflicts: tuple[Ints, ...]
    """Those sets whose images have different classes."""
    notes: tuple[str, ...]


def group_images(extraction: Extraction, labelling: Labelling, near: bool) -> Grouping:
    count = len(extraction.dataset)
    exact, users = extraction.exact_copies, extraction.dataset.grouped_pairs
    near_pairs = extraction.near_copies if near else extraction.near_copies[:0]
    given = _connected(count, exact, users)
    groups = _connected(count, exact, users, near_pairs)
    notes = []
    if len(near_pairs) and _too_few(groups, labelling) and not _too_few(given, labelling):
        groups, near_pairs = given, near_pairs[:0]
        notes.append(
            "So many images look alike that keeping them together would leave too little to "
            "split. Only exact copies are kept together, so the scores may be too high."
        )
    copies = _sets(_connected(count, exact, near_pairs))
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
    return Grouping(groups, given, near_pairs, copies, conflicts, tuple(notes))


def testable_classes(groups: Ints, labelling: Labelling) -> Bools:
    """A class needs two groups at least: one to learn from while the other is tested."""
    usable = labelling.usable
    labels = labelling.labels[usable]
    judged = labels[can_be_held_out(labels, groups[usable])]
    return np.bincount(judged, minlength=len(labelling.classes)) > 0


def named_groups(dataset: Dataset) -> Ints:
    """(images,): the user's own groups, which are known before any image is opened."""
    return _connected(len(dataset), dataset.grouped_pairs)


def _too_few(groups: Ints, labelling: Labelling) -> bool:
    if testable_classes(groups, labelling).sum() < 2:
        return True
    return bool(np.bincount(groups[labelling.usable]).max() > len(labelling.usable) / 2)


def _connected(count: int, *pairs: Ints) -> Ints:
    edges = np.concatenate(pairs)
    if not len(edges):
        return np.arange(count)
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(edges), bool), tuple(edges.T)), shape=(count, count))
    return np.asarray(connected_components(graph, directed=False)[1], np.int64)


def _sets(components: Ints) -> tuple[Ints, ...]:
    shared = np.flatnonzero(np.bincount(components)[components] > 1)
    shared = shared[np.argsort(components[shared], kind="stable")]
    ends = np.flatnonzero(np.diff(components[shared])) + 1
    return tuple(np.split(shared, ends)) if len(shared) else ()
