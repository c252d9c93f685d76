"""Where each class's evidence lies: on which clusters and families, and how much on none."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Floats
from milviewer.core.progress import Progress
from milviewer.learning.clustering.sampling import balanced_subset
from milviewer.workflow.pipeline.stages import Trained

_MOST_CASES = 150
_MOST_ROWS = 30_000
_FEWEST_OF_A_CLASS = 10


@dataclass(frozen=True, eq=False)
class FamilyEvidence:
    """Shares of what speaks for each class in its own training cases, by the final model.

    Within a family, evidence for and against cancels, and a share below 0 speaks against the
    class. For a class with any evidence, the positive ``families`` and ``unplaced`` sum to 1.
    """

    classes: tuple[str, ...]
    clusters: Floats
    """(clusters, classes)"""
    families: Floats
    """(families, classes)"""
    unplaced: Floats
    """(classes,): from the bag as a whole, and from patterns that it lacks."""

    @classmethod
    def of(cls, study: Trained, progress: Progress) -> "FamilyEvidence":
        """From an even sample of each class, if the set is large."""
        (bags, labels), clusters = study.training_bags(), study.clusters
        count = int(labels.max()) + 1
        limit = min(_MOST_CASES, _MOST_ROWS * len(bags) // len(bags.rows))
        placed, unplaced = np.zeros((len(clusters.names), count)), np.zeros(count)
        for case in balanced_subset(labels, max(limit, _FEWEST_OF_A_CLASS * count)):
            progress.check()
            bag, own = bags.take([case]), labels[case]
            found = study.model.learner.explain(bag)
            np.add.at(placed[:, own], clusters.labels[bag.rows], found.evidence[:, own])
            unplaced[own] += found.unplaced[own]
        families = np.zeros((len(clusters.family_names), count))
        np.add.at(families, clusters.families, placed)
        totals = families.clip(0).sum(axis=0) + unplaced.clip(0)
        totals[totals == 0] = np.inf
        classes = study.model.classes[:count]
        return cls(classes, placed / totals, families / totals, unplaced / totals)
