"""Recipes for the pictures that the window shows. They use no Qt, and run in any thread."""

import weakref
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from PIL import Image

from milviewer.core.arrays import Ints, Pixels
from milviewer.core.bags import Bags
from milviewer.data.images.image_files import ImageFiles
from milviewer.data.images.loading import Reading
from milviewer.gui.state.selection import Overlay, Selection
from milviewer.vision.drawing.evidence import draw_evidence
from milviewer.vision.drawing.outlines import fit_outlines
from milviewer.vision.drawing.overlays import (
    draw_map,
    draw_outlines,
    highlight_regions,
    tint_regions,
)
from milviewer.vision.drawing.palette import cluster_colour
from milviewer.vision.maps.class_map import ClassMap
from milviewer.workflow.inference.bag_previews import bag_pixels
from milviewer.workflow.inference.named_learner import NamedLearner
from milviewer.workflow.inference.places import Story
from milviewer.workflow.inference.previews import evidence_pixels, shown_pixels
from milviewer.workflow.inputs.study import Study
from milviewer.workflow.pipeline.stages import Clustered, Completed, Prepared, Trained, reading_of

Colour = tuple[int, int, int]
Paint = Callable[[Pixels, Ints, float], Pixels]
"""Draws an overlay on pixels, given the map of regions at their size and an opacity."""

# Yellow, orange and green come last, since they would hide in lesions and leaves.
_MATCH_COLOURS: tuple[Colour, ...] = (
    (0, 209, 255),
    (255, 92, 205),
    (255, 255, 255),
    (255, 214, 10),
    (255, 140, 50),
    (150, 255, 110),
)


@dataclass(frozen=True, eq=False)
class Picture:
    key: Hashable
    """Equal for equal pictures. It must keep no study alive."""
    draw: Callable[[], Pixels]


@dataclass(frozen=True, eq=False)
class MapPaint:
    """A `Paint` that needs no regions, and so must be told which part of the picture it gets."""

    found: ClassMap
    box: tuple[float, float, float, float] = (0, 0, 1, 1)
    """Left, top, right and bottom, as shares."""

    def __call__(self, pixels: Pixels, regions: Ints, opacity: float) -> Pixels:
        left, top, right, bottom = np.multiply(self.box, self.found.heat.shape[::-1] * 2).tolist()
        heat, ignored = (
            np.asarray(
                Image.fromarray(plane.astype(np.float32)).resize(
                    (pixels.shape[1], len(pixels)),
                    Image.Resampling.BILINEAR,
                    (left, top, right, bottom),
                )
            )
            for plane in (self.found.heat, self.found.ignored)
        )
        return draw_map(pixels, heat, ignored > 0.5)


def photo(files: ImageFiles, side: int, reading: Reading) -> Picture:
    return Picture((files, side, reading), lambda: shown_pixels(files, side, reading))


def thumbnail(
    study: Study,
    image: int,
    side: int,
    overlay: Overlay = Overlay.NONE,
    *,
    prototypes: Sequence[int] = (),
    cluster: int | None = None,
    fold: int | None = None,
) -> Picture:
    """An image with as much of the overlay as the study can give yet; a bag as rows of colour."""
    made_by = (overlay, tuple(prototypes), cluster, fold, _versions(study, overlay))
    if (table := study.dataset.table) is not None:
        key = (study.dataset.source, image, side)
        if overlay is not Overlay.MATCHES or not isinstance(study, Trained) or not len(prototypes):
            return Picture(key, lambda: bag_pixels(table[image], table, side))
        return Picture((key, made_by), partial(_matched_instances, study, image, side, prototypes))
    files, reading = study.dataset.files(image), reading_of(study)
    plain = photo(files, side, reading)
    if overlay is Overlay.NONE or not isinstance(study, Prepared) or study.is_pending(image):
        return plain

    def draw() -> Pixels:
        if (regions := study.extraction.region_map(image)) is None:
            return plain.draw()
        if overlay is Overlay.EVIDENCE and isinstance(study, Trained):
            places = study.explain(image, fold).story().shown
            return evidence_pixels(files, side, reading, regions, places)
        pixels, paint = plain.draw(), _overlay_paint(study, image, overlay, prototypes, cluster)
        return paint(pixels, fit_outlines(regions, pixels), 1.0)

    return Picture((plain.key, made_by), draw)


def _versions(study: Study, overlay: Overlay) -> Hashable:
    """Weak references to the results that an overlay is drawn from."""
    results: list[object] = [study.extraction] if isinstance(study, Prepared) else []
    if overlay is not Overlay.REGIONS:
        results += [study.clusters.clustering] if isinstance(study, Clustered) else []
        results += [study.model.learner] if isinstance(study, Trained) else []
        results += [study.evaluation] if isinstance(study, Completed) else []
    return tuple(map(weakref.ref, results))


def _matched_instances(study: Trained, bag: int, side: int, prototypes: Sequence[int]) -> Pixels:
    bags = study.extraction.bags
    rows = (np.arange(side) * bags.sizes[bag] // side)[:, None].repeat(side, axis=1)
    paint = _overlay_paint(study, bag, Overlay.MATCHES, prototypes)
    return paint(bag_pixels(bags[bag], bags, side), rows, 1.0)


def crop(study: Prepared, row: int, side: int) -> Picture:
    """A square picture of one region; for a table's instance, a bar for each feature."""
    extraction = study.extraction
    return Picture((weakref.ref(extraction), row, side), partial(extraction.crop, row, side))


def _overlay_paint(
    study: Prepared,
    image: int,
    overlay: Overlay,
    prototypes: Sequence[int] = (),
    cluster: int | None = None,
) -> Paint:
    """How to draw an overlay on one of the study's images. Slow: not for the window's thread."""
    bag = study.extraction.bags.take([image])
    if overlay is Overlay.CLUSTERS and isinstance(study, Clustered):
        return clusters_paint(study.clusters.labels[bag.rows], () if cluster is None else [cluster])
    if overlay is Overlay.MATCHES and isinstance(study, Trained) and len(prototypes):
        return regions_paint(matched_regions(study.model, bag, prototypes))
    if overlay is Overlay.MAP and isinstance(study, Trained):
        return MapPaint(study.class_map(image)[1])
    return draw_outlines


def selected_prototypes(model: NamedLearner | None, selection: Selection) -> tuple[int, ...]:
    """Those whose matches are shown: the selected one alone, or all of the selected pattern."""
    if selection.prototype is not None:
        return (selection.prototype,)
    if model is None or selection.pattern is None:
        return ()
    return tuple(model.learner.patterns.prototypes_of(selection.pattern).tolist())


def match_colour(place: int) -> Colour:
    """For the first, second… prototype of a pattern, wherever its matches are shown."""
    return _MATCH_COLOURS[place % len(_MATCH_COLOURS)]


def matched_regions(model: NamedLearner, bag: Bags, prototypes: Sequence[int]) -> dict[int, Colour]:
    """The region where each prototype is found, in its colour. Too far a match is none."""
    matches = model.learner.match(bag, np.array(prototypes))
    regions = (matches.rows[0] - bag.starts[0]).tolist()
    return {regions[n]: match_colour(int(n)) for n in np.flatnonzero(matches.found[0])[::-1]}


def regions_paint(colours: dict[int, Colour]) -> Paint:
    return lambda pixels, regions, opacity: highlight_regions(pixels, regions, colours, opacity)


def evidence_paint(story: Story) -> Paint:
    return lambda pixels, regions, opacity: draw_evidence(pixels, regions, story.shown, opacity)


def clusters_paint(labels: Ints, only: Sequence[int] = ()) -> Paint:
    if only:
        regions = np.flatnonzero(np.isin(labels, only)).tolist()
        return regions_paint(dict.fromkeys(regions, match_colour(0)))
    colours = np.array([(*cluster_colour(label), 140) for label in labels.tolist()], np.uint8)
    return lambda pixels, regions, opacity: tint_regions(pixels, regions, colours, opacity)
