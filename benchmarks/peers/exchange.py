"""A peer script's side of a run: a job comes as JSON, and arrays go back."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np


def answer(work: Callable[..., dict[str, Any]]) -> None:
    """Do the job named on the command line. The clock starts after the peer's imports."""
    job, result = map(Path, sys.argv[1:])
    arguments = json.loads(job.read_text(encoding="utf-8"))
    started = time.perf_counter()
    arrays = work(**arguments)
    np.savez(result, seconds=time.perf_counter() - started, **arrays)
