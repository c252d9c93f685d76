"""Joining the regions of many pictures into one matrix, without holding them twice."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from milviewer.core.bags import Bags
from milviewer.core.spool import Spool
from milviewer.vision.regions.extractor import make_extractor
from milviewer.vision.regions.regions import Regions
from milviewer.vision.regions.settings import RegionSettings

_BLOCK_BYTES = 40_000_000


class Gathering:
    """Takes one picture's regions at a time, and gives a bag for each."""

    def __init__(self) -> None:
        self._vectors, self._weights, self._contexts, self._areas = (_Stack() for _ in range(4))
        self._sizes: list[int] = []

    def add(self, regions: Regions) -> None:
        self._sizes.append(len(regions.vectors))
        self._vectors.add(regions.vectors)
        self._areas.add(regions.areas)
        if regions.weights is not None:
            self._weights.add(regions.weights)
        if regions.context is not None:
            self._contexts.add(regions.context[None])

    def bags(self, settings: RegionSettings) -> Bags:
        """It can be called once."""
        extractor = make_extractor(settings)
        return Bags.packed(
            self._vectors.joined(),
            self._sizes,
            weights=self._weights.joined() if self._weights else None,
            context=self._contexts.joined() if self._contexts else None,
            standardised=extractor.standardised,
            noise=extractor.noise,
            areas=self._areas.joined(),
        )


class _Stack:
    """Rows that come one lot at a time. Many wait in a temporary file until they are joined."""

    def __init__(self) -> None:
        self._file = Spool(_BLOCK_BYTES)
        self._count, self._like = 0, np.empty(0)

    def add(self, rows: NDArray[Any]) -> None:
        self._file.append(rows.tobytes())
        self._count, self._like = self._count + len(rows), rows

    def joined(self) -> NDArray[Any]:
        """All the rows. The file shrinks as they are read, since it may itself lie in memory."""
        matrix = np.empty((self._count, *self._like.shape[1:]), self._like.dtype)
        content = matrix.ravel().view(np.uint8)
        for start in reversed(range(0, len(content), _BLOCK_BYTES)):
            self._file.seek(start)
            self._file.readinto(content[start:].data)
            self._file.truncate(start)
        return matrix

    def __bool__(self) -> bool:
        return bool(self._count)
