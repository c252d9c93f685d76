"""The small pictures that go with a story: what was found here, and what was expected."""

from functools import partial

import numpy as np

from milviewer.core.arrays import Pixels
from milviewer.core.progress import Progress
from milviewer.gui.background.renderers import Picture, crop
from milviewer.gui.inspector.findings import Findings
from milviewer.gui.inspector.original import Original
from milviewer.workflow.inference.bag_previews import instance_pixels
from milviewer.workflow.inference.examples import prototype_examples
from milviewer.workflow.inference.named_learner import NamedLearner
from milviewer.workflow.pipeline.stages import Trained


def region_picture(
    found: Findings, original: Original | None, region: int, side: int
) -> Picture | None:
    if (bag := found.bag) is None:
        return None
    instance = bag[0][region]
    key = ("inspected", found.subject.name, hash(instance.tobytes()), side)
    if found.regions is None or original is None:
        return Picture(key, partial(instance_pixels, instance, bag, side))
    return Picture(key, partial(original.crop, found.regions, region, side))


def prototype_picture(
    found: Findings, model: NamedLearner, prototype: int, side: int
) -> Picture | None:
    """A training region like the explaining model's prototype, if any is at hand."""
    study = found.subject.explainer
    key = ("expected", hash(model.learner.prototypes.vectors[prototype].tobytes()), side)
    if (crops := model.crops) is not None:
        return Picture(key, lambda: np.asarray(crops[prototype]))
    if study is None:
        return None

    def draw() -> Pixels:
        return crop(study, example_row(study, model, prototype, Progress()), side).draw()

    return Picture(key, draw)


def example_row(study: Trained, model: NamedLearner, prototype: int, progress: Progress) -> int:
    return int(prototype_examples(study, model, 1, progress, prototype)[prototype, 0])
