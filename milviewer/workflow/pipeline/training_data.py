"""All that a fit depends on, so that the final model and each fold's are made the same way.

Here images become the learner's bags: one for each case.
"""

from dataclasses import dataclass, replace

import numpy as np

from milviewer.core.arrays import Ints
from milviewer.core.bags import Bags
from milviewer.core.cases import Cases
from milviewer.core.progress import Progress
from milviewer.learning.clustering.clusters import Clustering, fit_clustering
from milviewer.learning.clustering.corrections import Corrections
from milviewer.learning.groups import can_be_held_out, group_numbers
from milviewer.learning.inspection.cases import CaseEvidence
from milviewer.learning.localisation.likeness import ignoring_alike
from milviewer.learning.localisation.locator import Locator, fit_locator
from milviewer.learning.model import PatternModel
from milviewer.learning.screening import fit_one_class, with_normal_class
from milviewer.learning.settings import LearningSettings
from milviewer.learning.training import fit_model
from milviewer.workflow.inputs.labelling import UNLABELLED
from milviewer.workflow.pipeline.kinds import SideRows
from milviewer.workflow.pipeline.marks import (
    PlacedMark,
    marked_instances,
    pointers,
    reweighted,
)


@dataclass(frozen=True, eq=False)
class TrainingData:
    bags: Bags
    """Every image's, with their groups."""
    labels: Ints
    cases: Cases
    settings: LearningSettings
    corrections: Corrections
    normal: int | None
    """The label of the normal class."""
    catch: float | None
    marks: tuple[PlacedMark, ...] = ()
    sides: SideRows | None = None

    def take(self, images: Ints) -> tuple[Bags, Ints]:
        """The bags of these images' cases, and labels numbered among the classes they have."""
        bags = self.bags_of(images)
        labels = np.unique(self.labels[self.cases.firsts(images)], return_inverse=True)[1]
        # Shared pictures can chain most cases into one group, and leave a fit nothing to tune on.
        if len(bags) < len(images) and can_be_held_out(labels, group_numbers(bags)).mean() < 0.5:
            bags = replace(bags, groups=None)
        return bags, labels

    def bags_of(self, images: Ints) -> Bags:
        return self.cases.bags(self.bags, images)

    def shown_by(self, learner: PatternModel, images: Ints, progress: Progress) -> Ints:
        """The most telling image of each case."""

        def most_telling(members: Ints) -> int:
            progress.check()
            if len(members) == 1:
                return int(members[0])
            return int(members[CaseEvidence.of(learner, self.bags.take(members)).ranking[0]])

        if self.cases.are_single or not len(images):
            return images
        places = self.cases.places(images)
        each = np.split(
            images[np.argsort(places, kind="stable")], np.bincount(places).cumsum()[:-1]
        )
        return np.array(list(map(most_telling, each)))

    def marked(self, images: Ints) -> "TrainingData":
        """As the marks and examples that a fit of these images may see have changed it."""
        if self.sides is not None:
            visible = self.labels == UNLABELLED
            visible[images] = True
            sides = self.sides.among(self.bags.instances, visible[self.bags.owners])
            corrections = replace(self.corrections, sides=sides)
            return replace(self, corrections=corrections, sides=None).marked(images)
        if not (marks := self._marks_for(images)):
            return self
        corrections, among = self.corrections, self.bags.take(images)
        for mark in (mark for mark in marks if mark.kind == "ignore"):
            bag = self.bags[mark.image]
            corrections = ignoring_alike(corrections, bag, mark.region, mark.adjoining, among)
        marks = [m for m in marks if m.image in images and self.labels[m.image] != self.normal]
        corrections = replace(corrections, pointers=pointers(self.bags, marks))
        return replace(self, bags=reweighted(self.bags, marks), corrections=corrections, marks=())

    def fit_locator(self, learner: PatternModel, images: Ints) -> Locator:
        bags, labels = self.take(images)
        normal = None if learner.normal is None else learner.normal.label
        own = dict(zip(images.tolist(), labels[self.cases.places(images)].tolist(), strict=True))
        marked = marked_instances(self.bags, self._marks_for(images), own, normal)
        return fit_locator(learner, bags, labels, normal, marked)

    def _marks_for(self, images: Ints) -> list[PlacedMark]:
        """Any other image that has a class may be a test image."""
        return [m for m in self.marks if m.image in images or self.labels[m.image] == UNLABELLED]

    def cluster(self, images: Ints, progress: Progress) -> Clustering:
        return fit_clustering(*self.take(images), self.settings, progress)

    def fit(
        self, images: Ints, progress: Progress, clustering: Clustering | None = None
    ) -> PatternModel:
        data = self.marked(images)
        (bags, labels), settings, corrections = data.take(images), self.settings, data.corrections
        if self.are_normal(images):
            model = fit_one_class(bags, settings, clustering, corrections, progress)
        else:
            model = fit_model(
                bags,
                labels,
                settings,
                clustering=clustering,
                corrections=corrections,
                progress=progress,
            )
        return data.with_normal_class(model, images, progress)

    def are_normal(self, images: Ints) -> bool:
        return bool(np.all(self.labels[images] == self.normal))

    def with_normal_class(
        self, model: PatternModel, images: Ints, progress: Progress
    ) -> PatternModel:
        present = np.unique(self.labels[images]).tolist()
        if self.normal not in present:
            return model
        (bags, labels), normal = self.take(images), present.index(self.normal)
        return with_normal_class(
            model, bags, labels, normal, self.catch, self.settings, self.corrections, progress
        )
