"""The crops of an explanation: each place, and the training regions that it looks like."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from milviewer.core.progress import Progress
from milviewer.gui.background.renderers import Picture
from milviewer.gui.inspector.inspection import Inspection
from milviewer.workflow.inference.bag_previews import instance_pixels
from milviewer.workflow.inference.examples import Example, similar_examples
from milviewer.workflow.inference.explanation import Explanation
from milviewer.workflow.inference.places import Place
from milviewer.workflow.inference.previews import place_crop

EXAMPLES = 2


@dataclass(frozen=True, eq=False)
class Crop:
    picture: Picture
    hint: str
    source: Example | None = None
    """None for the inspected picture itself, and for a crop that a model file holds."""


def instance_picture(found: Inspection, instance: int, side: int) -> Picture | None:
    if (bag := found.bag) is None:
        return None
    key = ("instance", found.target.name, hash(bag[0][instance].tobytes()), side)
    return Picture(key, partial(instance_pixels, bag[0][instance], bag, side))


def place_picture(found: Inspection, why: Explanation, place: Place, side: int) -> Picture | None:
    files, reading, region = found.target.files, found.target.reading, place.regions[0]
    if why.regions is None or files is None:
        return instance_picture(found, region, side)
    key = ("place", files, hash(why.instances[region].tobytes()), place.heart, side)
    return Picture(key, partial(place_crop, files, reading, why.regions, region, place.heart, side))


def training_crops(
    found: Inspection, why: Explanation, place: Place, side: int, progress: Progress
) -> list[Crop]:
    """Slow. From the pictures that the explaining model learned from, or else its saved crops."""
    progress.check()
    if (study := found.target.explainer) is not None:
        image, new, known = (
            found.target.image,
            found.target.classification,
            study.extraction.digests,
        )
        if new is not None and new.digest in known:
            image = known.index(new.digest)
        examples = similar_examples(study, why, place, EXAMPLES, image)
        return [_training_crop(example, side) for example in examples]
    if (crops := why.model.crops) is None:
        return []
    distinct = {crops[one].tobytes(): crops[one] for one in place.prototypes}
    return [
        Crop(Picture(("saved", hash(key)), partial(np.array, pixels)), "Saved with the model")
        for key, pixels in distinct.items()
    ][:EXAMPLES]


def _training_crop(example: Example, side: int) -> Crop:
    extraction, image = example.extraction, example.image
    key = ("example", extraction.digests[image], hash(example.instance.tobytes()), side)
    hint = f"{extraction.dataset.names[image]}\nClick to see all of it."
    return Crop(Picture(key, partial(example.crop, side)), hint, example)
