"""The wheel and key bindings of every view that zooms and pans."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QWheelEvent

ZOOM_STEP = 1.5
ZOOM_KEYS: dict[int, float] = {
    Qt.Key.Key_Plus: ZOOM_STEP,
    Qt.Key.Key_Equal: ZOOM_STEP,
    Qt.Key.Key_Minus: 1 / ZOOM_STEP,
    Qt.Key.Key_0: 0.0,
}
"""How many times larger. No view becomes smaller than its whole, so 0 shows that."""
ARROW_KEYS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
"""Across and down."""


def wheel_zoom(event: QWheelEvent) -> float:
    """About a quarter larger for each notch."""
    return float(1.002 ** event.angleDelta().y())
