"""Buttons and boxes, each with a name for screen readers and a tooltip."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QIcon, QPaintEvent
from PySide6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QComboBox,
    QHBoxLayout,
    QLayout,
    QLineEdit,
    QPushButton,
    QScrollArea,
    QSplitter,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from milviewer.gui.widgets.icons import drawn_icon
from milviewer.gui.widgets.text import tip, unmnemonic

W = TypeVar("W", bound=QWidget)
Box = TypeVar("Box", bound=QBoxLayout)
Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | None
"""Something to lay out, perhaps with its stretch. None is stretching space."""


def described(widget: W, name: str, hint: str = "") -> W:
    widget.setAccessibleName(name)
    widget.setToolTip(tip(hint or name))
    return widget


def icon(name: str, colour: str | None = None) -> QIcon:
    """An icon of icons/paths.toml, by default in the present theme's text colour."""
    return drawn_icon(name, colour or QApplication.palette().text().color().name())


def button(text: str, clicked: Callable[[], object], hint: str = "", role: str = "") -> QPushButton:
    made = described(QPushButton(unmnemonic(text)), text, hint)
    made.setProperty("role", role)
    made.clicked.connect(lambda: clicked())
    return made


class IconButton(QToolButton):
    """A button that is only an icon, and follows the theme."""

    def __init__(self, icon_name: str, name: str, clicked: Callable[[], object]) -> None:
        super().__init__()
        self.setIconSize(QSize(18, 18))
        self.show_icon(icon_name, name)
        self.clicked.connect(lambda: clicked())

    def show_icon(self, icon_name: str, name: str) -> None:
        self._icon_name = icon_name
        self.setIcon(icon(icon_name))
        described(self, name)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange):
            self.setIcon(icon(self._icon_name))
        super().changeEvent(event)


class _Chooser(QComboBox):
    """Ends a long entry with an ellipsis, where Qt would cut through a letter."""

    def paintEvent(self, event: QPaintEvent) -> None:
        option, kind = QStyleOptionComboBox(), QStyle.ComplexControl.CC_ComboBox
        self.initStyleOption(option)
        field = self.style().subControlRect(
            kind, option, QStyle.SubControl.SC_ComboBoxEditField, self
        )
        room = field.width() - (0 if option.currentIcon.isNull() else self.iconSize().width() + 4)
        option.currentText = self.fontMetrics().elidedText(
            self.currentText(), Qt.TextElideMode.ElideRight, room
        )
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(kind, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)


def chooser(name: str, hint: str = "", characters: int = 10) -> QComboBox:
    """A combo box whose width does not depend on the names that users put in it."""
    made = described(_Chooser(), name, hint)
    made.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    made.setMinimumContentsLength(characters)
    return made


def name_finder() -> QLineEdit:
    made = described(QLineEdit(), "Find by name", "Words in the file or folder name")
    made.setPlaceholderText("Find by name")
    made.setClearButtonEnabled(True)
    for clear in made.findChildren(QToolButton):
        described(clear, "Clear the name")
    return made


def row(*parts: Part, margin: int = 0, spacing: int = 8) -> QHBoxLayout:
    return _filled(QHBoxLayout(), parts, margin, spacing)


def column(*parts: Part, margin: int = 0, spacing: int = 8) -> QVBoxLayout:
    return _filled(QVBoxLayout(), parts, margin, spacing)


def panel(layout: QLayout, role: str = "") -> QWidget:
    made = QWidget()
    made.setLayout(layout)
    made.setProperty("role", role)
    return made


def splitter(orientation: Qt.Orientation, *parts: tuple[QWidget, int]) -> QSplitter:
    """Widgets with a line to drag between them, in these proportions."""
    made = QSplitter(orientation, handleWidth=1, childrenCollapsible=False)
    for widget, _ in parts:
        made.addWidget(widget)
    made.setSizes([1000 * share for _, share in parts])
    return made


def scrolling(widget: QWidget) -> QScrollArea:
    """It fills its room, and scrolls where that is less than its least size."""
    made = QScrollArea(widgetResizable=True)
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    # Without the splitter, wrapped text would make it scroll below its preferred size.
    made.setWidget(splitter(Qt.Orientation.Vertical, (widget, 1)))
    return made


def _filled(box: Box, parts: tuple[Part, ...], margin: int, spacing: int) -> Box:
    box.setContentsMargins(margin, margin, margin, margin)
    box.setSpacing(spacing)
    for part in parts:
        item, stretch = part if isinstance(part, tuple) else (part, 0)
        if item is None:
            box.addStretch(1)
        elif isinstance(item, QWidget):
            box.addWidget(item, stretch)
        else:
            box.addLayout(item, stretch)
    return box
