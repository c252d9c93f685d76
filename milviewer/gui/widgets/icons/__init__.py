"""Draws the icons, which are outlines in paths.toml, so that no font need be installed."""

import tomllib
from functools import cache
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

_PATHS = tomllib.loads(Path(__file__).with_name("paths.toml").read_text("utf-8"))
_SIDES = (16, 18, 27, 32, 36, 54, 144)
"""Those of buttons at the usual scales. Qt shrinks the next larger one for any other."""


@cache
def drawn_icon(name: str, colour: str) -> QIcon:
    drawing = f'<svg viewBox="0 0 24 24"><path fill="{colour}" d="{_PATHS[name]}"/></svg>'
    renderer, icon = QSvgRenderer(drawing.encode()), QIcon()
    for side in _SIDES:
        for mode, opacity in ((QIcon.Mode.Normal, 1.0), (QIcon.Mode.Disabled, 0.35)):
            pixmap = QPixmap(side, side)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                painter.setOpacity(opacity)
                renderer.render(painter)
            icon.addPixmap(pixmap, mode)
    return icon
