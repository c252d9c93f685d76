"""Fitting and predicting on the COREL-2000 bags, beside MILES."""

from collections.abc import Iterator
from statistics import median

import numpy as np
from sklearn.model_selection import StratifiedShuffleSplit

from benchmarks.command import Options
from benchmarks.datasets import bag_set
from benchmarks.peers.running import MILES
from benchmarks.speed.isolation import in_new_process, timed
from benchmarks.tables import Table, at_least, duration, noted, targets, times
from milviewer import PatternClassifier
from milviewer.core.arrays import Floats, Ints
from milviewer.workflow.evaluation.splits import Split

_SPLITS = 3


def fit_and_predict(options: Options) -> Iterator[Table]:
    """fit and predict on COREL-2000, beside MILES"""
    bags, labels = bag_set(options, "corel2000")
    halves = StratifiedShuffleSplit(_SPLITS, test_size=0.5, random_state=0)
    splits = list(halves.split(labels, labels))
    theirs = float(np.median(MILES.run(bags=bags, labels=labels, splits=splits)["split_seconds"]))
    ours = in_new_process(_our_seconds, bags, labels, splits)
    yield targets(
        "Fit and predict, COREL-2000",
        [
            noted("MILES", theirs, duration),
            noted("milviewer", ours, duration),
            at_least("milviewer, against MILES", theirs / ours, 30, times),
        ],
        f"The median of {_SPLITS} stratified 50/50 splits, the same for both.",
    )


def _our_seconds(bags: list[Floats], labels: Ints, splits: list[Split]) -> float:
    def run(training: Ints, test: Ints) -> None:
        classifier = PatternClassifier(random_state=0)
        classifier.fit([bags[bag] for bag in training], labels[training])
        classifier.predict([bags[bag] for bag in test])

    return median(timed(run, *split)[0] for split in splits)
