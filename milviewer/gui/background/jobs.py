"""Work in Python threads, with its outcome delivered in the window's thread.

Workers touch no QObject: they post to a queue, which a timer drains. So that no worker holds the
last reference to a widget, give `work` plain values, never a widget or one of its methods.
"""

import itertools
import os
import queue
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, Literal, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from milviewer.core.errors import Cancelled
from milviewer.core.progress import Progress, Status

T = TypeVar("T")

_POLL_MS = 8
_MOST_THREADS = 64
_NICENESS = 2
"""Any more, and other programs on a busy machine would starve learning."""
_SECONDS_PER_POLL = 0.008

_Post = tuple[int, Literal["status", "item", "end"], Any]


@dataclass(eq=False)
class Job:
    progress: Progress
    each: Callable[[Any], object]
    ended: Callable[[], object] | None
    failed: Callable[[Exception], object] | None
    status: Status | None
    """None for a job that the status bar does not show."""
    cancelled: bool = False

    def cancel(self) -> None:
        """Nothing more of it is delivered, but for ``ended`` once its thread has stopped."""
        self.cancelled = True
        self.progress.cancel()


class Jobs(QObject):
    status_changed = Signal(object)
    """The `Status` of the newest shown job, or None when there is none."""
    failed = Signal(object)
    """An exception from a job that has no ``failed`` of its own."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._posts: queue.SimpleQueue[_Post] = queue.SimpleQueue()
        self._running: dict[int, Job] = {}
        # Starting a thread makes the caller wait for a free core, so threads are kept.
        self._threads = ThreadPoolExecutor(_MOST_THREADS, "job", _lower_priority)
        self._numbers = itertools.count()
        self._closed = False
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._deliver)
        # Work starts once the window has drawn what led to it, so that they do not vie for the GIL.
        self._unstarted: list[Callable[[], None]] = []
        self._starter = QTimer(self, interval=0, singleShot=True)
        self._starter.timeout.connect(self._submit)

    @property
    def idle(self) -> bool:
        return not self._running

    @property
    def status(self) -> Status | None:
        jobs = reversed(self._running.values())
        return next((job.status for job in jobs if job.status and not job.cancelled), None)

    def start(
        self,
        work: Callable[[Progress], T],
        done: Callable[[T], object] | None = None,
        *,
        title: str | None = None,
        ended: Callable[[], object] | None = None,
        failed: Callable[[Exception], object] | None = None,
    ) -> Job:
        """Run ``work``. With a ``title`` it shows in the status bar, where it can be cancelled."""
        each = done or (lambda _: None)
        return self.stream(lambda p: [work(p)], each, title=title, ended=ended, failed=failed)

    def stream(
        self,
        work: Callable[[Progress], Iterable[T]],
        each: Callable[[T], object],
        *,
        title: str | None = None,
        ended: Callable[[], object] | None = None,
        failed: Callable[[Exception], object] | None = None,
    ) -> Job:
        """Like `start`, for work that yields its results one by one."""
        number, posts = next(self._numbers), self._posts
        progress = Progress((lambda now: posts.put((number, "status", now))) if title else None)
        job = Job(progress, each, ended, failed, Status(title, 0, 0, None) if title else None)
        if not self._closed:
            self._running[number] = job
            self._unstarted.append(partial(_run, number, work, progress, posts))
            self._starter.start()
            self._timer.start()
            if title:
                self.status_changed.emit(self.status)
        return job

    def cancel_shown(self) -> None:
        for job in self._running.values():
            if job.status is not None:
                job.cancel()
        self.status_changed.emit(None)

    def close(self) -> None:
        """Cancel everything, wait for the threads, and deliver nothing more."""
        self._closed = True
        self._timer.stop()
        self._unstarted.clear()
        for job in self._running.values():
            job.cancel()
        self._threads.shutdown(cancel_futures=True)
        self._running.clear()

    def _submit(self) -> None:
        while self._unstarted:
            self._threads.submit(self._unstarted.pop(0))

    def _deliver(self) -> None:
        deadline = time.monotonic() + _SECONDS_PER_POLL
        while not self._closed and not self._posts.empty() and time.monotonic() < deadline:
            number, kind, value = self._posts.get()
            if number not in self._running:
                continue
            job = self._running[number]
            if kind == "end":
                del self._running[number]
                self._end(job, value)
            elif kind == "status":
                job.status = value
                self.status_changed.emit(self.status)
            elif not job.cancelled:
                job.each(value)
        if self.idle:
            self._timer.stop()

    def _end(self, job: Job, error: Exception | None) -> None:
        if job.status is not None:
            self.status_changed.emit(self.status)
        if error is not None and not job.cancelled:
            (job.failed or self.failed.emit)(error)
        if job.ended is not None:
            job.ended()


def _lower_priority() -> None:
    """Let the window's thread have a core first. Only on Linux is niceness a thread's own."""
    if sys.platform == "linux":
        os.nice(_NICENESS)


def _run(
    number: int,
    work: Callable[[Progress], Iterable[object]],
    progress: Progress,
    posts: queue.SimpleQueue[_Post],
) -> None:
    failure = None
    try:
        progress.check()
        for item in work(progress):
            posts.put((number, "item", item))
    except Cancelled:
        pass
    except Exception as error:  # noqa: BLE001 - the window's thread reports it
        failure = error
    progress.cancel()  # After a failure, this stops the job's other threads.
    posts.put((number, "end", failure))


class Latest(Generic[T]):
    """A value that is computed in the background, and again whenever its key changes.

    Only the newest request matters: older answers are dropped.
    """

    def __init__(
        self,
        jobs: Jobs,
        done: Callable[[T], object],
        failed: Callable[[Exception], object] | None = None,
    ) -> None:
        self._jobs, self._done, self._failed = jobs, done, failed
        self._job: Job | None = None
        self._next: Callable[[Progress], T] | None = None
        self._key: object = None

    def request(self, work: Callable[[Progress], T], key: object = None) -> bool:
        """With the ``key`` of the last request, nothing is done, and the answer is False."""
        if key is not None and key == self._key:
            return False
        self.cancel()
        self._next, self._key = work, key
        if self._job is None:
            self._start_next()
        return True

    def cancel(self) -> None:
        self._next = self._key = None
        if self._job is not None:
            self._job.cancel()

    def _start_next(self) -> None:
        work, self._next, self._job = self._next, None, None
        if work is not None:
            self._job = self._jobs.start(
                work, self._done, ended=self._start_next, failed=self._failed
            )
