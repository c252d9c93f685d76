"""Pictures of the evidence, saved as files."""

from collections.abc import Iterable
from pathlib import Path

from PIL import Image

from milviewer.core.errors import MilviewerError
from milviewer.core.files import replacing
from milviewer.core.phrases import percent
from milviewer.vision.drawing.outlines import fit_outlines
from milviewer.vision.drawing.overlays import draw_evidence, with_legend
from milviewer.workflow.export.file_names import MirroredFolder
from milviewer.workflow.inference.classifying import Classification
from milviewer.workflow.inference.model import Model
from milviewer.workflow.inference.previews import shown_pixels

_SIDE = 768


class OverlayFolder:
    """Saves each classification's evidence in folders like those of the ``inputs``."""

    def __init__(self, folder: Path, model: Model, inputs: Iterable[Path]) -> None:
        if not model.kind.has_pictures:
            raise MilviewerError("A bag table has no pictures to draw on: leave out --overlays.")
        self._folder, self._model = MirroredFolder(folder, inputs), model

    def reserve(self, classification: Classification) -> Path:
        picture = classification.path or Path(classification.name)
        return self._folder.reserve(picture, "-evidence.png")

    def save(self, classification: Classification, target: Path) -> None:
        assert classification.files is not None
        assert classification.bag is not None
        assert classification.regions is not None
        why = self._model.explain_bag(classification.bag, classification.regions)
        pixels = shown_pixels(classification.files, _SIDE, self._model.reading)
        drawn = draw_evidence(
            pixels, fit_outlines(classification.regions, pixels), why.evidence_for()
        )
        title = f"{why.label} {percent(why.confidence)}{' (unfamiliar)' if why.unfamiliar else ''}"
        drawn = with_legend(drawn, title, f"for {why.label}", "against")
        with replacing(target) as file:
            Image.fromarray(drawn).save(file, "PNG", compress_level=1)
