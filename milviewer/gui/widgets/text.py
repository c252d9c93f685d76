"""Labels and tooltips in which users' text stays text."""

import html
import sys

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

GAIN_ROLES = {1: "good", -1: "bad"}
"""By the direction of a change that is more than chance. No other change has a colour."""

CONTROL_KEY = "⌘" if sys.platform == "darwin" else "Ctrl"
"""The name of the key that Qt calls Control."""


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """A label that never parses HTML. ``role`` is one of those in style.qss."""
    made = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setText(text)
    made.setProperty("role", role)
    if wrap:
        made.setMinimumWidth(1)  # One long name must not widen the window.
    return made


def set_role(widget: QWidget, role: str) -> None:
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def tip(text: str) -> str:
    """Text for a tooltip, or for anything else that always parses HTML."""
    return f"<span>{html.escape(text).replace(chr(10), '<br>')}</span>" if text else ""


def unmnemonic(text: str) -> str:
    """Text for a button, tab or menu, where & would otherwise vanish."""
    return text.replace("&", "&&").replace("\t", " ")


class ElidedLabel(QLabel):
    """One line that gives way with an ellipsis, and has its whole text as a tooltip."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.setText(text)

    def setText(self, text: str) -> None:
        super().setText(text)
        self.setToolTip(tip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(16, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        text = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideMiddle, area.width()
        )
        with QPainter(self) as painter:
            painter.drawText(area, self.alignment(), text)
