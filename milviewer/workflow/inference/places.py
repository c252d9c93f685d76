"""The few places of a picture, or instances of a bag, that an explanation is told by."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Bools, Floats, Ints

MOST_PLACES = 3
FAINTEST = 0.05
"""Less evidence than this, in units of the score, makes no place."""

_JOINS = 0.35
"""A neighbour joins a place if it has this share of the evidence of the place's peak."""
_LESSER = 0.12
"""A place with less than this share of the strongest one's evidence is not worth telling."""
_THIRDS = (
    ("top left", "top", "top right"),
    ("left", "centre", "right"),
    ("bottom left", "bottom", "bottom right"),
)


@dataclass(frozen=True)
class Place:
    """Regions that touch and speak for the same class, or one instance of a table's bag."""

    regions: tuple[int, ...]
    """The strongest first."""
    evidence: float
    """What they add to the score together; negative for a place that speaks against."""
    share: float
    """Of all that speaks the same way, from 0 to 1."""
    where: str
    """Such as "top left", or "instance 6"."""
    like: str | None
    """The class whose training pictures it looks like; None if it is only unlike normal ones."""
    prototypes: tuple[int, ...]
    """The explaining model's nearest of that class. Their numbers are never shown."""
    name: str
    """The user's name for its cluster or family, or an empty one."""


def strongest_groups(evidence: Floats, regions: Ints | None) -> list[tuple[int, ...]]:
    """The regions of each place, grown from the peaks of ``evidence``. The strongest is first."""
    touching, free = _touching(regions, len(evidence)), evidence > 0
    groups: list[tuple[int, ...]] = []
    while free.any() and len(groups) < MOST_PLACES:
        peak = int(np.where(free, evidence, 0).argmax())
        group = [peak]
        free[peak] = False
        for region in group:
            joining = touching[region] & free & (evidence >= _JOINS * evidence[peak])
            free &= ~joining
            group += np.flatnonzero(joining).tolist()
        # The weaker fringe of a place is no place of its own.
        free &= ~touching[group].any(axis=0)
        groups.append(tuple(sorted(group, key=lambda region: -evidence[region])))
    totals = {group: float(evidence[list(group)].sum()) for group in groups}
    least = max(FAINTEST, _LESSER * max(totals.values(), default=0))
    return sorted((one for one in groups if totals[one] >= least), key=lambda one: -totals[one])


def where_is(group: tuple[int, ...], regions: Ints | None) -> str:
    """Where most of a place lies, in words: one in several pieces may miss its own centre."""
    if regions is None:
        return f"instance {group[0] + 1}"
    thirds = (3 * (np.argwhere(np.isin(regions, group)) + 0.5) / regions.shape).astype(int)
    row, column = divmod(int(np.bincount(thirds @ (3, 1), minlength=1).argmax()), 3)
    return _THIRDS[row][column]


def _touching(regions: Ints | None, count: int) -> Bools:
    """(count, count). A bag's instances touch nothing, and it may have thousands."""
    if regions is None:
        return np.broadcast_to(False, (count, count))
    touching = np.zeros((count, count), bool)
    touching[regions[1:], regions[:-1]] = touching[regions[:, 1:], regions[:, :-1]] = True
    return touching | touching.T
