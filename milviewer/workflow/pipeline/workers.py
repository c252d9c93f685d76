"""Where a run's work is done: on how many cores, or on a cluster."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from numbers import Real
from typing import TypeVar

from milviewer.core.cores import core_limit, single_threaded_blas, thread_pool, usable_cores
from milviewer.core.errors import MilviewerError, wrong_type
from milviewer.core.progress import Progress

T = TypeVar("T")
R = TypeVar("R")

_SUBMITTED_AT_ONCE = 256


@dataclass(frozen=True)
class Workers:
    """``jobs`` limits the cores used here. An ``executor`` takes over finding regions."""

    jobs: int | None = None
    executor: Executor | None = None

    def __post_init__(self) -> None:
        jobs: object = self.jobs
        if jobs is not None:
            if not isinstance(jobs, Real):
                raise wrong_type("jobs", jobs, "a whole number")
            if jobs < 1 or not float(jobs).is_integer():
                raise MilviewerError(f"jobs cannot be {jobs}: use a whole number, 1 or more.")
            object.__setattr__(self, "jobs", int(float(jobs)))
        if not isinstance(self.executor, Executor | None):
            wanted = "a concurrent.futures executor, such as a Dask client's get_executor()"
            raise wrong_type("executor", self.executor, wanted)

    @property
    def cores(self) -> int:
        return usable_cores(self.jobs)

    @contextmanager
    def for_algebra(self) -> Iterator[None]:
        """Holds a computation in this thread to the allowed cores."""
        token = core_limit.set(self.cores)
        try:
            with single_threaded_blas():
                yield
        finally:
            core_limit.reset(token)

    @contextmanager
    def threads(self, tasks: int | None = None) -> Iterator[Executor]:
        with ExitStack() as stack:
            with self.for_algebra():
                pool = stack.enter_context(thread_pool(tasks))
            yield pool

    def map(self, work: Callable[[T], R], items: Sequence[T], progress: Progress) -> Iterator[R]:
        """`map` on threads, with a step of ``progress`` for each item."""
        with self.threads() as pool:
            for first in range(0, len(items), _SUBMITTED_AT_ONCE):
                block = items[first : first + _SUBMITTED_AT_ONCE]
                for future in [pool.submit(work, item) for item in block]:
                    yield awaited(future, progress)
                    progress.advance()

    @contextmanager
    def for_images(self) -> Iterator[Executor]:
        if self.executor is not None:
            yield self.executor
        else:
            with self.threads() as pool:
                yield pool


ALL_CORES = Workers()


def awaited(future: Future[T], progress: Progress) -> T:
    """The future's result, unless the job is cancelled first."""
    while not wait([future], timeout=0.1).done:
        progress.check()
    return future.result()
