"""A switch for each channel of the inspected picture, with its name and colour."""

from dataclasses import replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QCheckBox, QGridLayout, QWidget

from milviewer.data.images.channels import Colour, channel_titles
from milviewer.data.images.loading import Reading
from milviewer.gui.widgets.controls import described
from milviewer.gui.widgets.text import unmnemonic

_SHORT_NAME = 2
"""Switches with names this short fit four to a row, and others two."""
_SWATCH = 48
_LEAST_WIDTH = 40


class ChannelSwitches(QWidget):
    """They change what is shown, and never what is learned from."""

    switched = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.boxes: list[QCheckBox] = []
        self._offered: object = None
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(2)
        self.setAccessibleName("Channels")
        self.hide()

    def offer(self, reading: Reading) -> None:
        """The switches stay as they are from one picture to the next with the same channels."""
        titles, channels = channel_titles(reading.channels), reading.channels
        used = reading.chosen(channels) if channels else ()
        if (offered := (titles, [one.colour for one in channels], used)) != self._offered:
            self._offered = offered
            while self.boxes:
                (old := self.boxes.pop()).hide()
                old.deleteLater()
            texts = [one.name or str(number) for number, one in enumerate(channels, 1)]
            columns = 4 if all(len(text) <= _SHORT_NAME for text in texts) else 2
            for index, channel in enumerate(channels):
                box = self._switch(titles[index], channel.colour, index in used)
                box.setText(unmnemonic(texts[index]))
                self._grid.addWidget(box, *divmod(index, columns))
                self.boxes.append(box)
        self.setVisible(bool(channels))

    def applied(self, reading: Reading) -> Reading:
        shown = tuple(index for index, box in enumerate(self.boxes) if box.isChecked())
        return replace(reading, shown=shown) if self.boxes else reading

    def _switch(self, title: str, colour: Colour, is_used: bool) -> QCheckBox:
        counts = "counts either way" if is_used else "is left out by the setting Channels"
        box = described(QCheckBox(), title, f"Show or hide {title}. For the model, it {counts}.")
        box.setIcon(_swatch(colour))
        box.setChecked(is_used)
        box.setMinimumWidth(_LEAST_WIDTH)
        box.toggled.connect(self.switched)
        return box


def _swatch(colour: Colour) -> QIcon:
    pixmap = QPixmap(_SWATCH, _SWATCH)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QColor(*colour).darker())
        painter.setBrush(QColor(*colour))
        painter.drawEllipse(pixmap.rect().adjusted(6, 6, -6, -6))
    return QIcon(pixmap)
