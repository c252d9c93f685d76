"""All that a fit depends on, so that the final model and each fold's are made the same way."""

from dataclasses import dataclass, replace

import numpy as np

from milviewer.core.arrays import Ints
from milviewer.core.bags import Bags
from milviewer.core.progress import Progress
from milviewer.learning.anomaly.fitting import fit_normal_class
from milviewer.learning.clustering.clusters import Clustering, fit_clustering
from milviewer.learning.clustering.corrections import Corrections
from milviewer.learning.model import PatternModel
from milviewer.learning.settings import LearningSettings
from milviewer.learning.training import fit_model


@dataclass(frozen=True, eq=False)
class TrainingData:
    bags: Bags
    """Every image's, with their groups."""
    labels: Ints
    settings: LearningSettings
    corrections: Corrections
    normal: int | None
    """The label of the normal class."""

    def take(self, images: Ints) -> tuple[Bags, Ints]:
        """These images' bags, and their labels, numbered among the classes that they have."""
        return self.bags.take(images), np.unique(self.labels[images], return_inverse=True)[1]

    def cluster(self, images: Ints, progress: Progress) -> Clustering:
        return fit_clustering(*self.take(images), self.settings, progress)

    def fit(
        self, images: Ints, progress: Progress, clustering: Clustering | None = None
    ) -> PatternModel:
        model = fit_model(
            *self.take(images),
            self.settings,
            clustering=clustering,
            corrections=self.corrections,
            progress=progress,
        )
        return self.with_normal_class(model, images, progress)

    def with_normal_class(
        self, model: PatternModel, images: Ints, progress: Progress
    ) -> PatternModel:
        present = np.unique(self.labels[images]).tolist()
        if self.normal not in present:
            return model
        label = present.index(self.normal)
        normal = fit_normal_class(model.embedding, *self.take(images), label, progress)
        return replace(model, normal=normal)
