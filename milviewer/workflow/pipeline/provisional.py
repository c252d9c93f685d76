"""The first pictures of a large new folder, from which the window learns while the rest wait.

They are described exactly as the whole set will be, so that it finds them in the cache.
"""

import time
from contextlib import closing, suppress

import numpy as np

from milviewer.core.arrays import Ints
from milviewer.core.errors import UnreadableImage
from milviewer.core.progress import Progress
from milviewer.data.cache import Cache
from milviewer.data.images.fitting import fit_reading
from milviewer.data.images.survey import are_plain_photos, survey
from milviewer.vision.regions.extractor import make_extractor
from milviewer.workflow.extraction.describing import Describer, ImageDescriptor
from milviewer.workflow.extraction.extracting import partly_extracted, surveyed
from milviewer.workflow.extraction.extraction import ImageExtraction
from milviewer.workflow.inputs.labelling import UNLABELLED
from milviewer.workflow.inputs.normal import FEWEST_ALONE
from milviewer.workflow.inputs.study import Study
from milviewer.workflow.pipeline.workers import Workers

LONG_WAIT_SECONDS = 12.0
DESCRIBING_SECONDS = 8.0
_MOST_PICTURES = 400
_FEWEST_OF_A_CLASS = 2
_PROBED = 48
_CLASSIC_SECONDS = 0.012
_DECODING_SECONDS_PER_BYTE = 15e-9


def first_pictures(
    study: Study, earlier: ImageExtraction | None, workers: Workers, progress: Progress
) -> ImageExtraction | None:
    """As many as can be described in a few seconds, or as ``earlier`` had before an edit.

    None if the whole set will not be long.
    """
    if not study.kind.has_pictures or (seconds := _seconds(study, workers)) < LONG_WAIT_SECONDS:
        return None
    describer = earlier.describer if earlier else _describer(study, workers, progress)
    new = _uncached_share(study, describer, progress)
    if new * seconds < LONG_WAIT_SECONDS or (new < 0.5 and earlier is None):
        return None
    order, fewest = _balanced_order(study)
    if not 0 < fewest <= len(study.dataset) // 2:
        return None
    most = len(earlier.described) if earlier else min(_MOST_PICTURES, len(study.dataset) // 2)
    order = order[np.isin(study.cases.leaders[order], order[: max(most, fewest)])]
    if earlier and np.array_equal(np.sort(order), earlier.described):
        return earlier
    described = _describe_for_a_while(study, order, fewest, describer, workers, progress)
    return partly_extracted(study.dataset, described, describer) if described else None


def _probed(study: Study) -> Ints:
    count = len(study.dataset)
    return np.random.default_rng(1).choice(count, min(count, _PROBED), replace=False)


def _seconds(study: Study, workers: Workers) -> float:
    """Roughly how long it takes to describe every picture."""
    settings, probed, size = study.settings.regions, _probed(study), 0
    for image in probed:
        with suppress(OSError):
            size += sum(path.stat().st_size for path in study.dataset.files(image).paths)
    tile = settings.network.seconds if settings.uses_backbone else _CLASSIC_SECONDS
    each = tile * settings.detail**2 + _DECODING_SECONDS_PER_BYTE * size / max(1, len(probed))
    return each * len(study.dataset) / workers.cores


def _describer(study: Study, workers: Workers, progress: Progress) -> Describer:
    """Plain photos have no scale of brightness, which would need a survey of them all."""
    if are_plain_photos(study.dataset.pictures, progress):
        reading = fit_reading([None], study.settings.reading)
    else:
        _, _, reading = surveyed(study.dataset, study.settings, workers, progress)
    return Describer(study.settings.regions, reading, study.settings.evaluation.group_copies)


def _digests(study: Study, images: Ints, progress: Progress) -> tuple[str | None, ...]:
    pictures = study.dataset.take(images).pictures
    return survey(pictures, study.settings.reading, Cache(), progress.quiet()).digests


def _uncached_share(study: Study, describer: Describer, progress: Progress) -> float:
    return 1 - float(np.mean(describer.are_cached(_digests(study, _probed(study), progress))))


def _balanced_order(study: Study) -> tuple[Ints, int]:
    """Whole cases, one of each class in turn and then the unlabelled; and how many a model needs.

    The order within a class is random, since names often follow the day or the batch.
    """
    labelling, cases, count = study.labelling, study.cases, len(study.dataset)
    tested = np.array([split == "test" for split in study.dataset.splits or [None] * count])
    images = np.flatnonzero(~labelling.excluded & ~tested)
    shuffled = np.random.default_rng(0).permutation(count)
    firsts = shuffled[np.isin(shuffled, cases.firsts(images))]
    firsts = firsts[np.argsort(labelling.labels[firsts], kind="stable")]
    labels = labelling.labels[firsts]
    turns = np.zeros(count, np.int64)
    turns[firsts] = np.arange(len(firsts)) - np.searchsorted(labels, labels)
    turns[firsts[labels == UNLABELLED]] += count
    leaders = cases.leaders[images]
    needed = (turns[leaders] < _FEWEST_OF_A_CLASS).sum()
    order = images[np.lexsort((leaders, turns[leaders]))]
    # A case's first image leads it, so this is where each case begins.
    starts = np.append(np.flatnonzero(cases.leaders[order] == order), len(order))
    return order, int(max(needed, starts[: FEWEST_ALONE + 1][-1]))


def _describe_for_a_while(
    study: Study,
    order: Ints,
    fewest: int,
    describer: Describer,
    workers: Workers,
    progress: Progress,
) -> dict[int, ImageDescriptor]:
    """The cases that were described whole when the time was up."""
    make_extractor(describer.settings).prepare(progress)
    progress.start("Finding regions for a first model")
    deadline = time.monotonic() + DESCRIBING_SECONDS
    pictures, described = study.dataset.take(order).pictures, {}
    digests = _digests(study, order, progress)
    with closing(describer.describe_all(pictures, digests, workers, progress.quiet())) as answers:
        for done, (image, answer) in enumerate(zip(order.tolist(), answers, strict=True), 1):
            if not isinstance(answer, UnreadableImage):
                described[image] = answer
            if done >= fewest and time.monotonic() > deadline:
                break
    broken = study.cases.whole(np.setdiff1d(order, list(described)))
    return {image: described[image] for image in np.setdiff1d(list(described), broken).tolist()}
