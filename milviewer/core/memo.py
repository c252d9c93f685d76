"""A small cache of results that threads share."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from milviewer.core.progress import Progress

T = TypeVar("T")

_POLL_SECONDS = 0.05


class Memo(Generic[T]):
    """The last few results of one computation. Threads that want the same one compute it once."""

    def __init__(self, capacity: int = 1) -> None:
        self._capacity = capacity
        self._results: dict[Hashable, T] = {}
        self._computing = threading.Lock()

    def peek(self, key: Hashable) -> T | None:
        return self._results.get(key)

    def put(self, key: Hashable, result: T) -> T:
        # A new dictionary, since other threads read the old one without the lock.
        self._results = dict([*self._results.items(), (key, result)][-self._capacity :])
        return result

    def clear(self) -> None:
        self._results = {}

    def get(self, key: Hashable, compute: Callable[[], T], progress: Progress) -> T:
        while (result := self.peek(key)) is None:
            progress.check()
            if self._computing.acquire(timeout=_POLL_SECONDS):
                try:
                    result = self.peek(key)
                    return self.put(key, compute()) if result is None else result
                finally:
                    self._computing.release()
        return result
