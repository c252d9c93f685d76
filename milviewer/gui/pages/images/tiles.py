"""What each image's tile shows and says."""

from pathlib import PurePath

from PySide6.QtGui import QColor

from milviewer.gui.pictures import thumbnail
from milviewer.gui.selection import Overlay
from milviewer.gui.widgets.gallery import Tile
from milviewer.vision.palette import cluster_colour
from milviewer.workflow.browsing import Arrangement
from milviewer.workflow.phrases import percent
from milviewer.workflow.study import Study


def image_tile(
    shown: Arrangement, drawn_from: Study, overlay: Overlay, position: int, side: int
) -> Tile:
    """``drawn_from`` has the same images as the arrangement, and gives the overlay."""
    shelf, query, image = shown.shelf, shown.query, int(shown.images[position])
    name, own = shelf.study.dataset.names[image], shelf.labelling.class_of(image)
    called, excluded = shelf.answers.class_of(image), bool(shelf.labelling.excluded[image])
    wrong, detail, frame = bool(shown.misjudged[image]), own or "no class", None
    hint = [name, "It has no class." if own is None else f"Labelled {own}."]
    if called is not None:
        sure = percent(shelf.answers.confidence[image])
        hint.append(f"Taken for {called}, {sure}, by a model that did not learn from it.")
        detail = f"{called}? {sure}" if own is None else f"{detail} {sure}"
        detail = f"≠ {called} {sure}" if wrong else detail
    if shelf.answers.unfamiliar[image]:
        hint.append("It is unlike anything in training.")
        detail, wrong = (detail, wrong) if own else ("unfamiliar", True)
    if excluded:
        hint.append("It is excluded from learning and testing.")
        detail = "excluded"
    if shown.groups is not None:
        group = int(shown.groups[image])
        hint.append(f"It is in group {group + 1} of the copies.")
        detail, wrong = f"{group + 1}: {own or 'no class'}", False
        frame = QColor(*cluster_colour(group))
    picture = thumbnail(
        drawn_from, image, side, overlay, prototypes=query.prototypes, cluster=query.cluster
    )
    plain = None if overlay is Overlay.NONE else thumbnail(drawn_from, image, side)
    title = PurePath(name).name if shelf.study.dataset.table is None else name
    return Tile(picture, title, own, detail, wrong, excluded, frame, "\n".join(hint), plain)
