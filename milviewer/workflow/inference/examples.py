"""The training regions that stand for a model's prototypes."""

from dataclasses import replace

import numpy as np

from milviewer.core.arrays import Ints
from milviewer.core.progress import Progress
from milviewer.workflow.inference.model import Model
from milviewer.workflow.inference.named_learner import NamedLearner
from milviewer.workflow.pipeline.stages import Prepared, Trained
from milviewer.workflow.pipeline.workers import ALL_CORES, Workers, awaited

_CROP_SIDE = 72
_CANDIDATES = 400
"""Images of a class that are searched: more would only find a slightly nearer region."""


def prototype_examples(
    study: Prepared, model: NamedLearner, count: int, progress: Progress, only: int | None = None
) -> Ints:
    """(prototypes, count): rows of the nearest regions, one an image of the prototype's class.

    A class with fewer images than ``count`` repeats them. With ``only``, that one prototype's
    row is filled in.
    """
    prototypes = model.learner.prototypes
    rows = np.zeros((len(prototypes.classes), count), np.int64)
    for index, name in enumerate(model.classes):
        progress.check()
        own = np.flatnonzero(prototypes.classes == index)
        own = own if only is None else own[own == only]
        if not len(own):
            continue
        is_class = study.labelling.labels[study.training] == study.labelling.classes.index(name)
        images = study.training[is_class]
        images = images[:: -(-len(images) // _CANDIDATES)]
        matches = model.learner.match(study.extraction.bags.take(images), own)
        nearest = np.argsort(matches.distances, axis=0, kind="stable")[
            np.arange(count) % len(images)
        ]
        rows[own] = np.take_along_axis(matches.rows, nearest, axis=0).T
    return rows


def with_example_crops(study: Trained, progress: Progress, workers: Workers = ALL_CORES) -> Model:
    """The study's model, with a crop of a training picture for each prototype."""
    rows, which = np.unique(study.examples[:, 0], return_inverse=True)
    if not study.kind.has_pictures or not len(rows):
        return study.model
    with workers.threads() as pool:
        coming = [pool.submit(study.extraction.crop, row, _CROP_SIDE) for row in rows]
        crops = [awaited(one, progress) for one in progress.track("Cropping examples", coming)]
    return replace(study.model, crops=np.stack(crops)[which.ravel()])
