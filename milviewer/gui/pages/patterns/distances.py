"""The distances from a study's images to its model's patterns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.core.cores import single_threaded_blas
from milviewer.core.progress import Progress
from milviewer.learning.clustering.sampling import balanced_subset
from milviewer.workflow.pipeline.stages import Trained

_ROWS_AT_ONCE = 8192
_BINS = 24
_MATRIX_IMAGES = 2000


@single_threaded_blas()
def match_images(
    study: Trained, prototypes: Sequence[int], progress: Progress
) -> tuple[Floats, Bools, Ints]:
    """Each image's mean distance to the prototypes, which are found in it, and in which rows."""
    count, images = len(study.dataset), study.extraction.described
    distances, found = np.full(count, np.inf), np.zeros((count, len(prototypes)), bool)
    rows = np.zeros(found.shape, np.int64)
    for span, bags in study.extraction.bags.take(images).chunks(_ROWS_AT_ONCE):
        progress.check()
        matches = study.model.learner.match(bags, np.array(prototypes))
        distances[images[span]] = matches.distances.mean(axis=1, dtype=np.float64)
        found[images[span]], rows[images[span]] = matches.found, matches.rows
    return distances, found, rows


@dataclass(frozen=True, eq=False)
class Ranking:
    """Every image's distance to some prototypes of one class."""

    study: Trained
    prototypes: list[int]
    class_index: int
    """In the study's labelling."""
    distances: Floats
    """(images,): the mean over the prototypes. Infinite for an image that is wholly ignored."""
    found: Bools
    """(images, prototypes)"""
    rows: Ints
    """(images, prototypes): the nearest regions."""
    inside: Ints
    """The class's images, nearest first."""
    outside: Ints
    """All other images, nearest first."""
    edges: Floats
    shares: Floats
    """(classes, bins): how each class's images divide among the bins between ``edges``."""

    @classmethod
    def of(cls, study: Trained, prototypes: list[int], progress: Progress) -> "Ranking":
        learner, labelling = study.model.learner, study.labelling
        distances, found, rows = match_images(study, prototypes, progress)
        own = labelling.classes.index(
            study.model.classes[learner.prototypes.classes[prototypes[0]]]
        )
        order = np.argsort(distances, kind="stable")
        order = order[~labelling.excluded[order]]
        counted = labelling.usable[np.isfinite(distances[labelling.usable])]
        edges = np.histogram_bin_edges(distances[counted], _BINS)
        bins = [np.arange(len(labelling.classes) + 1), edges]
        counts = np.histogram2d(labelling.labels[counted], distances[counted], bins)[0]
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        inside = labelling.labels[order] == own
        return cls(
            study,
            prototypes,
            own,
            distances,
            found,
            rows,
            order[inside],
            order[~inside],
            edges,
            shares,
        )

    def between(self, low: float, high: float) -> Ints:
        """The images at these distances, nearest first."""
        images = np.concatenate([self.inside, self.outside])
        images = images[(self.distances[images] >= low) & (self.distances[images] <= high)]
        return np.asarray(images[np.argsort(self.distances[images], kind="stable")])


@dataclass(frozen=True, eq=False)
class DistanceMatrix:
    study: Trained
    images: Ints
    """Class after class; of a large dataset, an even sample of each."""
    patterns: Ints
    distances: Floats
    closeness: Floats
    """The distances in deviations below each pattern's mean, so that columns compare."""

    @classmethod
    @single_threaded_blas()
    def of(cls, study: Trained, patterns: Ints, progress: Progress) -> "DistanceMatrix":
        labels, usable = study.labelling.labels, study.labelling.usable
        images = usable[balanced_subset(labels[usable], _MATRIX_IMAGES)]
        images = images[np.argsort(labels[images], kind="stable")]
        parts = []
        for _, bags in study.extraction.bags.take(images).chunks(_ROWS_AT_ONCE):
            progress.check()
            parts.append(study.model.learner.pattern_distances(bags, patterns))
        distances = np.ma.masked_invalid(np.concatenate(parts))
        closeness = (distances.mean(axis=0) - distances) / distances.std(axis=0)
        return cls(study, images, patterns, distances.data, closeness.filled(0))
