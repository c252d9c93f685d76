"""What each image's tile shows and says."""

from pathlib import PurePath

from PySide6.QtGui import QColor

from milviewer.core.phrases import percent
from milviewer.gui.background.renderers import thumbnail
from milviewer.gui.pages.images.browsing import Arrangement, Order, Subset
from milviewer.gui.state.selection import Overlay
from milviewer.gui.widgets.gallery import Tile
from milviewer.vision.drawing.palette import cluster_colour
from milviewer.workflow.inputs.study import Study


def image_tile(
    shown: Arrangement, drawn_from: Study, overlay: Overlay, position: int, side: int
) -> Tile:
    """``drawn_from`` has the same images as the arrangement, and gives the overlay."""
    query, labelling, image = shown.query, shown.data.labelling, int(shown.images[position])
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
    data = shown.data
    name, called = data.study.dataset.names[image], data.answers.class_of(image)
    name = PurePath(name).name if data.study.kind.has_pictures else f"bag {name}"
    if data.study.dataset.cases is not None:
        name = PurePath(data.study.dataset.case_name(image)).name
    sure = "" if called is None else percent(data.answers.confidence[image])
    if shown.groups is not None:
        return f"group {shown.groups[image] + 1}", "", False
    if data.labelling.excluded[image]:
        return "excluded", "", False
    if shown.misjudged[image]:
        return f"{called}?", sure, True
    if data.answers.unfamiliar[image]:
        return "unfamiliar", "", True
    if called is not None and data.labelling.class_of(image) is None:
        return f"{called}?", sure, False
    about_doubt = (
        shown.query.order in (Order.SURE, Order.UNSURE) or shown.query.view is Subset.SUSPECTS
    )
    return name, sure if about_doubt else "", False


def _hint(shown: Arrangement, image: int) -> str:
    data = shown.data
    own, called = data.labelling.class_of(image), data.answers.class_of(image)
    lines = [data.study.dataset.names[image], f"Labelled {own}." if own else "It has no class."]
    if called is not None:
        sure = percent(data.answers.confidence[image])
        lines.append(f"Taken for {called} ({sure}) by a model that did not learn from it.")
    if data.labelling.labels[image] != data.labelling.true_labels[image]:
        lines.append("Its label is an accepted prediction, which no test counts as the truth.")
    if data.answers.unfamiliar[image]:
        lines.append("It is unlike anything in training.")
    if data.labelling.excluded[image]:
        lines.append("It is excluded from learning and testing.")
    return "\n".join(lines)
