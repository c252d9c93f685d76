"""The theme's colours, and each class's colour and symbol, as a value that any thread may use."""

from dataclasses import dataclass

from PySide6.QtGui import QColor

from milviewer.gui.app.theme import Colours
from milviewer.vision.drawing.palette import class_colour

_SYMBOLS = ("o", "s", "t1", "d", "t", "star", "p", "+", "t2", "h", "x")


@dataclass(frozen=True)
class Look:
    colours: Colours
    classes: tuple[str, ...]
    """A class's place here gives it its colour and symbol."""

    def colour(self, name: str | None) -> QColor:
        if name is None:
            return QColor(self.colours.muted)
        return QColor(*class_colour(self._place(name)))

    def symbol(self, name: str | None) -> str:
        """A pyqtgraph symbol, so that colour is never a class's only cue."""
        return "o" if name is None else _SYMBOLS[self._place(name) % len(_SYMBOLS)]

    def _place(self, name: str) -> int:
        return (*self.classes, name).index(name)
