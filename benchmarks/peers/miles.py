"""MILES from the package ``mil``, on standardised features, with an L1 linear SVM."""

import time
from typing import Any

import numpy as np
from mil.bag_representation import MILESMapping
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from benchmarks.peers.exchange import answer


def miles(
    bags: list[list[list[float]]], labels: list[int], splits: list[tuple[list[int], list[int]]]
) -> dict[str, Any]:
    """Each split's predictions, and the seconds that its fit and prediction took."""
    instances, truth = [np.array(bag) for bag in bags], np.array(labels)
    arrays, seconds = {}, []
    for number, (training, test) in enumerate(splits):
        started = time.perf_counter()
        scaler = StandardScaler().fit(np.concatenate([instances[bag] for bag in training]))
        seen, unseen = (
            [(instances[bag] - scaler.mean_) / scaler.scale_ for bag in side]
            for side in (training, test)
        )
        mapping = MILESMapping(sigma2=5).fit(seen)
        svm = LinearSVC(penalty="l1", dual=False, random_state=0)
        svm.fit(mapping.transform(seen), truth[training])
        arrays[f"predicted{number}"] = svm.predict(mapping.transform(unseen))
        seconds.append(time.perf_counter() - started)
    return arrays | {"split_seconds": np.array(seconds)}


if __name__ == "__main__":
    answer(miles)
