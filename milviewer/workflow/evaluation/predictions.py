"""Each image's predicted class, always from a model that did not learn from that image."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.workflow.inputs.labelling import UNLABELLED, Labelling
from milviewer.workflow.pipeline.study import Study

UNANSWERED = -1


@dataclass(frozen=True, eq=False)
class Answers:
    classes: tuple[str, ...]
    predicted: Ints
    """(images,): an index into ``classes``, or `UNANSWERED` for a training image never tested."""
    confidence: Floats
    """(images,): NaN where unanswered."""
    unfamiliar: Bools
    """(images,): known only for images outside training."""

    @classmethod
    def of(cls, study: Study) -> "Answers":
        """Out-of-fold for the training images; the final model's for the rest."""
        classes, count = study.labelling.classes, len(study.dataset)
        predicted, confidence = np.full(count, UNANSWERED), np.full(count, np.nan)
        unfamiliar = np.zeros(count, bool)
        if (evaluation := study.evaluation) is not None:
            tested = np.flatnonzero(evaluation.first_trials >= 0)
            trials = evaluation.first_trials[tested]
            predicted[tested] = evaluation.trials.predicted[trials]
            confidence[tested] = evaluation.probabilities.max(axis=1)[trials]
        if study.model is not None and study.guesses is not None:
            numbers = np.array([classes.index(name) for name in study.model.classes])
            rest = predicted[study.untrained] == UNANSWERED
            predicted[study.untrained[rest]] = numbers[study.guesses.scores.argmax(axis=1)][rest]
            confidence[study.untrained[rest]] = study.guesses.probabilities.max(axis=1)[rest]
            unfamiliar[study.untrained] = study.guesses.unfamiliar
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
