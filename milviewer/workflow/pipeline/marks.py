"""The user's marks, placed on the regions and pixels of one extraction."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from PIL import Image

from milviewer.core.arrays import Floats, Ints
from milviewer.core.bags import Bags
from milviewer.data.images.image_files import ImageFiles
from milviewer.data.tables.marks import Mark, MarkKind
from milviewer.learning.clustering.corrections import Pointer
from milviewer.learning.localisation.locator import EVERY_CLASS, MarkedInstances
from milviewer.vision.maps.refining import LOOK_WIDTH, resized
from milviewer.workflow.extraction.describing import Describer
from milviewer.workflow.extraction.extraction import Extraction, ImageExtraction
from milviewer.workflow.inference.maps import read_appearance

_ADJOINING = 0.9
"""The share of a region that must lie on the mark's side of every edge."""


@dataclass(frozen=True, eq=False)
class PlacedMark:
    image: int
    kind: MarkKind
    region: int
    look: Floats
    adjoining: Ints
    """The regions that no edge parts from the mark."""


def place_marks(marks: tuple[Mark, ...], extraction: Extraction) -> tuple[PlacedMark, ...]:
    """Those whose pictures are still there, described, and large enough."""
    if not isinstance(extraction, ImageExtraction):
        return ()
    placed, dataset = [], extraction.dataset
    for mark in marks:
        image = dataset.positions.get(mark.image)
        if image is None or not extraction.bags.sizes[image]:
            continue
        down, across = ((np.array([mark.y, mark.x]) + 0.5) / extraction.shapes[image]).tolist()
        if 0 < down < 1 and 0 < across < 1:
            picture = extraction.describer, dataset.files(image), extraction.digests[image]
            placed.append(PlacedMark(image, mark.kind, *_under(*picture, down, across)))
    return tuple(placed)


@lru_cache(maxsize=4096)
def _under(
    describer: Describer, files: ImageFiles, digest: str, down: float, across: float
) -> tuple[int, Floats, Ints]:
    """What lies at a point. It is kept, so that a new mark reads one picture."""
    regions = describer.recall(files, digest).regions.map
    appearance, _ = read_appearance(files, describer.settings, describer.reading)
    row, column = (
        int(share * side) for share, side in zip((down, across), appearance.shape, strict=True)
    )
    plains, cells = appearance.plains, regions.ravel()
    plain = resized(
        (plains == plains[row, column]) & (plains > 0), regions.shape, Image.Resampling.BOX
    )
    return (
        int(regions[int(down * regions.shape[0]), int(across * regions.shape[1])]),
        appearance.looks[:, row, column].copy(),
        np.flatnonzero(np.bincount(cells, plain.ravel()) > _ADJOINING * np.bincount(cells)),
    )


def pointers(bags: Bags, marks: list[PlacedMark]) -> tuple[Pointer, ...]:
    return tuple(
        Pointer(bags.take([m.image]), m.region, m.kind == "here")
        for m in marks
        if m.kind != "ignore"
    )


def reweighted(bags: Bags, marks: list[PlacedMark]) -> Bags:
    """The bags with no weight where their class does not show. None loses its last region."""
    if not (marks := [mark for mark in marks if mark.kind == "not here"]):
        return bags
    weights = (
        np.ones(len(bags.instances), np.float32) if bags.weights is None else bags.weights.copy()
    )
    for mark in marks:
        rows = bags.take([mark.image]).rows
        if np.count_nonzero(weights[rows]) > 1:
            weights[rows[mark.region]] = 0
    return replace(bags, weights=weights)


def marked_instances(
    bags: Bags, marks: list[PlacedMark], labels: dict[int, int], normal: int | None
) -> MarkedInstances:
    """``labels`` has the class of each training image. On a normal one, no class shows."""
    marks = [mark for mark in marks if mark.kind != "ignore" and mark.image in labels]
    classes = np.array([labels[mark.image] for mark in marks], np.int64)
    return MarkedInstances(
        bags.instances[[bags.starts[mark.image] + mark.region for mark in marks]],
        np.where(classes == normal, EVERY_CLASS, classes),
        np.array([mark.kind == "here" for mark in marks], bool) & (classes != normal),
        np.array([mark.look for mark in marks], np.float32).reshape(-1, LOOK_WIDTH),
    )
