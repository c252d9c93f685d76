"""Measuring a study's maps: the area that they cover, and their score against masks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.core.errors import MilviewerError, UnreadableImage
from milviewer.core.progress import Progress
from milviewer.learning.clustering.sampling import balanced_subset
from milviewer.vision.maps.class_map import THRESHOLD, Spot
from milviewer.vision.maps.refining import resized
from milviewer.workflow.pipeline.stages import Evaluated, Trained
from milviewer.workflow.pipeline.workers import Workers

_SHAPE = (112, 112)


@dataclass(frozen=True)
class MapScore:
    average_precision: float
    overlap: float
    """The intersection over the union."""
    chance: float
    """The average precision of a random map: the share of the picture that the mask covers."""


def find_spots(
    study: Trained, pictures: Sequence[tuple[int, str | None]], workers: Workers, progress: Progress
) -> Iterator[tuple[Spot, ...] | None]:
    """For each image, where the final model finds the class given with it.

    None if the model has no such class, or if the file has gone since.
    """
    model = study.model

    def spots(image: int, label: str | None) -> tuple[Spot, ...] | None:
        if (label := model.answer_for(label)) is None or label not in model.classes:
            return None
        try:
            return study.explain_by(model, image).maps.spots(model.classes.index(label))
        except UnreadableImage:
            return None

    progress.start("Measuring areas", len(pictures))
    return workers.map(lambda picture: spots(*picture), pictures, progress)


def masked_images(study: Evaluated) -> Ints:
    """The tested images that came with a mask."""
    dataset = study.dataset
    images = np.array([dataset.positions.get(name, -1) for name in dataset.masks], np.int64)
    images = np.sort(images[images >= 0])
    return images[study.evaluation.first_trials[images] >= 0]


def even_sample(images: Ints, labels: Ints, most: int) -> Ints:
    """About ``most`` of the images. Only the largest classes lose any."""
    return images[balanced_subset(labels[images], most)]


def score_maps(
    study: Evaluated, images: Ints, workers: Workers, progress: Progress
) -> dict[int, MapScore]:
    """Each image's map of its true class, by a fold that never saw it, against its masks.

    An image is left out if its masks are blank, or if the fold has no map of its class.
    """

    def score(image: int) -> MapScore | None:
        why, label = study.explain_held_out(image), study.labelling.ground_truth.class_of(image)
        if (label := why.model.answer_for(label)) not in why.classes or label == why.model.normal:
            return None
        return score_map(why.heat(label), read_masks(study.dataset.mask_paths(image)))

    folds = study.evaluation.trial_folds[study.evaluation.first_trials[images]]
    # Fold by fold, since only some folds' models are kept.
    ordered = images[np.argsort(folds, kind="stable")].tolist()
    progress.start("Scoring the maps", len(ordered))
    scores = workers.map(score, ordered, progress)
    return {image: one for image, one in zip(ordered, scores, strict=True) if one is not None}


def score_map(heat: Floats, truth: Bools) -> MapScore | None:
    """A map against its mask, at 112×112. None if nothing is left of the mask at that size."""
    from sklearn.metrics import average_precision_score

    wanted = resized(truth, _SHAPE, Image.Resampling.BOX).ravel() >= 0.5
    if not wanted.any():
        return None
    values = resized(heat, _SHAPE, Image.Resampling.BILINEAR).ravel()
    found = values > THRESHOLD
    overlap = (found & wanted).sum() / (found | wanted).sum()
    return MapScore(float(average_precision_score(wanted, values)), overlap, float(wanted.mean()))


def read_masks(paths: Sequence[Path]) -> Bools:
    """Where any of a picture's masks is not black, at the size of the first."""
    first, *others = map(_read_mask, paths)
    for other in others:
        first = first | (resized(other, (len(first), len(first[0])), Image.Resampling.NEAREST) > 0)
    return first


def _read_mask(path: Path) -> Bools:
    try:
        with Image.open(path) as file:
            mask = ImageOps.exif_transpose(file)
            values = np.asarray(mask.convert("RGB"))
            # A palette's indices tell the background only where no pixel is shown black.
            if len(mask.getbands()) == 1 and (mask.mode != "P" or values.any(axis=2).all()):
                values = np.asarray(mask)
            is_lossy = file.format == "JPEG"
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise MilviewerError(f"Cannot read the mask {path}: {error}. Mend or remove it.") from error
    values = np.atleast_3d(values).max(axis=2)
    # Compression leaves faint ripples around every shape.
    inside: Bools = values > (values.max() / 2 if is_lossy else 0)
    return inside
