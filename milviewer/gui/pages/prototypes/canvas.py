"""A plot that paints a moment of a replay itself, as the frames of a GIF are painted."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent

from milviewer.gui.pages.prototypes.reel import Reel
from milviewer.gui.session import Session
from milviewer.gui.widgets.plot import Plot


class Canvas(Plot):
    def __init__(self, session: Session, name: str) -> None:
        super().__init__(session, name)
        self.reel: Reel | None = None
        self.time = 0.0
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def show_moment(self, reel: Reel | None, time: float) -> None:
        self.reel, self.time = reel, time
        self.redraw()

    def redraw(self) -> None:
        self.viewport().update()

    def draw(self, painter: QPainter, reel: Reel) -> None:
        raise NotImplementedError

    def draw_on_screen(self, painter: QPainter, reel: Reel) -> None:
        self.draw(painter, reel)

    def paint_picture(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if self.reel is not None:
            self.draw(painter, self.reel)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self.rect(), QColor(self.session.theme.colours.surface))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.reel is not None:
                self.draw_on_screen(painter, self.reel)
