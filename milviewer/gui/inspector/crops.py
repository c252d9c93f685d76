"""The crops of an explanation: the regions that were found, and the prototypes that were not."""

from functools import partial

import numpy as np

from milviewer.core.arrays import Pixels
from milviewer.core.progress import Progress
from milviewer.gui.background.renderers import Picture, crop
from milviewer.gui.inspector.inspection import Inspection
from milviewer.gui.inspector.picture.source_image import SourceImage
from milviewer.workflow.inference.bag_previews import instance_pixels
from milviewer.workflow.inference.examples import prototype_examples
from milviewer.workflow.inference.named_learner import NamedLearner
from milviewer.workflow.pipeline.stages import Trained


def region_picture(
    found: Inspection, original: SourceImage | None, region: int, side: int
) -> Picture | None:
    if (bag := found.bag) is None:
        return None
    instance = bag[0][region]
    key = ("inspected", found.target.name, hash(instance.tobytes()), side)
    if found.regions is None or original is None:
        return Picture(key, partial(instance_pixels, instance, bag, side))
    return Picture(key, partial(original.crop, found.regions, region, side))


def prototype_picture(
    found: Inspection, model: NamedLearner, prototype: int, side: int
) -> Picture | None:
    """A training region like the explaining model's prototype, if any is at hand."""
    study = found.target.explainer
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
