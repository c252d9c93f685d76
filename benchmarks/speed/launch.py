"""How long the program takes to start."""

import subprocess
import sys
import time
from collections.abc import Iterator
from statistics import median

from benchmarks.command import Options
from benchmarks.places import CHECKOUT
from benchmarks.speed.isolation import command_seconds
from benchmarks.tables import Table, at_most, duration, targets


def starting_up(options: Options) -> Iterator[Table]:
    """launch to a drawn window, and --help"""
    runs = range(1 if options.quick else 5)
    window, usage = (
        median(_to_window() for _ in runs),
        median(command_seconds("--help") for _ in runs),
    )
    yield targets(
        "Starting",
        [
            at_most("launch to a drawn window", window, 1.5, duration),
            at_most("`milviewer --help`", usage, 0.3, duration),
        ],
        f"From before Python starts; the median of {len(runs)}.",
    )


def _to_window() -> float:
    started = time.time()
    drawn = subprocess.check_output(
        [sys.executable, "-m", "benchmarks.speed.starting"], cwd=CHECKOUT
    )
    return float(drawn) - started
