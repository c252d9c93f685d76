"""Each image's predicted class, always from a model that did not learn from that image."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.workflow.inputs.labelling import UNLABELLED, Labelling
from milviewer.workflow.inputs.study import Study
from milviewer.workflow.pipeline.stages import Evaluated, Trained

UNANSWERED = -1


@dataclass(frozen=True, eq=False)
class ImagePredictions:
    classes: tuple[str, ...]
    predicted: Ints
    """(images,): an index into ``classes``, or `UNANSWERED` for a training image never tested."""
    confidence: Floats
    """(images,): NaN where unanswered."""
    unfamiliar: Bools
    """(images,): known only for images outside training."""

    @classmethod
    def of(cls, study: Study) -> "ImagePredictions":
        """Out-of-fold for the training images; the final model's for the rest."""
        classes, count = study.labelling.classes, len(study.dataset)
        predicted, confidence = np.full(count, UNANSWERED), np.full(count, np.nan)
        unfamiliar = np.zeros(count, bool)
        if isinstance(study, Evaluated):
            evaluation = study.evaluation
            tested = np.flatnonzero(evaluation.first_trials >= 0)
            trials = evaluation.first_trials[tested]
            predicted[tested] = evaluation.trials.predicted[trials]
            confidence[tested] = evaluation.probabilities.max(axis=1)[trials]
        if isinstance(study, Trained):
            numbers = np.array([classes.index(name) for name in study.model.classes])
            rest = predicted[study.untrained] == UNANSWERED
            shares = study.predictions.probabilities[rest]
            predicted[study.untrained[rest]] = numbers[shares.argmax(axis=1)]
            confidence[study.untrained[rest]] = shares.max(axis=1)
            unfamiliar[study.untrained] = study.predictions.unfamiliar
        return cls(classes, predicted, confidence, unfamiliar)

    def class_of(self, image: int) -> str | None:
        return None if self.predicted[image] == UNANSWERED else self.classes[self.predicted[image]]

    def misjudged(self, labelling: Labelling) -> Bools:
        """Where the answer differs from the label, which may have been edited since."""
        numbers = {name: index for index, name in enumerate(labelling.classes)}
        now = np.array([*(numbers.get(name, UNANSWERED) for name in self.classes), UNANSWERED])
        called = now[self.predicted]
        known = (called != UNANSWERED) & (labelling.labels != UNLABELLED) & ~labelling.excluded
        return np.asarray(known & (called != labelling.labels))
