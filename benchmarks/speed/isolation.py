"""Each measurement gets a new process, and can have an empty cache."""

import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import ParamSpec, TypeVar
from unittest.mock import patch

from benchmarks.datasets import copy_file
from benchmarks.places import STORE
from milviewer import Progress
from milviewer.vision.backbones.weights import graph_path, install_backbone

P = ParamSpec("P")
T = TypeVar("T")


def in_new_process(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Nothing is imported or warmed up there but what the module of ``work`` imports."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *args, **kwargs).result()


@contextmanager
def empty_cache() -> Iterator[Path]:
    """Processes started within have a cache of only the backbone. Gives a folder for outputs."""
    install_backbone(Progress())
    backbone = graph_path()
    STORE.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(dir=STORE) as scratch,
        patch.dict(os.environ, MILVIEWER_CACHE=str(Path(scratch, "cache"))),
    ):
        copy_file(backbone, graph_path())
        yield Path(scratch)


def timed(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> tuple[float, T]:
    started = time.perf_counter()
    result = work(*args, **kwargs)
    return time.perf_counter() - started, result


def command_seconds(*arguments: str | Path) -> float:
    """One milviewer command, from the start of its process to its end."""
    command = [sys.executable, "-m", "milviewer", *map(str, arguments)]
    seconds, done = timed(subprocess.run, command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"milviewer {arguments[0]} failed:\n{done.stderr}")
    return seconds


def peak_memory() -> int:
    """The most bytes that this process has held, on Linux or macOS."""
    if sys.platform == "linux":
        # Linux's getrusage would count the parent's memory too.
        status = Path("/proc/self/status").read_text()
        return 1024 * int(status.partition("VmHWM:")[2].split()[0])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
