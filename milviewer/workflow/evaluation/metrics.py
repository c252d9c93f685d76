"""Classification metrics of test predictions, with confidence intervals."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.core.phrases import count_of

CLASS_SCORE_HINTS = {
    "Recall": "The share of the class that was found, with its 95 % interval.",
    "Precision": "Of all that was given this class, the share that has it.",
    "F1": "Recall and precision in one figure: their harmonic mean.",
    "AUC": "How often one of the class outranks one of the others. Guessing gives 0.5.",
}
_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Score:
    """A share, with its 95 % interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class ClassScores:
    """One class's metrics. An undefined one is None, such as precision with no predictions."""

    name: str
    images: int
    recall: float | None
    recall_interval: tuple[float, float] | None
    precision: float | None
    f1: float | None
    auc: float | None
    words: str


@dataclass(frozen=True, eq=False)
class Trials:
    """Test predictions. With repeats, an image is tried more than once."""

    images: Ints
    groups: Ints
    truth: Ints
    predicted: Ints

    def accuracy(self) -> Score:
        return self._mean_over(np.zeros_like(self.truth))

    def balanced_accuracy(self) -> Score:
        return self._mean_over(self.truth)

    def failing(self, normal: int, chosen: Bools) -> Score | None:
        """The share of the chosen trials that were given another class than ``normal``."""
        failed = (self.predicted[chosen] != normal).astype(np.int64)
        own = Trials(self.images[chosen], self.groups[chosen], np.ones_like(failed), failed)
        return own.accuracy() if len(failed) else None

    def confusion(self, classes: int) -> Ints:
        cells = np.bincount(self.truth * classes + self.predicted, minlength=classes**2)
        return cells.reshape(classes, classes)

    def of_class(self, index: int, name: str, probabilities: Floats) -> ClassScores:
        actual, called = self.truth == index, self.predicted == index
        found, alarms = int((actual & called).sum()), int((~actual & called).sum())
        precision = found / int(called.sum()) if called.any() else None
        if not actual.any():
            return ClassScores(name, 0, None, None, precision, None, None, "not tested")
        own = Trials(*(column[actual] for column in vars(self).values()))
        images, recall = int(np.count_nonzero(np.bincount(own.images))), own.accuracy()
        repeats = len(self.images) / np.count_nonzero(np.bincount(self.images))
        words = (
            f"found {round(recall.value * images):,} of {images:,}, "
            f"with {count_of(round(alarms / repeats), 'false alarm')}"
            f"{', on average' if repeats > 1 else ''}"
        )
        f1 = 2 * found / int(actual.sum() + called.sum())
        interval, area = (recall.low, recall.high), auc(probabilities, actual)
        return ClassScores(name, images, recall.value, interval, precision, f1, area, words)

    def _mean_over(self, strata: Ints) -> Score:
        """The mean of the strata's hit rates, with Wilson's interval.

        Trials of one image or one group are not independent, so the interval's sample size is the
        one that gives the variance seen between groups, and never more than the images justify.
        """
        hits = self.truth == self.predicted
        _, stratum, sizes = np.unique(strata, return_inverse=True, return_counts=True)
        rates = np.bincount(stratum, hits) / sizes
        value = float(rates.mean())
        weights = 1 / (sizes[stratum] * len(sizes))
        variance = (np.bincount(self.groups, weights * (hits - rates[stratum])) ** 2).sum()
        if variance > 1e-18:
            most = 1 / (np.bincount(self.images, weights) ** 2).sum()
            size = min(most, value * (1 - value) / variance)
        else:
            size = 1 / (np.bincount(self.groups, weights) ** 2).sum()
        centre = (value + _Z**2 / (2 * size)) / (1 + _Z**2 / size)
        half = (
            _Z * np.sqrt(value * (1 - value) / size + (_Z / (2 * size)) ** 2) / (1 + _Z**2 / size)
        )
        return Score(
            value, float(np.clip(centre - half, 0, value)), float(np.clip(centre + half, value, 1))
        )


def auc(probabilities: Floats, actual: Bools) -> float | None:
    """The area under the ROC curve, by the Mann-Whitney statistic. A tie counts half."""
    others = np.sort(probabilities[~actual])
    if not len(others):
        return None
    below = np.searchsorted(others, probabilities[actual], side="left")
    not_above = np.searchsorted(others, probabilities[actual], side="right")
    return float((below + not_above).mean() / (2 * len(others)))
