"""The result of an evaluation: out-of-fold predictions, and the scores that follow from them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.core.cases import Cases
from milviewer.core.phrases import percent, span
from milviewer.learning.model import PatternModel
from milviewer.workflow.evaluation.metrics import ClassScores, Score, Trials
from milviewer.workflow.evaluation.splits import SplitPlan

BASELINES = {
    "commonest": "Always the commonest class",
    "probe": "Whole-image linear probe",
    "patterns": "Patterns alone",
    "neighbours": "Whole-image nearest neighbours",
}
BASELINE_HINTS = {
    "commonest": "What knowing nothing but the sizes of the classes gives.",
    "probe": "A linear classifier on each {noun} as a whole, with no regions or patterns.",
    "patterns": "The patterns, with no help from the {noun} as a whole.",
    "neighbours": "Calls unusual each {noun} that, as a whole, is far from those in training.",
}
_MISLABELLED_ODDS = 4


@dataclass(frozen=True, eq=False)
class Fold:
    probabilities: Floats
    """(test cases, classes)"""
    predicted: Ints
    baselines: dict[str, Ints]
    learner: PatternModel | None
    shown_by: Ints
    """(test cases,): the most telling image of each."""


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """Out-of-fold predictions, and the scores that follow from them."""

    classes: tuple[str, ...]
    labels: Ints
    """(images,)"""
    groups: Ints
    cases: Cases
    plan: SplitPlan
    folds: tuple[Fold, ...]
    noun: str
    """What was tested: "image", "bag" or "case"."""
    normal: int | None
    """Where a fold knew this class alone, all others count as one class, "unusual"."""
    notes: tuple[str, ...] = ()
    """What a reader of the scores should know."""

    def __repr__(self) -> str:
        return f"<Evaluation: {self.verdict}>"

    @cached_property
    def probabilities(self) -> Floats:
        """(trials, classes)"""
        return np.concatenate([fold.probabilities for fold in self.folds])

    @cached_property
    def trials(self) -> Trials:
        """One for each test of a case, under the number of the case's first image."""
        images = self.cases.firsts(np.concatenate([test for _, test in self.plan.splits]))
        predicted = np.concatenate([fold.predicted for fold in self.folds])
        return Trials(images, self.groups[images], self.labels[images], predicted)

    @cached_property
    def shown_by(self) -> Ints:
        """The image that stands for each trial: the most telling of its case."""
        return np.concatenate([fold.shown_by for fold in self.folds])

    @cached_property
    def tested(self) -> int:
        """How many cases were tested."""
        return len(np.unique(self.trials.images))

    @cached_property
    def confidence(self) -> Floats:
        """(trials,): the probability of each one's answer."""
        return self.probabilities[np.arange(len(self.probabilities)), self.trials.predicted]

    @cached_property
    def trial_folds(self) -> Ints:
        """The fold of each trial."""
        return np.repeat(np.arange(len(self.folds)), [len(f.probabilities) for f in self.folds])

    @cached_property
    def first_trials(self) -> Ints:
        """(images,): the first trial of each image's case, or -1 if it was never tested."""
        images, first = np.unique(self.trials.images, return_index=True)
        trials = np.full(len(self.labels), -1)
        trials[images] = first
        return trials.take(self.cases.leaders)

    @cached_property
    def scores(self) -> dict[str, Score]:
        """Accuracy and balanced accuracy, with their intervals."""
        return _scores(self.trials)

    @property
    def accuracy(self) -> float:
        return self.scores["accuracy"].value

    @property
    def balanced_accuracy(self) -> float:
        return self.scores["balanced_accuracy"].value

    @cached_property
    def caught(self) -> Score | None:
        """The share of the tests that are not normal, and that failed as normal."""
        trials, normal = self.trials, self.normal
        return None if normal is None else trials.failing(normal, trials.truth != normal)

    @cached_property
    def false_alarms(self) -> Score | None:
        trials, normal = self.trials, self.normal
        return None if normal is None else trials.failing(normal, trials.truth == normal)

    @cached_property
    def confusion(self) -> Ints:
        """Rows are true classes. Each trial counts."""
        return self.trials.confusion(len(self.classes))

    @cached_property
    def class_scores(self) -> tuple[ClassScores, ...]:
        return tuple(
            self.trials.of_class(index, name, self.probabilities[:, index])
            for index, name in enumerate(self.classes)
        )

    @cached_property
    def baselines(self) -> dict[str, dict[str, Score]]:
        """The scores of each of `BASELINES`, on the same folds."""
        return {
            name: _scores(
                replace(
                    self.trials, predicted=np.concatenate([f.baselines[name] for f in self.folds])
                )
            )
            for name in BASELINES
            if all(name in fold.baselines for fold in self.folds)
        }

    @cached_property
    def chance(self) -> float:
        """The balanced accuracy of guessing."""
        return 1 / max(2, len(np.unique(self.trials.truth)))

    @property
    def beats_guessing(self) -> bool:
        return self.scores["balanced_accuracy"].low > self.chance

    @property
    def verdict(self) -> str:
        """The result in a sentence or two."""
        score = self.scores["accuracy"]
        if self.normal is not None and self.caught is None:
            return (
                f"Passed {percent(score.value, 1)} of {self.classes[self.normal]} {self.noun}s "
                f"that it had not seen ({span(score.low, score.high)}), by {self.plan.method}. "
                "No others were tested, so what it catches is not known."
            )
        said = (
            f"Right on {percent(score.value, 1)} of {self.noun}s that it had not seen "
            f"({span(score.low, score.high)}), by {self.plan.method}."
        )
        return said if self.beats_guessing else f"This model is no better than guessing. {said}"

    def in_cell(self, truth: int, predicted: int) -> Ints:
        """The trials behind a cell of the confusion matrix, one for each image, surest first."""
        return self._surest((self.trials.truth == truth) & (self.trials.predicted == predicted))

    def mistakes(self, involving: int | None = None) -> Ints:
        """The wrong trials, perhaps only a class's misses and false alarms, surest first."""
        truth, predicted = self.trials.truth, self.trials.predicted
        about = involving is None or (truth == involving) | (predicted == involving)
        return self._surest((truth != predicted) & about)

    def _surest(self, chosen: Bools) -> Ints:
        trials = np.flatnonzero(chosen)
        trials = trials[np.unique(self.trials.images[trials], return_index=True)[1]]
        return trials[np.argsort(-self.confidence[trials], kind="stable")]

    @cached_property
    def suspects(self) -> Ints:
        """The images that stand for the tested cases, the most probably mislabelled first."""
        images, margins = self._margins
        return self.shown_by.take(self.first_trials[images[np.argsort(margins, kind="stable")]])

    @cached_property
    def probably_mislabelled(self) -> Ints:
        """The suspects for which another class is several times as probable as their own."""
        return self.suspects[: int((self._margins[1] <= -np.log(_MISLABELLED_ODDS)).sum())]

    @cached_property
    def _margins(self) -> tuple[Ints, Floats]:
        """The tested images, and the mean log odds of each one's label against the best other."""
        logs = np.log(np.maximum(self.probabilities, 1e-30))
        own = (np.arange(len(logs)), self.trials.truth)
        margins = logs[own]
        logs[own] = -np.inf
        images, image_of = np.unique(self.trials.images, return_inverse=True)
        return images, np.bincount(image_of, margins - logs.max(axis=1)) / np.bincount(image_of)

    def fold_scores(self) -> list[dict[str, Any]]:
        rows = []
        for split, fold in zip(self.plan.splits, self.folds, strict=True):
            training, test = map(self.cases.firsts, split)
            scores = _scores(Trials(test, self.groups[test], self.labels[test], fold.predicted))
            values = {name: score.value for name, score in scores.items()}
            rows.append({"train": len(training), "test": len(test)} | values)
        return rows


def _scores(trials: Trials) -> dict[str, Score]:
    return {"accuracy": trials.accuracy(), "balanced_accuracy": trials.balanced_accuracy()}
