"""Where each picture's class shows, saved as masks and as a table of spots."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from PIL import Image

from milviewer.data.images.image_files import ImageFiles
from milviewer.data.tables.csv_output import write_csv
from milviewer.workflow.export.overlays import OverlayFolder
from milviewer.workflow.inference.classifying import Classification
from milviewer.workflow.inference.explanation import Explanation

SPOT_HEADER = ("path", "label", "spot", "x", "y", "width", "height", "area", "pixels", "score")


class MaskFolder(OverlayFolder):
    """Saves each picture's mask at full size: 255 where its class shows, and 0 elsewhere."""

    noun, ending = "mask", "-mask.png"

    def _drawn(self, why: Explanation, files: ImageFiles) -> Image.Image:
        return Image.fromarray(why.mask()).convert("L")


def write_spots(path: Path, classifications: Iterable[Classification]) -> None:
    write_csv(path, SPOT_HEADER, spot_rows(classifications))


def spot_rows(classifications: Iterable[Classification]) -> Iterator[list[object]]:
    return (
        [
            one.shown_by,
            one.label,
            n,
            s.x,
            s.y,
            s.width,
            s.height,
            round(s.area, 6),
            s.pixels,
            round(s.score, 3),
        ]
        for one in classifications
        for n, s in enumerate(one.spots or (), 1)
    )
