"""What a figure shows: its crops, its explained pictures and their words."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath

import numpy as np

from milviewer.core.arrays import Pixels
from milviewer.core.errors import MilviewerError
from milviewer.core.phrases import count_of
from milviewer.core.progress import Progress
from milviewer.data.images.image_files import ImageFiles
from milviewer.data.images.loading import Reading
from milviewer.vision.drawing.outlines import fit_outlines
from milviewer.vision.drawing.overlays import crop_region
from milviewer.workflow.export.pattern_crops import Pattern, class_patterns
from milviewer.workflow.inference.explanation import Explanation
from milviewer.workflow.inference.places import Story
from milviewer.workflow.inference.previews import shown_pixels
from milviewer.workflow.inputs.study import Study
from milviewer.workflow.pipeline.stages import Completed, Trained
from milviewer.workflow.pipeline.workers import Workers, awaited

MOST_CLASSES = 30
MOST_PICTURES = 30
CROPS_OF_A_PATTERN = 3

_CROP_SIDE, _CROP_SOURCE_SIDE = 224, 560
_PHOTO_SIDE = 700
"""A third of the figure's width, at its resolution."""
_CANDIDATES = 4
"""So many of the surest answers are looked at, for each example that is shown."""


@dataclass(frozen=True, eq=False)
class PatternPanel:
    classes: dict[str, list[Pattern]]
    cluster_names: tuple[str, ...]
    note: str


@dataclass(frozen=True, eq=False)
class Explained:
    pixels: Pixels
    """With the evidence drawn."""
    name: str
    truth: str | None
    label: str
    confidence: float
    unfamiliar: bool
    story: Story
    model: str
    """Which model explained it, in a few words."""


@dataclass(frozen=True, eq=False)
class PicturePanel:
    pictures: list[Explained]
    note: str


def refuse_table(study: Study) -> None:
    if not study.kind.has_pictures:
        raise MilviewerError("A bag table has no pictures for a figure: write a report instead.")


def usual_counts(classes: int) -> tuple[int, int]:
    """How many patterns and examples of each class fit on one page."""
    return (3 if classes <= 4 else 2 if classes <= 6 else 1), (2 if classes <= 2 else 1)


def top_patterns(study: Trained, count: int, workers: Workers, progress: Progress) -> PatternPanel:
    model, crop = study.model, partial(_crop, study)
    learned = 1 if model.knows_only_normal else len(model.classes)
    shown = range(min(learned, MOST_CLASSES))
    patterns = class_patterns(study, shown, count, CROPS_OF_A_PATTERN, crop, workers, progress)
    size = count_of(len(study.cases.firsts(study.training)), study.unit)
    note = (
        f"Patterns of the final model, which learned from {size}, the most telling first. Crops "
        "outline training regions that lie close to each prototype; + joins regions that occur "
        f"together. Below each: the share of {study.unit}s that hold it."
    )
    if learned > MOST_CLASSES:
        note += f" These are the first {MOST_CLASSES} of {learned:,} classes."
    return PatternPanel(patterns, model.cluster_names, note)


def good_examples(
    study: Completed, each: int, workers: Workers, progress: Progress
) -> PicturePanel:
    """Of each class's surest right answers in the test, those with the strongest places."""
    evaluation, trials = study.evaluation, study.evaluation.trials
    firsts = np.unique(evaluation.first_trials[evaluation.first_trials >= 0])
    right = trials.truth == trials.predicted
    firsts = firsts[np.lexsort((-evaluation.confidence[firsts], ~right[firsts]))]

    def merit(trial: int) -> tuple[bool, bool, float]:
        progress.check()
        why = study.explain(int(evaluation.shown_by[trial]))
        strongest = max((one.evidence for one in why.story().places), default=0)
        return bool(right[trial]), not why.unfamiliar, strongest

    chosen = []
    for label in np.unique(trials.truth)[:MOST_CLASSES]:
        own = firsts[trials.truth[firsts] == label]
        own = own[np.sort(np.unique(trials.groups[own], return_index=True)[1])]  # No near-copies.
        chosen.append(sorted(own[: _CANDIDATES * each].tolist(), key=merit, reverse=True)[:each])
    images = [int(evaluation.shown_by[trial]) for own in chosen for trial in own]
    panel = chosen_images(study, images, workers, progress)
    said = "Each is among the clearest examples of its class, and so better than typical."
    return PicturePanel(panel.pictures, f"{said} {panel.note}")


def chosen_images(
    study: Completed, images: Sequence[int], workers: Workers, progress: Progress
) -> PicturePanel:
    """Each by a model that never saw it, if there is one."""
    evaluation, unit, notes = study.evaluation, study.unit, {}

    def explained(image: int) -> Explained:
        if (trial := evaluation.first_trials[image]) >= 0:
            model = f"the model of fold {evaluation.trial_folds[trial] + 1}"
            notes["fold"] = (
                f"A fold's model never saw the {unit} that it explains ({evaluation.plan.method})."
            )
        else:
            model = (
                f"the final model, {'trained' if image in study.training else 'not trained'} on it"
            )
        dataset, truth = study.dataset, study.labelling.ground_truth.class_of(image)
        name = PurePath(dataset.names[image]).name
        if dataset.cases is not None:
            name = f"{PurePath(dataset.case_name(image)).name}: {name}"
            notes["case"] = "Each answer is that of the picture's whole case."
        files, reading = dataset.files(image), study.extraction.reading
        return _explained(study.explain(image), files, reading, name, truth, model)

    pictures = _all([partial(explained, image) for image in images], workers, progress)
    return PicturePanel(pictures, " ".join(notes[key] for key in sorted(notes)))


def new_pictures(
    pictures: Sequence[tuple[str, ImageFiles, Callable[[], Explanation]]],
    reading: Reading,
    workers: Workers,
    progress: Progress,
) -> PicturePanel:
    """Classified pictures, each by its name, its files and what explains it."""

    def explained(name: str, files: ImageFiles, explain: Callable[[], Explanation]) -> Explained:
        why = explain()
        return _explained(why, files, reading, PurePath(name).name, None, why.model.title)

    return PicturePanel(_all([partial(explained, *one) for one in pictures], workers, progress), "")


def _all(
    work: Sequence[Callable[[], Explained]], workers: Workers, progress: Progress
) -> list[Explained]:
    with workers.threads() as pool:
        coming = [pool.submit(one) for one in work]
        return [awaited(one, progress) for one in progress.track("Explaining", coming)]


def _explained(
    why: Explanation, files: ImageFiles, reading: Reading, name: str, truth: str | None, model: str
) -> Explained:
    pixels = why.drawn(shown_pixels(files, _PHOTO_SIDE, reading))
    return Explained(
        pixels, name, truth, why.label, why.confidence, why.unfamiliar, why.story(), model
    )


def _crop(study: Trained, row: int) -> Pixels:
    """From a larger picture than the window's crops, for print."""
    extraction = study.extraction
    image, region = extraction.locate(row)
    if (regions := extraction.region_map(image)) is None:
        return extraction.crop(row, _CROP_SIDE)
    side = _CROP_SOURCE_SIDE * study.settings.regions.detail
    pixels = shown_pixels(study.dataset.files(image), side, extraction.reading)
    return crop_region(pixels, fit_outlines(regions, pixels, region), region, _CROP_SIDE)
