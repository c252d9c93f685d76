"""Orange's Image Embedding with SqueezeNet, its only offline embedder, and logistic regression."""

import tempfile
from typing import Any

import numpy as np
from Orange.classification import LogisticRegressionLearner
from Orange.data import DiscreteVariable, Domain, Table
from Orange.misc.utils import embedder_utils
from orangecontrib.imageanalytics.image_embedder import ImageEmbedder

from benchmarks.peers.exchange import answer


def orange(
    paths: list[str], labels: list[int], splits: list[tuple[list[int], list[int]]]
) -> dict[str, Any]:
    """Each split's predictions, starting with an empty cache of embeddings."""
    with tempfile.TemporaryDirectory() as empty:
        embedder_utils.cache_dir = lambda: empty
        features = np.array(ImageEmbedder(model="squeezenet")(paths))
    classes = DiscreteVariable("class", [str(label) for label in range(max(labels) + 1)])
    domain = Domain(Domain.from_numpy(features).attributes, classes)
    table = Table.from_numpy(domain, features, np.array(labels, float))
    learn = LogisticRegressionLearner(max_iter=10_000)
    return {
        f"predicted{number}": learn(table[training])(table[test])
        for number, (training, test) in enumerate(splits)
    }


if __name__ == "__main__":
    answer(orange)
