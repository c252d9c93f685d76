"""How work is spread over cores, or over a cluster."""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import TypeVar

from threadpoolctl import threadpool_limits

from milviewer.core.errors import MilviewerError
from milviewer.core.progress import Progress

T = TypeVar("T")


class _BlasLimit:
    """BLAS has one thread count for the process, so of overlapping jobs the last restores it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._undo = ExitStack()

    @contextmanager
    def of(self, threads: int) -> Iterator[None]:
        with self._lock:
            if self._holders == 0:
                self._undo.enter_context(threadpool_limits(threads, user_api="blas"))
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if self._holders == 0:
                    self._undo.close()


_blas = _BlasLimit()


@dataclass(frozen=True)
class Workers:
    """``jobs`` limits the cores used here. An ``executor`` takes over finding regions."""

    jobs: int | None = None
    executor: Executor | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise MilviewerError(f"jobs cannot be {self.jobs}: use 1 or more.")

    @property
    def cores(self) -> int:
        if hasattr(os, "sched_getaffinity"):
            available = len(os.sched_getaffinity(0))
        else:
            available = os.cpu_count() or 1
        return min(self.jobs or available, available)

    @contextmanager
    def threads(self, at_most: int | None = None) -> Iterator[Executor]:
        """A thread for each core or task, with BLAS held back so that no core is asked twice."""
        count = max(1, min(self.cores, at_most or self.cores))
        pool = ThreadPoolExecutor(count, thread_name_prefix="milviewer")
        try:
            with _blas.of(self.cores // count):
                yield pool
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    @contextmanager
    def for_images(self) -> Iterator[Executor]:
        if self.executor is not None:
            yield self.executor
        else:
            with self.threads() as pool:
                yield pool

    @contextmanager
    def for_algebra(self) -> Iterator[None]:
        """Lets one computation use all the allowed cores."""
        with _blas.of(self.cores):
            yield


ALL_CORES = Workers()


def awaited(future: Future[T], progress: Progress) -> T:
    """The future's result, unless the job is cancelled first."""
    while not wait([future], timeout=0.1).done:
        progress.check()
    return future.result()
