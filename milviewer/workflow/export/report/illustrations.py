"""The report's patterns and mistakes, with their pictures inlined."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from PIL import Image

from milviewer.core.arrays import Floats, Ints, Pixels
from milviewer.core.errors import UnreadableImage
from milviewer.core.progress import Progress
from milviewer.workflow.export.pattern_crops import Pattern, class_patterns
from milviewer.workflow.extraction.extraction import Extraction
from milviewer.workflow.inference.explanation import Explanation
from milviewer.workflow.inference.previews import OUTLINE_SIDE, shown_pixels
from milviewer.workflow.pipeline.stages import Completed
from milviewer.workflow.pipeline.workers import Workers

_CROP_SIDE, _PHOTO_SIDE = 128, OUTLINE_SIDE
_MISTAKES = 12
_INSTANCES = 60
_ROOM = ((6, 4, 6), (30, 4, 3), (50, 2, 3), (np.inf, 2, 1))
"""Up to so many classes, each shows so many patterns, of so many crops."""


@dataclass(frozen=True)
class Mistake:
    name: str
    truth: str
    called: str
    confidence: float
    sentence: str
    pictures: list[str]
    """The photo and its evidence; none for a bag, or for a file that has gone."""
    bars: list[float]
    """For a bag: its instances' evidence, from −1 to 1."""


def report_patterns(
    study: Completed, classes: Sequence[int], workers: Workers, progress: Progress
) -> dict[str, list[Pattern]]:
    count, examples = next(room[1:] for room in _ROOM if len(classes) <= room[0])
    crop = partial(study.extraction.crop, side=_CROP_SIDE)
    return class_patterns(study, classes, count, examples, crop, workers, progress)


def worst_mistakes(study: Completed, progress: Progress) -> list[Mistake]:
    """Each as its own fold's model saw it: why the wrong class, and not the true one."""
    evaluation = study.evaluation
    worst = evaluation.mistakes()[:_MISTAKES].tolist()
    return [_mistake(study, trial, progress) for trial in progress.track("Explaining", worst)]


def _mistake(study: Completed, trial: int, progress: Progress) -> Mistake:
    evaluation = study.evaluation
    trials, image = evaluation.trials, int(evaluation.shown_by[trial])
    truth, called = (evaluation.classes[side[trial]] for side in (trials.truth, trials.predicted))
    fold = int(evaluation.trial_folds[trial])
    model, extraction = study.fold_model(fold, progress.quiet()), study.folds[fold].extraction
    try:
        regions = extraction.region_map(image)
    except UnreadableImage:
        regions = None
    case = study.folds[fold].case_part(model, image)
    why = model.explain_bag(extraction.bags.take([image]), regions, case=case)
    against = truth if truth in model.classes else None
    evidence = why.evidence_for(called, against)
    return Mistake(
        study.dataset.names[image],
        truth,
        called,
        float(evaluation.confidence[trial]),
        why.story(called, against).sentence,
        _photos(extraction, image, why, called, against),
        _bars(evidence) if regions is None else [],
    )


def _photos(
    extraction: Extraction, image: int, why: Explanation, called: str, against: str | None
) -> list[str]:
    if why.regions is None:
        return []
    try:
        pixels = shown_pixels(extraction.dataset.files(image), _PHOTO_SIDE, extraction.reading)
    except UnreadableImage:
        return []
    return [address(pixels), address(why.drawn(pixels, called, against))]


def _bars(evidence: Floats) -> list[float]:
    """Of a large bag, the instances that count most, in their own order."""
    strongest: Ints = np.sort(np.argsort(-np.abs(evidence))[:_INSTANCES])
    return list((evidence[strongest] / (np.abs(evidence).max() or 1)).tolist())


def address(pixels: Pixels, kind: str = "jpeg") -> str:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, quality=82, optimize=True)
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"
