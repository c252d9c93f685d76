"""The few places of a picture, or instances of a bag, that an explanation is told by."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.vision.drawing.outlines import Point, heart_of

MOST_PLACES = 3
_FAINTEST = 0.1
"""Less evidence than this, in units of the score, makes no place."""

_JOINS = 0.3
"""A neighbour joins a place if it has this share of the evidence of the place's peak."""
_LESSER = 0.1
"""A place with less than this share of the strongest one's evidence is not worth telling."""
_CONTACT = 0.2
"""Two regions are neighbours if this share of either's border lies along the other."""
_THIRDS = (
    ("top left", "top", "top right"),
    ("left", "centre", "right"),
    ("bottom left", "bottom", "bottom right"),
)


@dataclass(frozen=True)
class Place:
    """Regions that touch and speak for the same class, or one instance of a table's bag."""

    tag: str
    """What marks it on the picture and on its card: "1", "2" or "3", or a dash if against."""
    regions: tuple[int, ...]
    """The strongest first."""
    evidence: float
    """What they add to the score together; negative for a place that speaks against."""
    share: float
    """Of all that speaks the same way, from 0 to 1."""
    heart: Point
    """What ``where`` names and a close-up shows, since a region may lie in several pieces."""
    where: str
    """Such as "top left", or "instance 6"."""
    like: str | None
    """The class whose training pictures it looks like; None if it is only unlike normal ones."""
    prototypes: tuple[int, ...]
    """The explaining model's nearest of that class. Their numbers are never shown."""
    name: str
    """The user's name for its cluster or family, or an empty one."""


@dataclass(frozen=True)
class Story:
    places: tuple[Place, ...]
    """Up to three, the strongest first. A normal picture has none: nothing was found."""
    doubt: Place | None
    """The strongest place that speaks against the class, if it matters."""
    sentence: str
    remarks: str
    """What the sentence says besides the answer and the places."""

    @property
    def shown(self) -> tuple[Place, ...]:
        """All that the sentence names, the overlay outlines and the cards show."""
        return self.places if self.doubt is None else (*self.places, self.doubt)


def strongest_groups(evidence: Floats, regions: Ints | None) -> list[tuple[int, ...]]:
    """The regions of each place, grown from the peaks of ``evidence``. The strongest is first."""
    neighbours, free = _neighbours(regions, len(evidence)), evidence > 0
    groups: list[tuple[int, ...]] = []
    while free.any() and len(groups) < MOST_PLACES:
        peak = int(np.where(free, evidence, 0).argmax())
        group = [peak]
        free[peak] = False
        for region in group:
            # A neighbour that is too weak to join is a fringe, and no place of its own.
            near = neighbours(region) & free
            free &= ~near
            group += np.flatnonzero(near & (evidence >= _JOINS * evidence[peak])).tolist()
        groups.append(tuple(sorted(group, key=lambda region: -evidence[region])))
    totals = {group: float(evidence[list(group)].sum()) for group in groups}
    least = max(_FAINTEST, _LESSER * max(totals.values(), default=0))
    return sorted((one for one in groups if totals[one] >= least), key=lambda one: -totals[one])


def locate(region: int, regions: Ints | None) -> tuple[Point, str]:
    """Where a region is, and that in words."""
    if regions is None:
        return (0.5, 0.5), f"instance {region + 1}"
    down, across = heart_of(regions, region)
    return (down, across), _THIRDS[int(3 * down)][int(3 * across)]


def _neighbours(regions: Ints | None, count: int) -> Callable[[int], Bools]:
    """Gives those of a region. A bag's instances have none."""
    if regions is None:
        return lambda _: np.zeros(count, bool)
    first = np.concatenate([regions[1:].ravel(), regions[:, 1:].ravel()])
    second = np.concatenate([regions[:-1].ravel(), regions[:, :-1].ravel()])
    pairs = np.stack([first, second])[:, first != second]
    one, other = pairs.ravel(), pairs[::-1].ravel()
    borders = np.bincount(one, minlength=count)

    def of(region: int) -> Bools:
        shared = np.bincount(other[one == region], minlength=count)
        return np.asarray(shared > _CONTACT * np.minimum(borders, borders[region]))

    return of
