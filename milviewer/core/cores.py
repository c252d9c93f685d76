"""Using all cores without changing a result.

BLAS rounds differently with each thread count, and clustering magnifies that into another model.
So BLAS stays on one thread, and work is spread in pieces whose size does not depend on the cores.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

core_limit: ContextVar[int | None] = ContextVar("core_limit", default=None)
"""How many cores the present thread may spread its work over."""

_KEPT_BYTES = 16_000_000

_lock = threading.Lock()
_holders: list[None] = []
_undo = ExitStack()


def usable_cores(at_most: int | None = None) -> int:
    if hasattr(os, "sched_getaffinity"):
        available = len(os.sched_getaffinity(0))
    else:
        available = os.cpu_count() or 1
    return min(available, at_most or available, core_limit.get() or available)


@cache
def _libraries() -> ThreadpoolController:
    import numpy  # Its BLAS must be loaded to be found.

    # Until glibc has freed one large block, it returns each picture's temporary arrays to the
    # system, and faults their pages in again for the next: a fifth of classic features' time.
    numpy.empty(_KEPT_BYTES, numpy.uint8)
    return ThreadpoolController()


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Limit BLAS to one thread. The limit is process-wide, so its last holder restores it."""
    with _lock:
        if not _holders:
            _undo.enter_context(_libraries().limit(limits=1, user_api="blas"))
        _holders.append(None)
    try:
        yield
    finally:
        with _lock:
            _holders.pop()
            if not _holders:
                _undo.close()


@contextmanager
def thread_pool(tasks: int | None = None) -> Iterator[ThreadPoolExecutor]:
    """A pool with a thread for each usable core or task. The threads divide the cores."""
    count = max(1, usable_cores(tasks))
    pool = ThreadPoolExecutor(count, "milviewer", core_limit.set, (usable_cores() // count,))
    try:
        with single_threaded_blas():
            yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def in_parallel(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """``[work(item) for item in items]``, for work that releases the GIL."""
    pieces = list(items)
    if len(pieces) < 2 or usable_cores() == 1:
        with single_threaded_blas():
            return [work(piece) for piece in pieces]
    with thread_pool(len(pieces)) as pool:
        return list(pool.map(work, pieces))
