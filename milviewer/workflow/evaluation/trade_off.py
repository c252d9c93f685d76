"""Catches against false alarms: the rates as tested, and the ROC curve of other thresholds."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.core.phrases import count_of, percent, quoted, span
from milviewer.learning.anomaly.thresholds import examples_needed
from milviewer.workflow.evaluation.evaluation import Evaluation
from milviewer.workflow.evaluation.metrics import Score, auc
from milviewer.workflow.inputs.study import Study
from milviewer.workflow.pipeline.grouping import named_groups
from milviewer.workflow.pipeline.stages import Evaluated, Prepared

_CURVE_POINTS = 400


@dataclass(frozen=True, eq=False)
class TradeOff:
    """The ROC analysis of one class against others, from out-of-fold scores."""

    name: str
    others: str
    """What a false alarm is raised on, as in "good ones"."""
    scores: Floats
    """(trials,)"""
    sought: Bools
    innocent: Bools
    raised: Bools
    """Where the model, as it was tested, raised the alarm."""

    @cached_property
    def auc(self) -> float | None:
        among = self.sought | self.innocent
        return auc(self.scores[among], self.sought[among])

    @property
    def as_tested(self) -> tuple[float, float]:
        """The shares of false alarms and of catches."""
        return float(self.raised[self.innocent].mean()), float(self.raised[self.sought].mean())

    def threshold(self, catch: float) -> float:
        """The highest threshold that catches this share of these tests."""
        return float(-np.quantile(-self.scores[self.sought], catch, method="inverted_cdf"))

    def point(self, catch: float) -> tuple[float, float]:
        """The shares of false alarms and of catches at `threshold`."""
        above = self.scores >= self.threshold(catch)
        return float(above[self.innocent].mean()), float(above[self.sought].mean())

    @cached_property
    def curve(self) -> tuple[Floats, Floats]:
        """The ROC curve, as false alarms and catches from 0 to 1."""
        sides = [np.sort(self.scores[side]) for side in (self.innocent, self.sought)]
        some = np.concatenate([side[:: len(side) // _CURVE_POINTS + 1] for side in sides])
        thresholds = np.append(np.unique(some), np.inf)[::-1]
        alarms, caught = (1 - np.searchsorted(side, thresholds) / len(side) for side in sides)
        return alarms, caught

    def words(self, catch: float) -> str:
        alarms, caught = self.point(catch)
        return f"Catches {_of_100(caught)}, and rejects {_of_100(alarms)} {self.others}"

    def errors(self, catch: float) -> Ints:
        """The trials that are missed at `threshold`, and then its false alarms, the worst first."""
        above, order = self.scores >= self.threshold(catch), np.argsort(self.scores, kind="stable")
        missed, alarms = (self.sought & ~above)[order], (self.innocent & above)[order]
        return np.concatenate([order[missed], order[alarms][::-1]])


def trade_offs(study: Evaluated) -> list[TradeOff]:
    """All other classes against the normal one, and then each. With none, each against the rest."""
    evaluation, trials = study.evaluation, study.evaluation.trials
    classes, truth = study.labelling.classes, study.labelling.true_labels[trials.images]
    tested = np.unique(truth).tolist()
    if len(tested) < 2:
        return []
    if (normal := evaluation.normal) is None or study.normal not in tested:
        return [
            TradeOff(name, "others", _odds(evaluation, n), own, ~own, trials.predicted == n)
            for n, name in enumerate(evaluation.classes)
            if (own := trials.truth == n).any() and not own.all()
        ]
    name, good = evaluation.classes[normal], trials.truth == normal
    kinds = [(classes[n], truth == n) for n in tested if n != study.normal]
    scores, failed = -_odds(evaluation, normal), trials.predicted != normal
    return [
        TradeOff(kind, f"{name} ones", scores, own, good, failed)
        for kind, own in [(f"not {name}", ~good), *(kinds if len(kinds) > 1 else ())]
    ]


def rates_in_words(evaluation: Evaluation) -> str | None:
    """What the model, as it was tested, catches and rejects. None where nothing could be caught."""
    caught, alarms = evaluation.caught, evaluation.false_alarms
    if evaluation.normal is None or caught is None or alarms is None:
        return None
    name = evaluation.classes[evaluation.normal]
    return (
        f"It catches {_of_100(caught.value)} that are not {name} "
        f"({span(caught.low, caught.high)}), and rejects {_of_100(alarms.value)} {name} ones "
        f"({span(alarms.low, alarms.high)})."
    )


def rates_as_data(study: Evaluated) -> dict[str, Any] | None:
    evaluation = study.evaluation
    if evaluation.normal is None:
        return None
    rates: dict[str, Score | None] = {
        "caught": evaluation.caught,
        "false_alarms": evaluation.false_alarms,
    }
    return {
        "class": evaluation.classes[evaluation.normal],
        **{name: score and score.value for name, score in rates.items()},
        "intervals": {name: score and [score.low, score.high] for name, score in rates.items()},
        "auc": evaluation.class_scores[evaluation.normal].auc,
    }


def catch_warning(study: Study, catch: float | None) -> str | None:
    """Why the training images cannot promise to catch this share."""
    if catch is None or study.normal is None:
        return None
    name, share = quoted(study.labelling.classes[study.normal]), f"{100 * catch:g} %"
    others = study.training[study.labelling.labels[study.training] != study.normal]
    if not len(others):
        return (
            f"Catching {share} cannot be promised, and has no effect: every training {study.unit} "
            f"is {name}. Add some that are not, or set folds to learn from the test data too."
        )
    groups = study.grouping.groups if isinstance(study, Prepared) else named_groups(study.dataset)
    count, needed = len(np.unique(groups[others])), examples_needed(catch)
    if count >= needed:
        return None
    return (
        f"Catching {share} cannot be promised. That takes {count_of(needed, 'separate example')} "
        f"that are not {name}, and training has {count:,}, which can promise "
        f"{percent(count / (count + 1))}. The threshold is an estimate."
    )


def _odds(evaluation: Evaluation, label: int) -> Floats:
    """Log odds, which keep apart the probabilities that round to 1."""
    shares = evaluation.probabilities.astype(float) + 1e-45
    return np.asarray(np.log(shares[:, label] / np.delete(shares, label, axis=1).sum(axis=1)))


def _of_100(share: float) -> str:
    """A share as "n of 100", with a decimal where rounding would give all or none."""
    decimals = 1 if 0 < min(share, 1 - share) < 0.01 else 0
    return f"{100 * share:.{decimals}f} of 100"
