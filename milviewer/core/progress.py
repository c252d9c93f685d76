"""The one object through which a long job reports, and is cancelled."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from milviewer.core.errors import Cancelled, wrong_type

T = TypeVar("T")

_REPORT_EVERY_SECONDS = 0.05


@dataclass(frozen=True)
class Status:
    """How far a job has come. ``total`` is 0 where the stage's length is unknown."""

    stage: str
    done: int
    total: int
    seconds_left: float | None


class Progress:
    """Carries a job's status to a listener, and a request to stop back to the job.

    Any thread may call any method; the listener runs in the calling thread.
    """

    def __init__(self, listener: Callable[[Status], None] | None = None) -> None:
        if listener is not None and not callable(listener):
            raise wrong_type("The listener", listener, "a function that takes a status")
        self._listener = listener
        self._cancelled = threading.Event()
        self._lock = threading.Lock()
        self._stage = ""
        self._done = self._total = 0
        self._started = self._reported = 0.0

    def start(self, stage: str, total: int = 0) -> None:
        """Begin a stage of ``total`` steps, named as the user should read it."""
        self.check()
        with self._lock:
            self._stage, self._done, self._total = stage, 0, total
            self._started = time.monotonic()
            self._report()

    def advance(self, steps: int = 1) -> None:
        """Count finished steps. Raises `Cancelled` if the job should stop."""
        self.check()
        with self._lock:
            self._done += steps
            due = time.monotonic() - self._reported >= _REPORT_EVERY_SECONDS
            if due or self._done == self._total:
                self._report()

    def track(self, stage: str, items: Sequence[T]) -> Iterator[T]:
        """Yield ``items`` as one stage, a step each."""
        self.start(stage, len(items))
        for item in items:
            yield item
            self.advance()

    def quiet(self) -> "Progress":
        """A progress for an inner job: cancelled with this one, but reporting nothing."""
        inner = Progress()
        inner._cancelled = self._cancelled
        return inner

    def cancel(self) -> None:
        self._cancelled.set()

    def check(self) -> None:
        """Raise `Cancelled` if the job should stop."""
        if self._cancelled.is_set():
            raise Cancelled

    def _report(self) -> None:
        self._reported = time.monotonic()
        if self._listener is None:
            return
        left = None
        if 0 < self._done <= self._total:
            left = (self._reported - self._started) * (self._total / self._done - 1)
        self._listener(Status(self._stage, self._done, self._total, left))
