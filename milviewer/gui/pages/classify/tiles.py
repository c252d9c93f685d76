"""What each verdict's tile shows and says."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path, PurePath

from milviewer.core.arrays import Pixels
from milviewer.core.phrases import percent
from milviewer.gui.background.renderers import Picture, evidence_paint
from milviewer.gui.pages.classify.inbox import with_regions
from milviewer.gui.widgets.gallery import Tile
from milviewer.vision.drawing.outlines import fit_outlines
from milviewer.workflow.inference.bag_previews import bag_pixels
from milviewer.workflow.inference.classifying import Verdict
from milviewer.workflow.inference.model import Model
from milviewer.workflow.inference.previews import shown_pixels


def verdict_tile(
    model: Model,
    verdicts: Sequence[Verdict],
    edition: int,
    evidence: bool,
    position: int,
    side: int,
) -> Tile:
    verdict = verdicts[position]
    name, path, bag = PurePath(verdict.name).name, verdict.path, verdict.bag
    if verdict.problem is not None:
        hint = f"{verdict.name}\nNot classified: {verdict.problem}"
        return Tile(None, name, None, "not classified", True, hint=hint, message=verdict.problem)
    if verdict.label is None or verdict.confidence is None:
        return Tile(None, name, detail="waiting", hint=verdict.name)
    plain = None
    if path is None:
        assert bag is not None
        picture = Picture((edition, verdict.name, side), partial(bag_pixels, bag[0], bag, side))
    else:
        key = (verdict.digest, side, model.scale)
        picture = plain = Picture(key, partial(shown_pixels, path, side, model.scale))
        if evidence:
            picture = Picture((key, edition), partial(_evidence, model, verdict, path, side))
    sure = percent(verdict.confidence)
    odd = "\nIt is unlike anything in training, so do not rely on this." * verdict.unfamiliar
    return Tile(
        picture,
        verdict.label,
        verdict.label,
        "unfamiliar" if verdict.unfamiliar else name,
        warning=verdict.unfamiliar,
        hint=f"{verdict.name}\n{verdict.label} {sure}{odd}",
        stand_in=plain,
        figure=sure,
    )


def _evidence(model: Model, verdict: Verdict, path: Path, side: int) -> Pixels:
    pixels, verdict = shown_pixels(path, side, model.scale), with_regions(model, verdict)
    assert verdict.bag is not None
    assert verdict.regions is not None
    paint = evidence_paint(model.explain_bag(verdict.bag).evidence_for())
    return paint(pixels, fit_outlines(verdict.regions, pixels), 1.0)
