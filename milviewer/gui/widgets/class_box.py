"""Classes as the entries of a combo box."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox

from milviewer.gui.state.session import Session
from milviewer.gui.widgets.painting import class_icon


def offer_classes(
    box: QComboBox, session: Session, names: Sequence[str], first: str = "", prefix: str = ""
) -> None:
    """Each entry's data is its class, or None for ``first``. The chosen class stays chosen."""
    chosen, place, count = box.currentData(), box.currentIndex(), box.count()
    with QSignalBlocker(box):
        box.clear()
        if first:
            box.addItem(first)
        for name in names:
            box.addItem(class_icon(session, name), prefix + name, name)
        if (found := box.findData(chosen)) < 0 and box.count() == count:
            found = place  # A renamed class keeps its place.
        box.setCurrentIndex(max(0, found))
