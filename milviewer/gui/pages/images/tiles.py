"""What each image's tile shows and says."""

from pathlib import PurePath

from PySide6.QtGui import QColor

from milviewer.core.phrases import percent
from milviewer.gui.background.renderers import thumbnail
from milviewer.gui.pages.images.browsing import Arrangement, Order, View
from milviewer.gui.state.selection import Overlay
from milviewer.gui.widgets.gallery import Tile
from milviewer.vision.drawing.palette import cluster_colour
from milviewer.workflow.pipeline.study import Study


def image_tile(
    shown: Arrangement, drawn_from: Study, overlay: Overlay, position: int, side: int
) -> Tile:
    """``drawn_from`` has the same images as the arrangement, and gives the overlay."""
    query, labelling, image = shown.query, shown.shelf.labelling, int(shown.images[position])
    own = labelling.class_of(image)
    detail, figure, warning = _second_line(shown, image)
    return Tile(
        thumbnail(
            drawn_from, image, side, overlay, prototypes=query.prototypes, cluster=query.cluster
        ),
        title=own or "no class",
        label=own,
        detail=detail,
        figure=figure,
        warning=warning,
        faded=bool(labelling.excluded[image]),
        frame=None if shown.groups is None else QColor(*cluster_colour(int(shown.groups[image]))),
        hint=_hint(shown, image),
        stand_in=None if overlay is Overlay.NONE else thumbnail(drawn_from, image, side),
    )


def _second_line(shown: Arrangement, image: int) -> tuple[str, str, bool]:
    """The name, unless there is something more telling; a figure; and whether it is a warning."""
    shelf = shown.shelf
    name, called = shelf.study.dataset.names[image], shelf.answers.class_of(image)
    name = PurePath(name).name if shelf.study.dataset.table is None else f"bag {name}"
    sure = "" if called is None else percent(shelf.answers.confidence[image])
    if shown.groups is not None:
        return f"group {shown.groups[image] + 1}", "", False
    if shelf.labelling.excluded[image]:
        return "excluded", "", False
    if shown.misjudged[image]:
        return f"{called}?", sure, True
    if shelf.answers.unfamiliar[image]:
        return "unfamiliar", "", True
    if called is not None and shelf.labelling.class_of(image) is None:
        return f"{called}?", sure, False
    about_doubt = (
        shown.query.order in (Order.SURE, Order.UNSURE) or shown.query.view is View.SUSPECTS
    )
    return name, sure if about_doubt else "", False


def _hint(shown: Arrangement, image: int) -> str:
    shelf = shown.shelf
    own, called = shelf.labelling.class_of(image), shelf.answers.class_of(image)
    lines = [shelf.study.dataset.names[image], f"Labelled {own}." if own else "It has no class."]
    if called is not None:
        sure = percent(shelf.answers.confidence[image])
        lines.append(f"Taken for {called} ({sure}) by a model that did not learn from it.")
    if shelf.answers.unfamiliar[image]:
        lines.append("It is unlike anything in training.")
    if shelf.labelling.excluded[image]:
        lines.append("It is excluded from learning and testing.")
    return "\n".join(lines)
