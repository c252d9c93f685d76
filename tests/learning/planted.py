"""Bags whose classes are known, because the things in them were planted."""

import numpy as np

from milviewer.core.bags import Bags
from milviewer.learning.settings import LearningSettings
from milviewer.learning.training import fit_model

THINGS = 6 * np.eye(8)
PAIRS = (((0, 1),), ((1, 2),), ((2, 0),))
"""For each class, the sets of things of which a bag holds one."""
TOGETHER = (((0, 1), (2, 3)), ((0, 2), (1, 3)))
"""Each thing is as common in one class as in the other."""


def planted(recipes=PAIRS, each=20, seed=0, noise=0.5):
    """A list of bags and their labels. A bag's first instances are its class's things."""
    random = np.random.default_rng(seed)
    bags, labels = [], []
    for label, count in enumerate(np.broadcast_to(each, len(recipes))):
        for number in range(count):
            own = recipes[label][number % len(recipes[label])]
            things = THINGS[[*own, *random.integers(4, 7, random.integers(1, 5))]]
            bags.append(things + random.normal(0, noise, things.shape))
            labels.append(label)
    return bags, np.array(labels)


def fitted(bags, labels, **settings):
    return fit_model(Bags.of(bags), labels, LearningSettings(**settings))


def accuracy(model, bags, labels):
    return np.mean(model.predict(Bags.of(bags)).scores.argmax(axis=1) == labels)


def things_of(model, pattern):
    """The planted things nearest to a pattern's prototypes."""
    vectors = model.prototypes.vectors[model.patterns.prototypes_of(pattern)]
    gaps = vectors[:, None] - model.clustering.scaled(THINGS)
    return set(np.square(gaps).sum(axis=2).argmin(axis=1).tolist())
