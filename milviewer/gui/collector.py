"""Garbage collection in the window's thread alone: a worker must never destroy a QObject."""

import gc

from PySide6.QtCore import QObject, QTimer

_EVERY_MS = 500
_OLDER_EVERY = 10
_OLDEST_EVERY = 120


class Collector(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        gc.disable()
        self._ticks = 0
        timer = QTimer(self, interval=_EVERY_MS)
        timer.timeout.connect(self._collect)
        timer.start()

    def _collect(self) -> None:
        self._ticks += 1
        gc.collect((self._ticks % _OLDER_EVERY == 0) + (self._ticks % _OLDEST_EVERY == 0))
