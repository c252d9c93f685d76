"""A learner with the names of its classes and clusters: all that an explanation needs."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Floats, Pixels
from milviewer.learning.geometry import squared_norms
from milviewer.learning.model import PatternModel
from milviewer.workflow.pipeline.kinds import cluster_name


@dataclass(frozen=True, eq=False, repr=False)
class NamedLearner:
    classes: tuple[str, ...]
    learner: PatternModel
    cluster_names: tuple[str, ...]
    """The user's name for each cluster, or an empty one."""
    title: str = "the trained model"
    crops: Pixels | None = None
    """(prototypes, side, side, 3): a training region for each prototype."""

    @property
    def normal(self) -> str | None:
        """The class in which nothing is to be found."""
        return None if self.learner.normal is None else self.classes[self.learner.normal.label]

    @property
    def knows_only_normal(self) -> bool:
        return self.learner.normal is not None and self.learner.normal.is_alone

    def answer_for(self, label: str | None) -> str | None:
        """The right answer for a class. A model of the normal class alone calls all others one."""
        lumped = self.knows_only_normal and label not in (None, self.normal)
        return self.classes[1] if lumped else label

    def names_of(self, instances: Floats) -> tuple[str, ...]:
        """The user's name for the cluster of each raw instance, or an empty one."""
        clusters = self.learner.clustering.assign(instances).tolist()
        return tuple(self.cluster_names[cluster] for cluster in clusters)

    def prototypes_near(self, instance: Floats, label: str) -> tuple[int, ...]:
        """The three of a class that lie nearest to a raw instance, the nearest first."""
        prototypes = self.learner.prototypes
        own = np.flatnonzero(prototypes.classes == self.classes.index(label))
        gaps = prototypes.vectors[own] - self.learner.clustering.scaled(instance[None])
        return tuple(own[np.argsort(squared_norms(gaps), kind="stable")[:3]].tolist())

    def prototype_name(self, prototype: int) -> str:
        return cluster_name(self.cluster_names, int(self.learner.prototypes.clusters[prototype]))

    def pattern_name(self, pattern: int) -> str:
        return " + ".join(map(self.prototype_name, self.learner.patterns.prototypes_of(pattern)))
