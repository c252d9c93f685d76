"""Where each class shows in one picture: the regions' scores, fitted to its pixels."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.core.bags import Bags
from milviewer.core.cores import single_threaded_blas
from milviewer.data.images.image_files import ImageFiles
from milviewer.data.images.loading import Reading, read_reduced
from milviewer.learning.anomaly.blend import LIMIT
from milviewer.learning.localisation.locator import Locator
from milviewer.learning.model import PatternModel
from milviewer.vision.maps.class_map import BELOW_THRESHOLD, ClassMap, Spot, total_area
from milviewer.vision.maps.refining import Appearance
from milviewer.vision.regions.extractor import make_extractor
from milviewer.vision.regions.settings import RegionSettings

MEASURES = ("area", "spots")

_LARGEST_SIDE = 900
_LEAST_FLOOR = 0.1
_FAINT = 1e-3
"""A map that is scaled down this far is invisible, and still ranks its pixels."""
_RUNNER_UP = 0.5
"""Another class shows too, if it is at least this share as probable as the picture's own."""


def measure_cells(spots: tuple[Spot, ...] | None) -> tuple[object, object]:
    """A table's cells under `MEASURES`."""
    return ("", "") if spots is None else (round(total_area(spots), 6), len(spots))


def read_appearance(
    files: ImageFiles, settings: RegionSettings, reading: Reading
) -> tuple[Appearance, tuple[int, int]]:
    """With as many pixels as the regions were made from. Also the picture's full shape."""
    side = min(make_extractor(settings).read_side, _LARGEST_SIDE)
    reduced = read_reduced(files, side, reading)
    return Appearance(reduced.pixels, side, settings.detail), reduced.full_shape


@dataclass(frozen=True, eq=False)
class PictureMaps:
    """The picture is read when the first map is asked for. No network is run."""

    learner: PatternModel
    locator: Locator | None
    """None in a model of format 1, whose maps come from its evidence, or of one class."""
    bag: Bags
    regions: Ints
    read: Callable[[], tuple[Appearance, tuple[int, int]]]

    @property
    def normal(self) -> int | None:
        return None if self.learner.normal is None else self.learner.normal.label

    def read_now(self) -> None:
        _ = self._picture

    def of(self, label: int, answer: int, probabilities: Floats) -> ClassMap:
        """The map of a class, in a picture that was given the class ``answer``.

        The mask is empty unless the classifier, too, finds the class in the picture.
        """
        share = min(1, probabilities[label] / (probabilities[answer] or 1))
        shows = label == answer or (share >= _RUNNER_UP and answer != self.normal)
        return self._map(label, 1 if shows else BELOW_THRESHOLD * max(float(share) ** 0.5, _FAINT))

    def given(self, label: int) -> ClassMap:
        """The map of a class that the picture is taken to have."""
        return self._map(label, 1)

    def spots(self, label: int) -> tuple[Spot, ...]:
        """Those of the `given` map. For the normal class, the picture is not even read."""
        return () if label == self.normal else self.given(label).spots

    @single_threaded_blas()
    def _map(self, label: int, ceiling: float) -> ClassMap:
        appearance, full_shape = self._picture
        if label == self.normal:
            return ClassMap(np.zeros(appearance.shape, np.float32), self._ignored, full_shape)
        scores, floor = self._scores(label)
        if self.locator is None:
            heat = appearance.heat(scores[self.regions])
        else:
            marked = self.locator.marked.about(label)
            looks = marked.looks[marked.shows], marked.looks[~marked.shows]
            heat = appearance.heat(scores[self.regions], *looks, self.locator.enough_marks)
        if (peak := float(scores.max())) <= floor:
            ceiling = min(ceiling, BELOW_THRESHOLD * max(peak / floor, _FAINT))
        return ClassMap.of(ceiling * heat, self._ignored, full_shape)

    def _scores(self, label: int) -> tuple[Floats, float]:
        """Each region's score, and the floor that one must pass for the class to show."""
        learner, normal, kept = self.learner, self.learner.normal, ~self._ignored_regions
        if self.locator is not None:
            scores = kept * self.locator.scores(learner.clustering.scaled(self.bag[0]), label)
            floor = max(float(self.locator.floors[label]), _LEAST_FLOOR)
            if scores.max() > floor or not self._is_unusual:
                return scores, floor
        # With no defect to learn from, or with one of a new kind, it shows where it is unusual.
        if normal is not None:
            distances = normal.distances(learner.embedding, self.bag[0])
            scores = kept * (distances - np.median(distances[self.regions]))
        else:
            scores = kept * learner.explain(self.bag).evidence[:, label]
        return scores / (max(scores.max(), 0) or 1), _LEAST_FLOOR

    @cached_property
    def _is_unusual(self) -> bool:
        normal, embedding = self.learner.normal, self.learner.embedding
        return normal is not None and normal.anomalies(embedding, self.bag, None)[0] >= LIMIT

    @cached_property
    def _picture(self) -> tuple[Appearance, tuple[int, int]]:
        return self.read()

    @cached_property
    def _ignored_regions(self) -> Bools:
        return self.learner.ignored(self.bag[0])

    @cached_property
    def _ignored(self) -> Bools:
        appearance, _ = self._picture
        if not self._ignored_regions.any():
            return np.zeros(appearance.shape, bool)
        return appearance.outline(self._ignored_regions[self.regions])
