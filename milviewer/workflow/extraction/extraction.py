"""A dataset as bags, with the way back from each instance to its picture."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from milviewer.core.arrays import Ints, Pixels
from milviewer.core.bags import Bags
from milviewer.data.dataset import Dataset, pairs_of_equal
from milviewer.data.images.depth import PixelScale
from milviewer.data.images.fitting import refit_scale
from milviewer.data.images.loading import Reading
from milviewer.data.images.survey import Measures
from milviewer.vision.copies.search import Copies
from milviewer.workflow.extraction.describing import Describer
from milviewer.workflow.inference.bag_previews import instance_pixels
from milviewer.workflow.inference.previews import region_crop


@dataclass(frozen=True, eq=False)
class Extraction:
    """A dataset as bags. This class serves a bag table, and `ImageExtraction` pictures.

    Bag ``i`` is item ``i`` of ``dataset``, and ``bags.owners[row]`` is an instance's bag.
    """

    dataset: Dataset
    """Without the files that proved unreadable, which have joined its ``skipped``."""
    bags: Bags
    digests: tuple[str, ...]
    """Equal for equal content."""
    unreadable: Mapping[str, str | None]
    """The digest of each file that left ``dataset``, by its name."""
    near_copies: Copies

    @property
    def identity(self) -> str | None:
        """What made the vectors, if milviewer did."""
        return None

    @property
    def reading(self) -> Reading:
        return Reading()

    @property
    def scale(self) -> PixelScale:
        return self.reading.scale or PixelScale()

    @property
    def typical_shape(self) -> tuple[int, int] | None:
        """The height and width of a picture of middling area."""
        return None

    @cached_property
    def described(self) -> Ints:
        """The images that have a bag. Only in a provisional extraction are the others' empty."""
        return np.flatnonzero(self.bags.sizes)

    @cached_property
    def exact_copies(self) -> Ints:
        return pairs_of_equal([digest or None for digest in self.digests])

    def scale_of(self, images: Ints) -> PixelScale:
        """The scale of brightness that these images would have on their own."""
        return self.scale

    def region_map(self, image: int) -> Ints | None:
        """Where a picture's regions lie."""
        return None

    def crop(self, row: int, side: int) -> Pixels:
        """A square picture of the instance in a row of the matrix."""
        return instance_pixels(self.bags.instances[row], self.bags, side)

    def locate(self, row: int) -> tuple[int, int]:
        """The image that a row of the matrix belongs to, and which of its regions it is."""
        image = int(np.searchsorted(self.bags.starts, row, side="right")) - 1
        return image, int(row - self.bags.starts[image])


@dataclass(frozen=True, eq=False)
class ImageExtraction(Extraction):
    describer: Describer
    shapes: Ints
    """(images, 2): full height and width."""
    measures: tuple[Measures | None, ...]
    """For each image, what a scale is fitted to."""

    @property
    def identity(self) -> str:
        return self.describer.identity

    @property
    def reading(self) -> Reading:
        return self.describer.reading

    @property
    def typical_shape(self) -> tuple[int, int]:
        rows, columns = self.shapes[np.argsort(self.shapes.prod(axis=1))[len(self.shapes) // 2]]
        return int(rows), int(columns)

    def scale_of(self, images: Ints) -> PixelScale:
        return refit_scale(self.reading, (self.measures[image] for image in images))

    def region_map(self, image: int) -> Ints | None:
        if not self.bags.sizes[image]:
            return None
        # Maps stay in the cache, so that memory stays small.
        return self.describer.recall(self.dataset.files(image), self.digests[image]).regions.map

    def crop(self, row: int, side: int) -> Pixels:
        image, region = self.locate(row)
        files, digest = self.dataset.files(image), self.digests[image]
        return region_crop(self.describer, files, digest, region, side)
