"""Whether a score has risen or fallen since the last change."""

from PySide6.QtWidgets import QLabel

from milviewer.core.phrases import percent
from milviewer.gui.widgets.text import set_role


def show_gain(label: QLabel, now: float, before: float) -> None:
    """Judged by the figures as they are shown, so that no arrow stands between two equal ones."""
    gain = round(100 * now, 1) - round(100 * before, 1)
    arrow, role = ("▲", "good") if gain > 0 else ("▼", "bad") if gain < 0 else ("=", "muted")
    label.setText(f"{arrow} was {percent(before, 1)}")
    set_role(label, role)
