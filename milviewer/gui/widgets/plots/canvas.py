"""A plot that paints itself, from plain values, and so can be saved as a picture."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from milviewer.gui.state.session import Session
from milviewer.gui.widgets.plots.plot_files import Drawing, SavePlot


class Canvas(QWidget):
    def __init__(self, session: Session, name: str) -> None:
        super().__init__()
        self.session = session
        self.setAccessibleName(name)
        self.setMinimumSize(120, 90)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMouseTracking(True)
        self.save_action = SavePlot(self, session, self.drawing)
        session.theme.changed.connect(self.update)

    def drawing(self) -> Drawing:
        """What is saved."""
        raise NotImplementedError

    def paint_on_screen(self, painter: QPainter) -> None:
        self.drawing().paint(painter)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(self.session.theme.colours.surface))
            self.paint_on_screen(painter)
