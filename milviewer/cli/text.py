"""Plain-text tables for a terminal."""

import re
import sys
from collections.abc import Sequence
from typing import TextIO

from milviewer.core.files import writing_to_pipe

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def say(text: str, stream: TextIO, end: str = "\n") -> None:
    """Raises `BrokenPipeError` if the stream's reader has gone."""
    with writing_to_pipe():
        print(text, end=end, file=stream, flush=True)


def printable(text: str) -> str:
    """Users' names stay text: a line break or an escape in one is spelled out."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def table(rows: Sequence[Sequence[object]], words: Sequence[int] = (0,)) -> str:
    """Columns of figures flush right, and the columns in ``words`` flush left."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    pads = [str.ljust if column in words else str.rjust for column in range(len(widths))]
    lines = (
        "  ".join(pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True))
        for row in cells
    )
    return "\n".join(f"  {line}".rstrip() for line in lines)


def tell(text: str) -> None:
    """On a terminal, the line takes the progress bar's place."""
    say("\r\x1b[K" * sys.stderr.isatty() + text, sys.stderr)
