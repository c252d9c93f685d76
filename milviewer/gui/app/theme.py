"""The light and the dark theme, and each class's colour and symbol."""

from dataclasses import asdict, dataclass
from pathlib import Path
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from milviewer.vision.drawing.palette import class_colour

ART = Path(__file__).parent / "art"
MODES = ("system", "light", "dark")


@dataclass(frozen=True)
class Colours:
    window: str
    """Behind the side panels."""
    surface: str
    """Behind pages, lists and plots."""
    raised: str
    """Cards, headers and empty tiles."""
    border: str
    text: str
    muted: str
    accent: str
    on_accent: str
    selected: str
    notice: str
    notice_text: str
    bad: str
    good: str


LIGHT = Colours(
    window="#f3f4f6",
    surface="#ffffff",
    raised="#eceef2",
    border="#d6d9e0",
    text="#1b1f27",
    muted="#5b6372",
    accent="#4f46e5",
    on_accent="#ffffff",
    selected="#e4e3fc",
    notice="#fdf3d7",
    notice_text="#6b4a00",
    bad="#b42318",
    good="#067647",
)
DARK = Colours(
    window="#1d2027",
    surface="#14161b",
    raised="#282c35",
    border="#383d49",
    text="#e7e9ee",
    muted="#9ba3b3",
    accent="#9a9cff",
    on_accent="#14161b",
    selected="#31335a",
    notice="#3a3017",
    notice_text="#f3d483",
    bad="#ff8a80",
    good="#5fd39a",
)


class Theme(QObject):
    """Whatever paints itself reads ``colours``, and repaints on ``changed``."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.mode = "system"
        self.colours = LIGHT
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply)

    def choose(self, mode: str) -> None:
        self.mode = mode if mode in MODES else "system"
        self._apply()

    def _apply(self) -> None:
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        system_is_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
        dark = self.mode == "dark" or (self.mode == "system" and system_is_dark)
        self.colours = DARK if dark else LIGHT
        sheet = Template((ART.parent / "style.qss").read_text("utf-8"))
        text = sheet.substitute(asdict(self.colours), art=ART.as_posix())
        if not app.styleSheet():
            app.setStyle("Fusion")
        if app.styleSheet() != text:
            app.setPalette(_palette(self.colours))
            app.setStyleSheet(text)
        self.changed.emit()


def _palette(colours: Colours) -> QPalette:
    role = QPalette.ColorRole
    texts = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)
    palette = QPalette(QColor(colours.raised), QColor(colours.window))
    for roles, colour in (
        (texts, colours.text),
        ((role.Base, role.ToolTipBase), colours.surface),
        ((role.AlternateBase,), colours.window),
        ((role.PlaceholderText,), colours.muted),
        ((role.Highlight, role.Link, role.Accent), colours.accent),
        ((role.HighlightedText,), colours.on_accent),
    ):
        for one in roles:
            palette.setColor(one, QColor(colour))
    faded = QColor(colours.muted)
    faded.setAlpha(150)
    for one in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, one, faded)
    return palette


_SYMBOLS = ("o", "s", "t1", "d", "t", "star", "p", "+", "t2", "h", "x")


@dataclass(frozen=True)
class Look:
    """The theme and the classes as a value, which any thread may use."""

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
