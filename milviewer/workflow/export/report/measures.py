"""The report's areas and cases, each with a picture that shows it."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from milviewer.core.arrays import Floats
from milviewer.core.errors import UnreadableImage
from milviewer.core.progress import Progress
from milviewer.learning.clustering.sampling import balanced_subset
from milviewer.vision.drawing.overlays import draw_map
from milviewer.vision.maps.refining import resized
from milviewer.workflow.evaluation.areas import MeasuredAreas
from milviewer.workflow.export.report.illustrations import address
from milviewer.workflow.inference.previews import shown_pixels
from milviewer.workflow.pipeline.stages import Completed
from milviewer.workflow.pipeline.workers import Workers

_MAP_SIDE, _CASE_SIDE = 280, 240
_MOST_MAPS = 30
_MOST_CASES = 48


@dataclass(frozen=True, eq=False)
class ClassArea:
    name: str
    pictures: int
    areas: Floats
    """The quartiles."""
    spots: Floats
    typical: str
    """The map of a picture of the median area, if there is one."""


@dataclass(frozen=True)
class Case:
    name: str
    truth: str
    called: str
    confidence: float
    size: int
    shown_by: str
    picture: str


def class_areas(
    study: Completed, workers: Workers, progress: Progress
) -> tuple[str, list[ClassArea]]:
    """How they were measured, and each class's. In the normal class nothing is to be found."""
    if not study.kind.has_pictures:
        return "", []
    measured, found = MeasuredAreas.of(study, workers, progress), list[ClassArea]()
    for label, name in enumerate(study.labelling.classes):
        progress.check()
        if label != study.normal and len(rows := measured.rows_of(label)):
            middle = int(measured.images[rows[len(rows) // 2]])
            typical = _mapped(study, middle) if len(found) < _MOST_MAPS else ""
            found.append(ClassArea(name, len(rows), *measured.quartiles(label), typical))
    return measured.note, found


def tested_cases(study: Completed, progress: Progress) -> list[Case]:
    """Evenly from each class, if there are many. Within a class the mistakes come first."""
    if study.dataset.cases is None or not study.kind.has_pictures:
        return []
    evaluation, trials = study.evaluation, study.evaluation.trials
    firsts = np.unique(evaluation.first_trials[evaluation.first_trials >= 0])
    some = firsts[balanced_subset(trials.truth[firsts], _MOST_CASES)]
    some = some[np.lexsort((trials.truth[some] == trials.predicted[some], trials.truth[some]))]

    def case(trial: int) -> Case:
        image = int(evaluation.shown_by[trial])
        try:
            pixels = shown_pixels(study.dataset.files(image), _CASE_SIDE, study.extraction.reading)
            picture = address(study.explain(image).drawn(pixels))
        except UnreadableImage:
            picture = ""
        return Case(
            study.dataset.case_name(image),
            evaluation.classes[trials.truth[trial]],
            evaluation.classes[trials.predicted[trial]],
            float(evaluation.confidence[trial]),
            len(study.cases.whole([image])),
            study.dataset.names[image],
            picture,
        )

    return [case(trial) for trial in progress.track("Showing the cases", some.tolist())]


def _mapped(study: Completed, image: int) -> str:
    try:
        pixels = shown_pixels(study.dataset.files(image), _MAP_SIDE, study.extraction.reading)
        found = study.class_map(image, study.model.answer_for(study.labelling.class_of(image)))[1]
    except UnreadableImage:
        return ""
    shape = len(pixels), pixels.shape[1]
    heat, ignored = (
        resized(one, shape, Image.Resampling.BILINEAR) for one in (found.heat, found.ignored)
    )
    return address(draw_map(pixels, heat, ignored > 0.5))
