"""The training regions that stand for a model's prototypes, or look like a place."""

from dataclasses import dataclass, replace

import numpy as np

from milviewer.core.arrays import Floats, Ints, Pixels
from milviewer.core.cores import in_parallel
from milviewer.core.progress import Progress
from milviewer.learning.geometry import squared_norms
from milviewer.vision.drawing.outlines import heart_of
from milviewer.workflow.extraction.extraction import Extraction
from milviewer.workflow.inference.explanation import Explanation
from milviewer.workflow.inference.model import Model
from milviewer.workflow.inference.named_learner import NamedLearner
from milviewer.workflow.inference.places import Place
from milviewer.workflow.inference.previews import place_crop
from milviewer.workflow.pipeline.stages import Completed, Prepared, Trained
from milviewer.workflow.pipeline.workers import ALL_CORES, Workers, awaited

_CROP_SIDE = 96
_CANDIDATES = 400
"""Images of a class that are searched: more would only find a slightly nearer region."""


@dataclass(frozen=True, eq=False)
class Example:
    """A region of a training picture."""

    extraction: Extraction
    image: int
    region: int

    @property
    def instance(self) -> Floats:
        return np.asarray(self.extraction.bags[self.image][self.region])

    def crop(self, side: int) -> Pixels:
        seen, image = self.extraction, self.image
        if (regions := seen.region_map(image)) is None:
            return seen.crop(int(seen.bags.starts[image]) + self.region, side)
        files, heart = seen.dataset.files(image), heart_of(regions, self.region)
        return place_crop(files, seen.reading, regions, self.region, heart, side)


def similar_examples(
    study: Trained, why: Explanation, place: Place, count: int, image: int | None = None
) -> list[Example]:
    """The regions nearest to a place, among those of its class that ``why``'s model learned from.

    Each is from another group, and none from that of the explained ``image``.
    """
    seen, labelling, images = study.extraction, study.labelling, study.training
    if why.fold is not None and isinstance(study, Completed):
        seen, labelling = study.folds[why.fold].extraction, labelling.ground_truth
        images, _ = study.evaluation.plan.splits[why.fold]
    groups, label = study.grouping.groups, place.like or why.model.normal or why.label
    images = images[labelling.labels[images] == labelling.classes.index(label)]
    images = images if image is None else images[groups[images] != groups[image]]
    learner = why.model.learner
    wanted = learner.clustering.scaled(why.instances[[place.regions[0]]])

    def nearest(one: int) -> tuple[float, int, int]:
        gaps = squared_norms(learner.clustering.scaled(seen.bags[one]) - wanted)
        return float(gaps.min()), one, int(gaps.argmin())

    found: dict[int, Example] = {}
    for _, one, region in sorted(map(nearest, _candidates(images).tolist())):
        found.setdefault(int(groups[one]), Example(seen, one, region))
    return list(found.values())[:count]


def _candidates(images: Ints) -> Ints:
    return images[:: max(1, -(-len(images) // _CANDIDATES))]


def prototype_examples(
    study: Prepared, model: NamedLearner, count: int, progress: Progress
) -> Ints:
    """(prototypes, count): rows of the nearest regions, one an image of the prototype's class.

    A class with fewer images than ``count`` repeats them.
    """
    prototypes = model.learner.prototypes
    rows = np.zeros((len(prototypes.classes), count), np.int64)

    def fill(index: int) -> None:
        progress.check()
        name, own = model.classes[index], np.flatnonzero(prototypes.classes == index)
        if not len(own):
            return
        is_class = study.labelling.labels[study.training] == study.labelling.classes.index(name)
        images = _candidates(study.training[is_class])
        matches = model.learner.match(study.extraction.bags.take(images), own)
        nearest = np.argsort(matches.distances, axis=0, kind="stable")[
            np.arange(count) % len(images)
        ]
        rows[own] = np.take_along_axis(matches.rows, nearest, axis=0).T

    in_parallel(fill, range(len(model.classes)))
    return rows


def varied_examples(study: Trained, listed: Ints, shown: int) -> Ints:
    """The study's examples, with each listed prototype's first ``shown`` unlike earlier ones'.

    Prototypes that end in one place have the same nearest regions, and would look like one.
    """
    examples, used = study.examples.copy(), set[int]()
    for prototype in dict.fromkeys(listed.tolist()):
        examples[prototype] = rows = sorted(examples[prototype].tolist(), key=used.__contains__)
        used.update(rows[:shown])
    return examples


def with_example_crops(study: Trained, progress: Progress, workers: Workers = ALL_CORES) -> Model:
    """The study's model, with a crop of a training picture for each prototype."""
    rows, which = np.unique(study.examples[:, 0], return_inverse=True)
    if not study.kind.has_pictures or not len(rows):
        return study.model
    with workers.threads() as pool:
        coming = [pool.submit(study.extraction.crop, row, _CROP_SIDE) for row in rows]
        crops = [awaited(one, progress) for one in progress.track("Cropping examples", coming)]
    return replace(study.model, crops=np.stack(crops)[which.ravel()])
