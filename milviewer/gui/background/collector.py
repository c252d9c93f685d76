"""Garbage collection in the window's thread alone: a worker must never destroy a QObject."""

import gc
import sys

from PySide6.QtCore import QObject, QTimer

_EVERY_MS = 500
_OLDER_EVERY = 10
_OLDEST_EVERY = 120


class Collector(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        gc.disable()
        self._ticks = self._modules = 0
        timer = QTimer(self, interval=_EVERY_MS)
        timer.timeout.connect(self._collect)
        timer.start()

    def _collect(self) -> None:
        if len(sys.modules) != self._modules:
            # A library's objects live for good, and looking through them would stall the window.
            # What else is frozen with them is still freed, unless it is part of a cycle.
            self._modules = len(sys.modules)
            gc.freeze()
        self._ticks += 1
        gc.collect((self._ticks % _OLDER_EVERY == 0) + (self._ticks % _OLDEST_EVERY == 0))
