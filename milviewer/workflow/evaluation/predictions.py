"""Each image's predicted class, always from a model that did not learn from that image."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.workflow.inputs.labelling import UNLABELLED, Labelling
from milviewer.workflow.inputs.normal import with_unusual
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
    normal: str | None
    shown_by: Ints
    """(images,): the most telling image of each one's case; where unanswered, the first."""

    @classmethod
    def of(cls, study: Study) -> "ImagePredictions":
        """Out-of-fold for the training images; the final model's for the rest."""
        classes, count = answered_classes(study), len(study.dataset)
        predicted, confidence = np.full(count, UNANSWERED), np.full(count, np.nan)
        unfamiliar, shown_by = np.zeros(count, bool), study.cases.leaders.copy()

        def numbers(names: tuple[str, ...]) -> Ints:
            return np.array([classes.index(name) for name in names])

        if isinstance(study, Evaluated):
            evaluation = study.evaluation
            tested = np.flatnonzero(evaluation.first_trials >= 0)
            trials = evaluation.first_trials[tested]
            predicted[tested] = numbers(evaluation.classes)[evaluation.trials.predicted[trials]]
            confidence[tested] = evaluation.confidence[trials]
            shown_by[tested] = evaluation.shown_by[trials]
        if isinstance(study, Trained):
            rest = predicted[study.untrained] == UNANSWERED
            shares, labels = study.predictions.probabilities[rest], study.predictions.labels[rest]
            predicted[study.untrained[rest]] = numbers(study.model.classes)[labels]
            confidence[study.untrained[rest]] = shares[np.arange(len(labels)), labels]
            shown_by[study.untrained[rest]] = study.shown_by[rest]
            unfamiliar[study.untrained] = study.predictions.unfamiliar
        normal = None if study.normal is None else classes[study.normal]
        return cls(classes, predicted, confidence, unfamiliar, normal, shown_by)

    @property
    def most_telling(self) -> Bools:
        """Which images stand for their cases."""
        return np.asarray(self.shown_by == np.arange(len(self.shown_by)))

    def class_of(self, image: int) -> str | None:
        return None if self.predicted[image] == UNANSWERED else self.classes[self.predicted[image]]

    def misjudged(self, labelling: Labelling) -> Bools:
        """Where the answer differs from the label, which may have been edited since."""
        numbers = {name: index for index, name in enumerate(labelling.classes)}
        now = np.array([*(numbers.get(name, UNANSWERED) for name in self.classes), UNANSWERED])
        called = now[self.predicted]
        wrong = (called != UNANSWERED) & (called != labelling.labels)
        if self.normal in numbers and (unusual := with_unusual(self.normal)[1]) in self.classes:
            # That answer is right for every class but the normal one.
            is_normal = labelling.labels == numbers[self.normal]
            wrong = np.where(self.predicted == self.classes.index(unusual), is_normal, wrong)
        return np.asarray(wrong & (labelling.labels != UNLABELLED) & ~labelling.excluded)


def answered_classes(study: Study) -> tuple[str, ...]:
    """The study's classes, and then "unusual" if a model of the normal class alone answers."""
    of_model = study.model.classes if isinstance(study, Trained) else ()
    of_folds = study.evaluation.classes if isinstance(study, Evaluated) else ()
    return tuple(dict.fromkeys((*study.labelling.classes, *of_model, *of_folds)))
