"""Cases: images that share one class and one answer, and are one bag to the learner."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from milviewer.core.arrays import Ints
from milviewer.core.bags import Bags


@dataclass(frozen=True, eq=False)
class Cases:
    """The case of each image.

    Unless ``bag=group`` is set, each image is a case of its own.
    A case goes by the number of its first image, so no second numbering is needed.
    """

    leaders: Ints
    """(images,): the first image of each one's case."""

    @classmethod
    def of(cls, keys: ArrayLike) -> "Cases":
        """Images with equal keys are one case."""
        _, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
        return cls(firsts[which])

    @cached_property
    def are_single(self) -> bool:
        return bool((self.leaders == np.arange(len(self.leaders))).all())

    def firsts(self, images: Ints) -> Ints:
        """One image for each of the whole cases that these make up."""
        return np.compress(self.leaders[images] == images, images)

    def whole(self, images: ArrayLike) -> Ints:
        """These images and all others of their cases, in the dataset's order."""
        return np.flatnonzero(np.isin(self.leaders, self.leaders[np.asarray(images, np.int64)]))

    def places(self, images: Ints) -> Ints:
        """For each image of some whole cases: where its case lies in their `firsts`."""
        firsts, places = self.firsts(images), np.empty_like(self.leaders)
        places[firsts] = np.arange(len(firsts))
        return places.take(self.leaders[images])

    def bags(self, every_image: Bags, images: Ints) -> Bags:
        """A bag for each of the `firsts` of some whole cases."""
        bags = every_image.take(images)
        return bags if self.are_single else bags.merged(self.places(images))
