"""Pictures of the evidence, saved as files."""

from collections.abc import Iterable
from pathlib import Path

from PIL import Image

from milviewer.core.errors import MilviewerError
from milviewer.core.files import replacing
from milviewer.core.phrases import percent, quoted
from milviewer.data.images.image_files import ImageFiles
from milviewer.vision.drawing.evidence import with_legend
from milviewer.workflow.export.file_names import MirroredFolder
from milviewer.workflow.inference.classifying import Classification
from milviewer.workflow.inference.explanation import Explanation
from milviewer.workflow.inference.model import Model
from milviewer.workflow.inference.places import Place
from milviewer.workflow.inference.previews import shown_pixels

_SIDE = 768


class OverlayFolder:
    """Saves each classification's evidence in folders like those of the ``inputs``."""

    noun, ending = "overlay", "-evidence.png"

    def __init__(self, folder: Path, model: Model, inputs: Iterable[Path]) -> None:
        self._folder, self._model = MirroredFolder(folder, inputs), model

    def reserve(self, classification: Classification) -> Path:
        picture = classification.path or Path(classification.name)
        return self._folder.reserve(picture, self.ending)

    def save(self, classification: Classification, target: Path) -> None:
        files, bag, regions = classification.files, classification.bag, classification.regions
        if files is None or bag is None or regions is None:
            raise MilviewerError(f"{classification.name} has no picture to draw on: leave it out.")
        why = self._model.explain_bag(bag, regions, files, classification.case)
        picture = self._drawn(why, files)
        with replacing(target) as file:
            picture.save(file, "PNG", compress_level=1)

    def _drawn(self, why: Explanation, files: ImageFiles) -> Image.Image:
        pixels = shown_pixels(files, _SIDE, self._model.reading)
        title = f"{why.label} {percent(why.confidence)}{' (unfamiliar)' if why.unfamiliar else ''}"
        keys = [(place.tag, _meaning(why, place)) for place in why.story().shown]
        return Image.fromarray(with_legend(why.drawn(pixels), title, keys))


def _meaning(why: Explanation, place: Place) -> str:
    weight = f"{percent(place.share)} of the decision" if place.evidence > 0 else "against"
    return f"{weight}: {quoted(place.name) if place.name else 'it'} {why.looks(place)}"
