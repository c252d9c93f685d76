"""Finds the sets of cluster labels that are frequent in each class."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.core.progress import Progress


@dataclass(frozen=True, eq=False)
class Patterns:
    classes: Ints
    members: Ints
    """(patterns, longest), padded with -1: cluster labels when mined, prototypes in a model."""
    inside: Floats
    """The share of the class's bags that hold every label."""
    outside: Floats
    """The same share among all other bags."""

    def __len__(self) -> int:
        return len(self.classes)

    def prototypes_of(self, pattern: int) -> Ints:
        members: Ints = self.members[pattern]
        return members[members >= 0]

    def take(self, patterns: Ints | Bools) -> "Patterns":
        classes, members = self.classes[patterns], self.members[patterns]
        return Patterns(classes, members, self.inside[patterns], self.outside[patterns])

    def renumbered(self) -> tuple[Ints, "Patterns"]:
        """The members in use, and these patterns with each member as an index into those."""
        used = np.unique(self.members[self.members >= 0])
        members = np.where(self.members < 0, -1, np.searchsorted(used, self.members))
        return used, replace(self, members=members)

    def containing(self, kinds: Sequence[Bools]) -> Bools:
        """Which patterns have a member of every kind, each a mask over the members' ids."""
        found = np.ones(len(self), bool)
        for kind in kinds:
            found &= (kind[self.members] & (self.members >= 0)).any(axis=1)
        return found

    def distances(self, to_prototypes: Floats) -> Floats:
        """(bags, patterns): the mean of each bag's distances to a pattern's prototypes."""
        padded = np.zeros((to_prototypes.shape[1] + 1, len(to_prototypes)), np.float32)
        padded[:-1] = to_prototypes.T
        lengths = (self.members >= 0).sum(axis=1, keepdims=True, dtype=np.float32)
        means: Floats = padded[self.members.T].sum(axis=0) / lengths
        return np.ascontiguousarray(means.T)


def mine_patterns(
    holds: Bools, labels: Ints, support: float, longest: int, most: int, progress: Progress
) -> Patterns:
    """Each class's frequent label sets, where ``holds`` is (bags, clusters).

    Of each length, a class keeps the ``most`` sets that best tell it from the others, and only
    those grow longer. That bounds the work at any support.
    """
    table = np.ascontiguousarray(holds.T, dtype=np.float32)
    classes, members, inside, outside = [], [], [], []
    for label in range(int(labels.max()) + 1):
        own = table[:, labels == label]
        fewest = max(1, int(np.ceil(support * own.shape[1] - 1e-9)))
        frequent = np.flatnonzero(own.sum(axis=1) >= fewest)
        own, every = own[frequent], table[frequent]
        sets: Ints = np.empty((1, 0), np.int64)
        for length in range(1, longest + 1):
            progress.check()
            sets, within, without = _grown(
                sets, own, every, fewest, most * (2 if length == 1 else 1)
            )
            padded = np.full((len(sets), longest), -1)
            padded[:, :length] = frequent[sets]
            classes.append(np.full(len(sets), label))
            members.append(padded)
            inside.append(within)
            outside.append(without)
    return Patterns(np.hstack(classes), np.vstack(members), np.hstack(inside), np.hstack(outside))


def _grown(
    sets: Ints, own: Floats, every: Floats, fewest: int, most: int
) -> tuple[Ints, Floats, Floats]:
    """The best frequent sets with one more label, and their support inside and outside.

    ``own`` is (labels, bags) for the class's bags, and ``every`` for all bags.
    """
    counts = own[sets].prod(axis=1) @ own.T
    counts[np.arange(len(sets))[:, None], sets] = 0
    parents, added = np.nonzero(counts >= fewest)
    counts, totals = counts[parents, added], (every[sets].prod(axis=1) @ every.T)[parents, added]
    inside = counts / own.shape[1]
    outside = (totals - counts) / max(1, every.shape[1] - own.shape[1])
    # A set is reached from at most as many parents as it has labels.
    best = np.argsort(outside - inside, kind="stable")[: most * (sets.shape[1] + 1)]
    grown = np.sort(np.column_stack([sets[parents[best]], added[best]]), axis=1)
    # Each set as one string of bytes, which is several times faster than ``axis=0``.
    whole = grown.view(f"V{grown.itemsize * grown.shape[1]}")
    kept = np.sort(np.unique(whole, return_index=True)[1])[:most]
    return grown[kept], inside[best[kept]], outside[best[kept]]
