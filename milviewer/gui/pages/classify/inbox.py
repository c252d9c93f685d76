"""Classifying for a window: every input is listed at once, and the answers follow in batches.

An image's regions stay in the cache and not in its verdict, so that many verdicts take little
memory, and another model can judge the same images without reading them again.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from milviewer.core.errors import MilviewerError
from milviewer.core.progress import Progress
from milviewer.data.cache import Cache
from milviewer.data.images.survey import survey
from milviewer.vision.regions.extractor import make_extractor
from milviewer.workflow.export.overlays import OverlayFolder
from milviewer.workflow.inference.classifying import (
    Verdict,
    classify_table,
    judge_images,
    list_images,
)
from milviewer.workflow.inference.model import Model
from milviewer.workflow.pipeline.workers import Workers, awaited

_LISTED_AT_ONCE = 2000
_JUDGED_AT_ONCE = 32


def verdict_batches(
    model: Model, inputs: Sequence[Path], workers: Workers, progress: Progress
) -> Iterator[list[Verdict]]:
    """An image comes twice under one name: first blank, then with its answer."""
    listed = [verdict for path in inputs for verdict in _listed(model, path, progress)]
    for first in range(0, len(listed), _LISTED_AT_ONCE):
        yield listed[first : first + _LISTED_AT_ONCE]
    blank = [verdict for verdict in listed if is_blank(verdict)]
    if not blank:
        return
    make_extractor(model.describer().settings).prepare(progress)
    progress.start("Classifying", len(blank))
    done = 0
    while done < len(blank):
        # The first comes alone, since the user is waiting to see it.
        some = blank[done : done + min(_JUDGED_AT_ONCE, 2 * done or 1)]
        yield _judged(model, some, workers, progress.quiet())
        done += len(some)
        progress.advance(len(some))


def is_blank(verdict: Verdict) -> bool:
    return verdict.label is None and verdict.problem is None


def with_regions(model: Model, verdict: Verdict) -> Verdict:
    """The verdict with the bag and the map that this model explains it from."""
    if verdict.path is None:
        assert verdict.bag is not None
        return replace(verdict, bag=model.table_bags(verdict.bag))
    regions = model.describer().recall(verdict.path, verdict.digest or "").regions
    return replace(verdict, bag=model.bag_of(regions), regions=regions.map)


def save_overlays(
    model: Model, verdicts: Sequence[Verdict], folder: Path, workers: Workers, progress: Progress
) -> int:
    """Save the evidence on each classified picture, and say how many there were."""
    overlays = OverlayFolder(folder, model)

    def save(verdict: Verdict, target: Path) -> None:
        overlays.save(with_regions(model, verdict), target)

    with workers.threads() as pool:
        saving = [
            pool.submit(save, v, overlays.reserve(v)) for v in verdicts if v.label is not None
        ]
        for future in progress.track("Saving overlays", saving):
            awaited(future, progress)
    return len(saving)


def _listed(model: Model, path: Path, progress: Progress) -> list[Verdict]:
    """An input that cannot be used gets a verdict that says why, and stops no other."""
    progress.check()
    try:
        if model.extractor is None:
            return list(classify_table(model, path, progress, named=True))
        found = list_images(path, progress)
    except MilviewerError as error:
        return [Verdict(str(path), path, problem=str(error))]
    return found or [Verdict(str(path), path, problem="there is no picture in this folder")]


def _judged(
    model: Model, blank: Sequence[Verdict], workers: Workers, progress: Progress
) -> list[Verdict]:
    paths = [verdict.path for verdict in blank if verdict.path is not None]
    digests = survey(paths, Cache(), progress).digests
    known = [replace(one, digest=digest) for one, digest in zip(blank, digests, strict=True)]
    judged = judge_images(model, known, progress, workers)
    return [replace(verdict, bag=None, regions=None) for verdict in judged]
