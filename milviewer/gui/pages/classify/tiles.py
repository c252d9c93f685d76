"""What each classification's tile shows and says."""

from dataclasses import replace
from functools import partial
from pathlib import PurePath

from milviewer.core.arrays import Pixels
from milviewer.core.phrases import count_of, percent
from milviewer.data.images.image_files import ImageFiles
from milviewer.gui.background.renderers import Picture
from milviewer.gui.pages.classify.batches import bag_and_regions
from milviewer.gui.pages.classify.browsing import Arrangement
from milviewer.gui.widgets.gallery import Tile
from milviewer.vision.maps.class_map import total_area
from milviewer.workflow.inference.bag_previews import bag_pixels
from milviewer.workflow.inference.classifying import Classification
from milviewer.workflow.inference.model import Model
from milviewer.workflow.inference.previews import evidence_pixels, shown_pixels


def answer_tile(shown: Arrangement, evidence: bool, position: int, side: int) -> Tile:
    """A picture in the training data shows its class there, and no confidence."""
    index = int(shown.shown[position])
    answer, learned = shown.answers[index], shown.learned[index]
    one, folder = answer.classification, shown.folders[answer.folder]
    tile = _tile(answer.model, one, answer.edition, evidence, side)
    if learned is not None:
        differs = learned != one.label
        said = f"In the training data as {learned}, so the model's answer is no test of it."
        tile = replace(
            tile,
            title=learned,
            label=learned,
            detail=f"in training, taken for {one.label}" if differs else "in training",
            warning=False,
            figure="✓",
            hint=f"{tile.hint}\n{said}",
        )
    is_named = (name := PurePath(one.name).name) in (tile.title, tile.detail)
    return replace(tile, footnote=f"{folder}/{'' if is_named else name}")


def _tile(
    model: Model, classification: Classification, edition: int, evidence: bool, side: int
) -> Tile:
    name, files, bag = PurePath(classification.name).name, classification.files, classification.bag
    if classification.problem is not None:
        hint = f"{classification.name}\nNot classified: {classification.problem}"
        return Tile(
            None, name, None, "not classified", True, hint=hint, message=classification.problem
        )
    if classification.label is None or classification.confidence is None:
        return Tile(None, name, detail="waiting", hint=classification.name)
    picture = plain = None
    if bag is not None:
        picture = Picture(
            (edition, classification.name, side), partial(bag_pixels, bag[0], bag, side)
        )
    elif files is not None:
        key = (classification.digest, side, model.reading)
        picture = plain = Picture(key, partial(shown_pixels, files, side, model.reading))
        if evidence:
            picture = Picture(
                (key, edition, classification.name),
                partial(_evidence, model, classification, files, side),
            )
    sure = percent(classification.confidence)
    odd = "\nIt is unlike anything in training, so do not rely on this." * classification.unfamiliar
    if classification.pictures:
        among = count_of(len(classification.pictures), "picture")
        odd += f"\nShown by {PurePath(classification.shown_by).name}, of {among}."
    odd += "\nOnly its first frame or page was read." * classification.is_partial
    if spots := classification.spots:
        odd += (
            f"\nIt covers about {percent(total_area(spots), 1)}, in {count_of(len(spots), 'spot')}."
        )
    return Tile(
        picture,
        classification.label,
        classification.label,
        "unfamiliar" if classification.unfamiliar else name,
        warning=classification.unfamiliar,
        hint=f"{classification.name}\n{classification.label} {sure}{odd}",
        stand_in=plain,
        figure=sure,
    )


def _evidence(model: Model, classification: Classification, files: ImageFiles, side: int) -> Pixels:
    bag, regions = bag_and_regions(model, classification)
    if regions is None:
        return shown_pixels(files, side, model.reading)
    story = model.explain_bag(bag, regions, case=classification.case).story()
    return evidence_pixels(files, side, model.reading, regions, story.shown)
