"""From image files to their regions: in parallel, in order, and through the cache."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from milviewer.core.cores import single_threaded_blas
from milviewer.core.errors import UnreadableImage
from milviewer.core.progress import Progress
from milviewer.data.cache import Cache
from milviewer.data.images.depth import PixelScale
from milviewer.data.images.loading import read_reduced
from milviewer.vision.copies.search import VERSION as SIGNATURE_VERSION
from milviewer.vision.copies.search import signature
from milviewer.vision.regions.extractor import make_extractor
from milviewer.vision.regions.regions import Regions
from milviewer.vision.regions.settings import RegionSettings
from milviewer.workflow.pipeline.workers import Workers, awaited

_BLOCK = 256
"""How many images are looked up at once, and how far the workers may run ahead."""
_STORE_EVERY = 32


@dataclass(frozen=True, eq=False)
class ImageDescriptor:
    """All that is kept of one image."""

    regions: Regions
    signature: NDArray[Any]
    shape: tuple[int, int]

    @classmethod
    def from_entry(cls, entry: dict[str, NDArray[Any]]) -> "ImageDescriptor":
        rows, columns = entry["shape"].tolist()
        regions = Regions(
            entry["vectors"], entry["map"], entry.get("context"), entry.get("weights")
        )
        return cls(regions, entry["signature"], (rows, columns))

    def entry(self) -> dict[str, NDArray[Any]]:
        arrays = {name: array for name, array in vars(self.regions).items() if array is not None}
        return arrays | {"signature": self.signature, "shape": np.array(self.shape)}


@dataclass(frozen=True)
class Describer:
    """Treats every image alike, whether it is for training or new, here or on a cluster."""

    settings: RegionSettings
    scale: PixelScale

    @property
    def identity(self) -> str:
        return make_extractor(self.settings).identity

    def describe(self, path: Path, progress: Progress | None = None) -> ImageDescriptor:
        extractor = make_extractor(self.settings)
        reduced = read_reduced(path, extractor.read_side, self.scale)
        with single_threaded_blas():
            regions = extractor.extract(reduced.pixels, progress)
            return ImageDescriptor(regions, signature(reduced.pixels), reduced.full_shape)

    def recall(self, path: Path, digest: str) -> ImageDescriptor:
        """One image's description, from the cache if it is still there."""
        (entry,) = Cache().get_many([self._key(digest)])
        return self.describe(path) if entry is None else ImageDescriptor.from_entry(entry)

    def describe_all(
        self,
        paths: Sequence[Path],
        digests: Sequence[str | None],
        workers: Workers,
        progress: Progress,
    ) -> Iterator[ImageDescriptor | UnreadableImage]:
        """Yield an answer for each path, in order. Those with no digest pass the cache by."""
        make_extractor(self.settings).prepare(progress)
        progress.start("Finding regions", len(paths))
        waiting: deque[tuple[str, ImageDescriptor | Future[ImageDescriptor]]] = deque()
        fresh: dict[str, dict[str, NDArray[Any]]] = {}
        # A progress cannot travel to another process.
        describe = partial(self.describe, progress=None if workers.executor else progress.quiet())
        cache = Cache()
        with workers.for_images() as pool:
            try:
                for done in range(len(paths)):
                    while len(waiting) < _BLOCK and (first := done + len(waiting)) < len(paths):
                        keys = [self._key(digest) for digest in digests[first : first + _BLOCK]]
                        block = paths[first : first + _BLOCK]
                        for key, path, hit in zip(keys, block, cache.get_many(keys), strict=True):
                            known = ImageDescriptor.from_entry(hit) if hit else None
                            waiting.append((key, known or pool.submit(describe, path)))
                    key, coming = waiting.popleft()
                    answer = _settled(coming, progress)
                    if key and answer is not coming and isinstance(answer, ImageDescriptor):
                        fresh[key] = answer.entry()
                    if len(fresh) >= _STORE_EVERY:
                        cache.put_many(fresh)
                        fresh.clear()
                    yield answer
                    progress.advance()
            finally:
                for _, coming in waiting:
                    if isinstance(coming, Future):
                        coming.cancel()
                cache.put_many(fresh)

    def _key(self, digest: str | None) -> str:
        return f"{SIGNATURE_VERSION}|{self.identity}|{self.scale}|{digest}" if digest else ""


def _settled(
    coming: ImageDescriptor | Future[ImageDescriptor], progress: Progress
) -> ImageDescriptor | UnreadableImage:
    try:
        return coming if isinstance(coming, ImageDescriptor) else awaited(coming, progress)
    except UnreadableImage as error:
        return error
