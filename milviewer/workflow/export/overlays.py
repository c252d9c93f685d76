"""Pictures of the evidence, saved as files."""

import itertools
import re
from pathlib import Path

from PIL import Image

from milviewer.core.errors import MilviewerError
from milviewer.core.files import replacing
from milviewer.core.phrases import percent
from milviewer.vision.drawing.outlines import fit_outlines
from milviewer.vision.drawing.overlays import draw_evidence, with_legend
from milviewer.workflow.inference.classifying import Classification
from milviewer.workflow.inference.model import Model
from milviewer.workflow.inference.previews import shown_pixels

_SIDE = 768
_NAME_BYTES = 180


class OverlayFolder:
    """Saves each classification's evidence under a name of its own, and never over another file."""

    def __init__(self, folder: Path, model: Model) -> None:
        if not model.kind.has_pictures:
            raise MilviewerError("A bag table has no pictures to draw on: leave out --overlays.")
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise MilviewerError(
                f"Cannot make {folder}: {error.strerror}. Choose another place."
            ) from error
        self._folder, self._model = folder, model
        self._taken = {entry.name.casefold() for entry in folder.iterdir()}

    def reserve(self, classification: Classification) -> Path:
        stem = re.sub(r'[<>:"/\\|?*\x00-\x1f]', "_", Path(classification.name).stem).lstrip(".")
        stem = stem.encode(errors="replace")[:_NAME_BYTES].decode(errors="ignore")
        names = (f"{stem}-evidence{f'-{n}' if n > 1 else ''}.png" for n in itertools.count(1))
        name = next(name for name in names if name.casefold() not in self._taken)
        self._taken.add(name.casefold())
        return self._folder / name

    def save(self, classification: Classification, target: Path) -> None:
        assert classification.path is not None
        assert classification.bag is not None
        assert classification.regions is not None
        why = self._model.explain_bag(classification.bag, classification.regions)
        pixels = shown_pixels(classification.path, _SIDE, self._model.scale)
        drawn = draw_evidence(
            pixels, fit_outlines(classification.regions, pixels), why.evidence_for()
        )
        title = f"{why.label} {percent(why.confidence)}{' (unfamiliar)' if why.unfamiliar else ''}"
        drawn = with_legend(drawn, title, f"for {why.label}", "against")
        with replacing(target) as file:
            Image.fromarray(drawn).save(file, "PNG", compress_level=1)
