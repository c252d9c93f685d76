"""Classifying for a window: every input is listed at once, and the answers follow in batches.

An image's regions stay in the cache, so that many classifications take little memory, and another
model can classify the same images without reading them again.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from milviewer.core.arrays import Ints
from milviewer.core.bags import Bags
from milviewer.core.errors import MilviewerError
from milviewer.core.progress import Progress
from milviewer.data.cache import Cache
from milviewer.data.images.image_files import ImageFiles
from milviewer.data.images.survey import survey
from milviewer.vision.regions.extractor import make_extractor
from milviewer.workflow.export.overlays import OverlayFolder
from milviewer.workflow.inference.classifying import (
    Classification,
    classify_table,
    judge_images,
    list_images,
    with_channels_joined,
)
from milviewer.workflow.inference.explanation import CasePart
from milviewer.workflow.inference.model import Model
from milviewer.workflow.inference.watching import FolderWatch
from milviewer.workflow.pipeline.workers import Workers, awaited

_LISTED_AT_ONCE = 2000
_JUDGED_AT_ONCE = 32


def classification_batches(
    model: Model, inputs: Sequence[Path], workers: Workers, progress: Progress
) -> Iterator[list[Classification]]:
    """An image comes twice under one name: first blank, then with its answer.

    An empty batch says that all are listed.
    """
    listed = [
        classification for path in inputs for classification in _listed(model, path, progress)
    ]
    listed = with_channels_joined(model, listed)
    for first in range(0, len(listed), _LISTED_AT_ONCE):
        yield listed[first : first + _LISTED_AT_ONCE]
    yield []
    yield from _answered(model, list(filter(is_blank, listed)), workers, progress)


def renewed_batches(
    model: Model, old: Sequence[Classification], workers: Workers, progress: Progress
) -> Iterator[list[Classification]]:
    """This model's answers for what another has listed."""
    return _answered(model, list(map(blanked, old)), workers, progress)


def watched_batches(
    watch: FolderWatch, model: Model, workers: Workers, progress: Progress
) -> Iterator[list[Classification]]:
    judge = partial(_judged, model, workers=workers, progress=progress)
    if answers := list(watch.step(model, judge, progress)):
        yield answers


def blanked(one: Classification) -> Classification:
    return Classification(one.name, None if one.pictures else one.files, pictures=one.pictures)


def _answered(
    model: Model, blank: Sequence[Classification], workers: Workers, progress: Progress
) -> Iterator[list[Classification]]:
    if not blank:
        return
    make_extractor(model.describer().settings).prepare(progress)
    progress.start("Classifying", len(blank))
    done, at_once = 0, 1 if any(one.pictures for one in blank) else _JUDGED_AT_ONCE
    while done < len(blank):
        # The first comes alone, since the user is waiting to see it.
        some = blank[done : done + min(at_once, 2 * done or 1)]
        yield _judged(model, some, workers, progress.quiet())
        done += len(some)
        progress.advance(len(some))


def is_blank(classification: Classification) -> bool:
    return classification.label is None and classification.problem is None


def bag_and_regions(model: Model, classification: Classification) -> tuple[Bags, Ints | None]:
    """What this model explains a classified image or bag from."""
    if classification.bag is not None:
        return model.table_bags(classification.bag), None
    files = classification.files or ImageFiles.of(classification.name)
    regions = model.describer().recall(files, classification.digest).regions
    return model.bag_of(regions), regions.map


def case_of(model: Model, one: Classification) -> CasePart | None:
    """The evidence of a classified case. It is weighed again if another model gave the answer."""
    if one.case is None or one.case.evidence.learner is model.learner:
        return one.case
    bags = [bag_and_regions(model, picture)[0] for picture in one.pictures]
    return replace(model.weigh_case(bags, one.case.names), picture=one.case.picture)


def save_overlays(
    kind: type[OverlayFolder],
    model: Model,
    classifications: Sequence[Classification],
    folder: Path,
    workers: Workers,
    progress: Progress,
) -> int:
    """Save the evidence or the mask of each classified picture, and say how many there were."""
    pictures = [one.path for one in classifications if one.path and one.label is not None]
    overlays = kind(folder, model, pictures)

    def save(classification: Classification, target: Path) -> None:
        bag, regions = bag_and_regions(model, classification)
        overlays.save(replace(classification, bag=bag, regions=regions), target)

    with workers.threads() as pool:
        saving = [
            pool.submit(save, v, overlays.reserve(v))
            for v in classifications
            if v.label is not None
        ]
        for future in progress.track(f"Saving {kind.noun}s", saving):
            awaited(future, progress)
    return len(saving)


def _listed(model: Model, path: Path, progress: Progress) -> list[Classification]:
    """An input that cannot be used gets a classification that says why, and stops no other."""
    progress.check()
    try:
        if not model.kind.has_pictures:
            return list(classify_table(model, path, progress, named=True))
        found = list_images(model, path, progress)
    except MilviewerError as error:
        return [Classification(str(path), ImageFiles.of(path), problem=str(error))]
    return found or [
        Classification(str(path), ImageFiles.of(path), problem="there is no picture in this folder")
    ]


def _judged(
    model: Model, blank: Sequence[Classification], workers: Workers, progress: Progress
) -> list[Classification]:
    pictures = [part.files for one in blank for part in one.pictures or (one,) if part.files]
    digests = iter(survey(pictures, model.settings.reading, Cache(), progress).digests)

    def known(one: Classification) -> Classification:
        if one.pictures:
            return replace(one, pictures=tuple(map(known, one.pictures)))
        return replace(one, digest=next(digests))

    judged = judge_images(model, list(map(known, blank)), progress, workers)
    return [replace(classification, bag=None, regions=None) for classification in judged]
