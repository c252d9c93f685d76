"""The replay's clock, and the controls that drive it."""

import math

from PySide6.QtCore import QElapsedTimer, QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QMouseEvent, QShowEvent
from PySide6.QtWidgets import QSlider, QWidget

from milviewer.gui.widgets.controls import IconButton, chooser, described, row

STEP_SECONDS = 0.9
REST_SECONDS = 0.9
"""After each step, so that its caption can be read."""

_FIRST_REST_SECONDS = 0.5
_FRAME_MS = 16
_TICKS = 100
_HANDLE = 14
_SPEEDS = (0.25, 0.5, 1.0, 2.0, 4.0)


class _Scrubber(QSlider):
    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Bring the handle under the pointer, as a video player does, and take hold of it."""
        if event.button() == Qt.MouseButton.LeftButton:
            along = (event.position().x() - _HANDLE / 2) / (self.width() - _HANDLE)
            self.setValue(round(along * self.maximum()))
        super().mousePressEvent(event)


class Transport(QWidget):
    """Runs ``time`` from 0 to the number of steps."""

    moved = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.time, self.playing = 0.0, False
        self._steps = 0
        self._goal = self._rest = 0.0
        self._watch = QElapsedTimer()
        self._timer = QTimer(self, interval=_FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self._play = IconButton("play", "Play", self.toggle_playing)
        self._slider = described(_Scrubber(Qt.Orientation.Horizontal), "Position in the replay")
        self._slider.setSingleStep(_TICKS // 4)
        self._slider.setPageStep(_TICKS)
        self._slider.valueChanged.connect(self._scrub)
        self._slider.sliderPressed.connect(self._pause)
        self._speed = chooser("Speed", characters=3)
        self._speed.addItems([f"{speed:g}×" for speed in _SPEEDS])
        self._speed.setCurrentIndex(_SPEEDS.index(1))
        buttons = (
            IconButton("skip-backward", "Rewind", lambda: self.seek(0)),
            IconButton("skip-previous", "Step back", lambda: self.step(-1)),
            self._play,
            IconButton("skip-next", "Step forward", lambda: self.step(1)),
        )
        self.setLayout(row(row(*buttons, spacing=0), (self._slider, 1), self._speed))

    def load(self, steps: int, play: bool) -> None:
        """Rewind for a run of so many steps."""
        self._steps = steps
        with QSignalBlocker(self._slider):
            self._slider.setMaximum(steps * _TICKS)
        self.seek(0)
        if play:
            self._head_for(1, playing=True, rest=_FIRST_REST_SECONDS)

    def seek(self, time: float) -> None:
        """Go straight there, and pause."""
        self.time = min(max(time, 0), self._steps)
        self._head_for(self.time)
        self._announce()

    def toggle_playing(self) -> None:
        if self.playing:
            self._pause()
        elif self.time == self._steps:
            self.load(self._steps, play=self._steps > 0)
        else:
            self._head_for(math.floor(self.time) + 1, playing=True)

    def step(self, by: int) -> None:
        """Glide to the end of a later or earlier step. One that is still gliding ends at once."""
        if not self.playing and self._goal != self.time:
            self.seek(self._goal)
        goal = (math.floor(self.time) if by > 0 else math.ceil(self.time)) + by
        self._head_for(min(max(goal, 0), self._steps))

    def showEvent(self, event: QShowEvent) -> None:
        self._head_for(self._goal, self.playing, self._rest)

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()

    def _pause(self) -> None:
        self._head_for(self.time)

    def _head_for(self, goal: float, playing: bool = False, rest: float = 0) -> None:
        if playing != self.playing:
            self._play.show_icon(*(("pause", "Pause") if playing else ("play", "Play")))
        self._goal, self.playing, self._rest = goal, playing, rest
        self._watch.start()
        if goal != self.time and self.isVisible():
            self._timer.start()
        else:
            self._timer.stop()

    def _tick(self) -> None:
        seconds = self._watch.restart() / 1000 * _SPEEDS[self._speed.currentIndex()]
        if self._rest > 0:
            self._rest -= seconds
            return
        stride, gap = seconds / STEP_SECONDS, self._goal - self.time
        if stride < abs(gap):
            self.time += math.copysign(stride, gap)
        else:
            self.time = self._goal
            onward = self.playing and self.time < self._steps
            self._head_for(self.time + onward, onward, REST_SECONDS * onward)
        self._announce()

    def _scrub(self, ticks: int) -> None:
        self.seek(ticks / _TICKS)

    def _announce(self) -> None:
        with QSignalBlocker(self._slider):
            self._slider.setValue(round(self.time * _TICKS))
        self.moved.emit()
