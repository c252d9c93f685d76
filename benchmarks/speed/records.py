"""What was seen in several windows, as a table and against the targets."""

from collections.abc import Mapping

from benchmarks.speed.tour import CANCEL, METHOD
from benchmarks.speed.watch import Record
from benchmarks.tables import (
    Row,
    Table,
    a_second,
    at_least,
    at_most,
    duration,
    gigabytes,
    side_by_side,
)

_LONGEST_STALL, _LONGEST_CANCEL, _FRAME_RATE = 0.05, 1.0, 60
_FILE_STEPS, _LONGEST_FILE_STALL = ("opening", "saving", "export", "report"), 0.25


def steps_table(title: str, records: Mapping[str, Record], method: str) -> Table:
    """A column for each record."""
    screen = next(iter(records.values())).screen
    return side_by_side(
        title,
        {name: _cells(record) for name, record in records.items()},
        f"{method} Each step's time, the median if it is repeated, and its longest stall in "
        f"brackets. {METHOD} Screen: {screen}.",
    )


def smoothness(name: str, record: Record) -> list[Row]:
    """The worst stall and Cancel, each with the step that it came from, and the frame rates."""
    cancels = {step: max(s) for step, s in record.seconds.items() if step.startswith(CANCEL)}
    stall = max(record.stalls, key=lambda step: record.stalls[step] / _allowed(step))
    rows = [
        at_most(f"{name}: longest stall ({stall})", record.stalls[stall], _allowed(stall), duration)
    ]
    if cancels:
        slowest = max(cancels, key=cancels.__getitem__)
        rows.append(
            at_most(f"{name}: slowest {slowest}", cancels[slowest], _LONGEST_CANCEL, duration)
        )
    return rows + [
        at_least(f"{name}: frames, {step}", rate, _FRAME_RATE, a_second)
        for step, rate in record.frame_rates.items()
    ]


def _cells(record: Record) -> dict[str, str]:
    cells = {}
    for step in record.seconds:
        rate = record.frame_rates.get(step)
        figure = duration(record.typical(step)) if rate is None else f"{rate:.0f} frames a second"
        cells[step] = f"{figure} ({_stall(step, record.stalls[step])})"
    untimed = {
        step: f"({_stall(step, s)})" for step, s in record.stalls.items() if step not in cells
    }
    return cells | untimed | {"peak memory": gigabytes(record.peak_memory)}


def _allowed(step: str) -> float:
    return _LONGEST_FILE_STALL if step.startswith(_FILE_STEPS) else _LONGEST_STALL


def _stall(step: str, seconds: float) -> str:
    return f"**{duration(seconds)}**" if seconds > _allowed(step) else duration(seconds)
