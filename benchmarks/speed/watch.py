"""A timer in the window's event loop: it times steps, notices stalls, and counts frames."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from statistics import median

from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer
from PySide6.QtWidgets import QWidget

from milviewer.gui.app.window import Window

TICK_MS = 5
_BETWEEN = "between steps"
_QUIET_TICKS = 3
_PATIENCE_SECONDS = 3600
_SHORTEST_COUNT_SECONDS = 0.25


@dataclass
class Record:
    """What was seen in one window, by the name of each step."""

    seconds: dict[str, list[float]] = field(default_factory=dict)
    stalls: dict[str, float] = field(default_factory=dict)
    frame_rates: dict[str, float] = field(default_factory=dict)
    peak_memory: int = 0
    screen: str = ""

    def typical(self, step: str) -> float:
        return median(self.seconds[step])


class Watch:
    def __init__(self, window: Window) -> None:
        self.window, self.session, self.record = window, window.session, Record()
        self._errors: list[BaseException] = []
        self._loop = QEventLoop(window)
        self._done: Callable[[], object] = lambda: False
        self._ticked = time.perf_counter()
        self._step: str | None = None
        timer = QTimer(window, interval=TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(self._tick)
        timer.start()
        self.session.jobs.failed.connect(self._errors.append)
        sys.excepthook = lambda _kind, error, _trace: self._errors.append(error)

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        """Time the block, which acts and then waits. The act itself counts as a stall."""
        started, self._step = time.perf_counter(), name
        yield
        self.record.seconds.setdefault(name, []).append(time.perf_counter() - started)
        self._step = _BETWEEN

    def until(self, done: Callable[[], object], at_most: float | None = None) -> None:
        """Run the event loop for a tick at least. A failure in the window is raised here."""
        deadline = time.perf_counter() + (at_most or _PATIENCE_SECONDS)
        self._done = lambda: self._failed() or done() or time.perf_counter() > deadline
        self._loop.exec()
        if self._failed():
            raise self._errors[0] if self._errors else RuntimeError(self.session.training.error)
        if at_most is None and time.perf_counter() > deadline:
            raise TimeoutError("The window never got there.")

    def pause(self, seconds: float) -> None:
        self.until(lambda: False, seconds)

    def settle(self) -> None:
        """Wait until no job runs, and painting has started no new one."""
        quiet = 0

        def at_rest() -> bool:
            nonlocal quiet
            quiet = quiet + 1 if self.session.jobs.idle else 0
            return quiet >= _QUIET_TICKS

        self.until(at_rest)

    @contextmanager
    def frames(self, name: str, canvas: QWidget, state: Callable[[], float]) -> Iterator[None]:
        """Record how often the canvas is painted with a ``state`` that differs from the last."""
        counter, started = _FrameCounter(state), time.perf_counter()
        canvas.installEventFilter(counter)
        yield
        canvas.removeEventFilter(counter)
        if time.perf_counter() - started >= _SHORTEST_COUNT_SECONDS:
            times = counter.times
            rate = (len(times) - 1) / (times[-1] - times[0]) if len(times) > 1 else 0
            self.record.frame_rates[name] = rate

    def _failed(self) -> bool:
        return bool(self._errors or self.session.training.error)

    def _tick(self) -> None:
        now, stalls = time.perf_counter(), self.record.stalls
        if self._step is not None:
            stalls[self._step] = max(now - self._ticked, stalls.get(self._step, 0))
        self._ticked = now
        if self._loop.isRunning() and (self._errors or self._done()):
            self._loop.quit()


class _FrameCounter(QObject):
    def __init__(self, state: Callable[[], float]) -> None:
        super().__init__()
        self.times: list[float] = []
        self._state, self._last = state, state()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint and (now := self._state()) != self._last:
            self._last = now
            self.times.append(time.perf_counter())
        return False
