"""From a picture to its regions, by the method that the settings name."""

from abc import ABC, abstractmethod
from functools import cache

import numpy as np
from PIL import Image

from milviewer.core.arrays import Floats, Pixels
from milviewer.core.progress import Progress
from milviewer.vision.backbones import backbone, network
from milviewer.vision.regions import classic
from milviewer.vision.regions.detail import tile_grid, tile_overlap
from milviewer.vision.regions.regions import Regions
from milviewer.vision.regions.settings import RegionSettings


class Extractor(ABC):
    """Finds and describes regions. Any thread may call it, and each call uses one core."""

    standardised: bool
    """Whether the features already share one scale."""
    noise: float = 0
    """How much a feature can vary by rounding alone."""
    _side: int

    def __init__(self, settings: RegionSettings) -> None:
        self._settings = settings

    @property
    def identity(self) -> str:
        """Names all that decides the vectors: equal identities give equal regions."""
        return f"{self._method()} detail={self._settings.detail}"

    @property
    def read_side(self) -> int:
        """The most pixels that it can use along a side."""
        return self._side * self._settings.detail

    @abstractmethod
    def prepare(self, progress: Progress) -> None:
        """Do the slow things that the first picture would otherwise wait for."""

    def extract(self, pixels: Pixels, progress: Progress | None = None) -> Regions:
        """The regions of all the picture's tiles. ``progress`` can cancel between tiles."""
        rows, columns = tile_grid(pixels.shape, self._settings.detail)
        side, shared = self._side, tile_overlap(self._settings) * network.PATCH
        stride = side - shared
        sheet = _resized(pixels, rows * stride + shared, columns * stride + shared)
        tiles = []
        for row, column in np.ndindex(rows, columns):
            if progress is not None:
                progress.check()
            frame = (
                slice(row / rows, (row + 1) / rows),
                slice(column / columns, (column + 1) / columns),
            )
            tile = sheet[row * stride :, column * stride :][:side, :side]
            tiles.append(self._describe(tile, frame))

        firsts = np.cumsum([0] + [len(tile.vectors) for tile in tiles])
        maps = [tile.map + first for tile, first in zip(tiles, firsts, strict=False)]
        joined = np.block([maps[row * columns : (row + 1) * columns] for row in range(rows)])
        weights = [tile.weights for tile in tiles if tile.weights is not None]
        return Regions(
            np.concatenate([tile.vectors for tile in tiles]),
            joined.astype(np.min_scalar_type(firsts[-1])),
            tiles[0].context if len(tiles) == 1 else self._context(pixels),
            np.concatenate(weights) if weights else None,
        )

    @abstractmethod
    def _method(self) -> str:
        """The identity, but for the detail."""

    @abstractmethod
    def _describe(self, tile: Pixels, frame: tuple[slice, slice]) -> Regions:
        """The regions of a square tile, which covers ``frame`` in shares of the picture."""

    @abstractmethod
    def _context(self, pixels: Pixels) -> Floats | None:
        """What describes a picture of several tiles as a whole."""


class _Classic(Extractor):
    standardised = False
    noise = 1e-3  # A grey picture's colour is such noise, and differs from machine to machine.
    _side = classic.SIDE

    def prepare(self, progress: Progress) -> None:
        self.extract(np.zeros((1, 1, 3), dtype=np.uint8), progress)

    @property
    def _count(self) -> int:
        return self._settings.regions or classic.DEFAULT_REGIONS

    def _method(self) -> str:
        return f"classic-{classic.VERSION} {self._settings.segmentation} regions={self._count}"

    def _describe(self, tile: Pixels, frame: tuple[slice, slice]) -> Regions:
        return classic.classic_regions(tile, self._settings.segmentation, self._count, frame)

    def _context(self, pixels: Pixels) -> None:
        return None


class _OriginalDinov2(Extractor):
    standardised = True
    _side = network.SIDE

    def prepare(self, progress: Progress) -> None:
        backbone.load_backbone(progress, self._settings.network)

    def _method(self) -> str:
        from milviewer.vision.regions.original_merging import DEFAULT_REGIONS, VERSION

        return self._named(VERSION, DEFAULT_REGIONS)

    def _named(self, merging: int, default_regions: int) -> str:
        used = self._settings.network
        return (
            f"dinov2-{used.size}@{used.revision[:8]}-{used.graph_version}.{merging} "
            f"regions={self._settings.regions or default_regions}"
        )

    def _describe(self, tile: Pixels, frame: tuple[slice, slice]) -> Regions:
        from milviewer.vision.regions.original_merging import merge_tokens

        class_token, patches, attention = backbone.embed(tile, self._settings.network)
        return merge_tokens(class_token, patches, self._settings.regions, attention=attention)

    def _context(self, pixels: Pixels) -> Floats | None:
        return self._describe(pixels, (slice(0, 1), slice(0, 1))).context


class _Dinov2(_OriginalDinov2):
    def extract(self, pixels: Pixels, progress: Progress | None = None) -> Regions:
        from milviewer.vision.regions.merging import merge_across_tiles

        regions = super().extract(pixels, progress)
        return regions if self._settings.detail == 1 else merge_across_tiles(regions)

    def _method(self) -> str:
        from milviewer.vision.regions.merging import DEFAULT_REGIONS, VERSION

        return self._named(VERSION, DEFAULT_REGIONS)

    def _describe(self, tile: Pixels, frame: tuple[slice, slice]) -> Regions:
        from milviewer.vision.regions.merging import merge_tokens

        class_token, patches, attention = backbone.embed(tile, self._settings.network)
        # The patches along a seam lack their surroundings, and the next tile has them inside.
        margin = tile_overlap(self._settings) // 2
        own = tuple(
            slice(margin * (span.start > 0), network.GRID - margin * (span.stop < 1))
            for span in frame
        )
        count = self._settings.regions
        return merge_tokens(class_token, patches[own], count, attention=attention[own])


@cache
def make_extractor(settings: RegionSettings) -> Extractor:
    """Cheap: the network is loaded when it is first needed."""
    if not settings.uses_backbone:
        return _Classic(settings)
    return _Dinov2(settings) if settings.extraction == "steady" else _OriginalDinov2(settings)


def _resized(pixels: Pixels, rows: int, columns: int) -> Pixels:
    return np.asarray(Image.fromarray(pixels).resize((columns, rows), Image.Resampling.BICUBIC))
