"""All that a fit depends on, so that the final model and each fold's are made the same way."""

from dataclasses import dataclass

import numpy as np
import xxhash

from milviewer.core.arrays import Ints
from milviewer.core.bags import Bags
from milviewer.core.progress import Progress
from milviewer.learning.clustering.clusters import Clustering, fit_clustering
from milviewer.learning.clustering.corrections import Corrections
from milviewer.learning.model import PatternModel
from milviewer.learning.settings import LearningSettings
from milviewer.learning.training import fit_model


@dataclass(frozen=True, eq=False)
class Lesson:
    bags: Bags
    """Every image's, with their groups."""
    classes: tuple[str, ...]
    labels: Ints
    settings: LearningSettings
    corrections: Corrections
    fingerprint: str
    """Equal for lessons that give equal models, whatever the files' places and names."""

    def present(self, images: Ints) -> tuple[Ints, Ints]:
        """The classes that these images have, and each image's number among those."""
        return np.unique(self.labels[images], return_inverse=True)

    def classes_of(self, images: Ints) -> tuple[str, ...]:
        return tuple(self.classes[index] for index in self.present(images)[0])

    def cluster(self, images: Ints, progress: Progress) -> Clustering:
        labels = self.present(images)[1]
        return fit_clustering(self.bags.take(images), labels, self.settings, progress)

    def learn(
        self, images: Ints, progress: Progress, clustering: Clustering | None = None
    ) -> PatternModel:
        return fit_model(
            self.bags.take(images),
            self.present(images)[1],
            self.settings,
            clustering=clustering,
            corrections=self.corrections,
            progress=progress,
        )


def fingerprint(*parts: object) -> str:
    """A short name for bytes, arrays of whole numbers, and values that show all they hold."""
    digest = xxhash.xxh3_128()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(np.asarray(part, "<i8").tobytes())
        else:
            digest.update(part if isinstance(part, bytes) else ascii(part).encode())
        digest.update(b"|")
    return digest.hexdigest()
