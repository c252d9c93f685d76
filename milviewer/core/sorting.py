"""Sorting many names without stalling other threads."""

import heapq
from collections.abc import Iterable
from itertools import islice
from typing import TypeVar

T = TypeVar("T", str, tuple[str, str])

_PIECE = 8192


def sorted_in_pieces(items: Iterable[T]) -> list[T]:
    """``sorted(items)``, which would hold the GIL from start to end."""
    rest = iter(items)
    pieces = []
    while piece := sorted(islice(rest, _PIECE)):
        pieces.append(piece)
    return list(heapq.merge(*pieces))
