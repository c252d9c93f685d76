"""The targets for scale: time that grows with the count, and bounded memory."""

from collections.abc import Mapping
from dataclasses import dataclass

from benchmarks.command import Options
from benchmarks.tables import Row, at_most, duration, gigabytes, noted, times

_MOST_BYTES = 4e9
_NOISE = 1.1
METHOD = "Time may grow as the count does, with a tenth more for the noise of single runs."


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_memory: int


def sizes(options: Options) -> tuple[int, int]:
    return (30, 300) if options.quick else (10_000, 100_000)


def growth(costs: Mapping[int, Cost], what: str) -> list[Row]:
    (few, small), (many, large) = sorted(costs.items())
    return [
        noted(f"{few:,} {what}", small.seconds, duration),
        noted(f"{many:,} {what}", large.seconds, duration),
        at_most("growth in time", large.seconds / small.seconds, _NOISE * many / few, times),
        noted(f"peak memory at {few:,}", small.peak_memory, gigabytes),
        at_most(f"peak memory at {many:,}", large.peak_memory, _MOST_BYTES, gigabytes),
    ]
