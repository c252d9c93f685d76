"""From image files to their regions: in parallel, in order, and through the cache."""

from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from milviewer.core.cores import single_threaded_blas
from milviewer.core.errors import UnreadableImage
from milviewer.core.progress import Progress
from milviewer.data.cache import Cache
from milviewer.data.images.image_files import ImageFiles
from milviewer.data.images.loading import Reading, read_hashed
from milviewer.vision.copies.signatures import VERSION as SIGNATURE_VERSION
from milviewer.vision.copies.signatures import signature
from milviewer.vision.regions import channels
from milviewer.vision.regions.extractor import make_extractor
from milviewer.vision.regions.regions import Regions
from milviewer.vision.regions.settings import RegionSettings
from milviewer.workflow.pipeline.workers import Workers, awaited

_BLOCK = 256
"""How many images are looked up at once, and how far the workers may run ahead."""
_STORE_EVERY = 32
_FINISHING_SECONDS = 0.3


@dataclass(frozen=True, eq=False)
class ImageDescriptor:
    """All that is kept of one image."""

    regions: Regions
    signature: NDArray[Any] | None
    """Only the search for near-copies needs it."""
    shape: tuple[int, int]
    digest: str
    """Of the bytes that were decoded, which alone may key it in the cache."""
    is_partial: bool
    """Whether its file has further frames or pages."""

    @classmethod
    def from_entry(cls, entry: dict[str, NDArray[Any]], digest: str) -> "ImageDescriptor":
        rows, columns = entry["shape"].tolist()
        regions = Regions(
            entry["vectors"], entry["map"], entry.get("context"), entry.get("weights")
        )
        return cls(regions, entry.get("signature"), (rows, columns), digest, "partial" in entry)

    def entry(self) -> dict[str, NDArray[Any]]:
        arrays = {name: array for name, array in vars(self.regions).items() if array is not None}
        arrays |= {"partial": np.array(True)} if self.is_partial else {}
        arrays |= {} if self.signature is None else {"signature": self.signature}
        return arrays | {"shape": np.array(self.shape)}


@dataclass(frozen=True)
class Describer:
    """Treats every image alike, whether it is for training or new, here or on a cluster."""

    settings: RegionSettings
    reading: Reading
    signs: bool = False
    """Whether descriptions must have their signatures."""

    @property
    def identity(self) -> str:
        return make_extractor(self.settings).identity

    def describe(self, files: ImageFiles, progress: Progress | None = None) -> ImageDescriptor:
        extractor = make_extractor(self.settings)
        reduced, digest = read_hashed(files, extractor.read_side, self.reading)
        with single_threaded_blas():
            if reduced.channels is None:
                regions = extractor.extract(reduced.pixels, progress)
            else:
                regions = channels.extract_channels(extractor, reduced.channels, progress)
            signed = signature(reduced.pixels) if self.signs else None
        return ImageDescriptor(regions, signed, reduced.full_shape, digest, reduced.is_partial)

    def are_cached(self, digests: Sequence[str | None]) -> list[bool]:
        return [bool(hit) for hit in Cache().get_many([self._key(digest) for digest in digests])]

    def recall(self, files: ImageFiles, digest: str | None) -> ImageDescriptor:
        """The description of a picture that had this digest, from the cache if it is there."""
        (entry,) = Cache().get_many([self._key(digest)])
        if digest and entry:
            return ImageDescriptor.from_entry(entry, digest)
        described = self.describe(files)
        if digest and described.digest != digest:
            raise UnreadableImage(files.path, "it has changed since it was read: read it again")
        return described

    def describe_all(
        self,
        pictures: Sequence[ImageFiles],
        digests: Sequence[str | None],
        workers: Workers,
        progress: Progress,
    ) -> Generator[ImageDescriptor | UnreadableImage, None, None]:
        """Yield an answer for each picture, in order. Those with no digest pass the cache by."""
        make_extractor(self.settings).prepare(progress)
        progress.start("Finding regions", len(pictures))
        waiting: deque[ImageDescriptor | Future[ImageDescriptor]] = deque()
        fresh: dict[str, dict[str, NDArray[Any]]] = {}
        # A progress cannot travel to another process.
        describe = partial(self.describe, progress=None if workers.executor else progress.quiet())
        cache = Cache()
        with workers.for_images() as pool:
            try:
                for done in range(len(pictures)):
                    while len(waiting) < _BLOCK and (first := done + len(waiting)) < len(pictures):
                        known = digests[first : first + _BLOCK]
                        hits = cache.get_many([self._key(digest) for digest in known])
                        for n, (digest, hit) in enumerate(zip(known, hits, strict=True), first):
                            old = ImageDescriptor.from_entry(hit, digest or "") if hit else None
                            if old is None:
                                waiting.append(pool.submit(describe, pictures[n]))
                            elif self.signs and old.signature is None:
                                waiting.append(pool.submit(self._signed, pictures[n], old))
                            else:
                                waiting.append(old)
                    answer = _settled(waiting[0], progress)
                    is_new = answer is not waiting.popleft()
                    if is_new and digests[done] and isinstance(answer, ImageDescriptor):
                        fresh[self._key(answer.digest)] = answer.entry()
                    if len(fresh) >= _STORE_EVERY:
                        cache.put_many(fresh)
                        fresh.clear()
                    yield answer
                    progress.advance()
            finally:
                late = [one for one in _stopped(waiting) if one.digest in digests]
                fresh |= {self._key(one.digest): one.entry() for one in late}
                cache.put_many(fresh)

    def _signed(self, files: ImageFiles, known: ImageDescriptor) -> ImageDescriptor:
        reduced, digest = read_hashed(files, make_extractor(self.settings).read_side, self.reading)
        if digest != known.digest:
            return self.describe(files)
        with single_threaded_blas():
            return replace(known, signature=signature(reduced.pixels))

    def _key(self, digest: str | None) -> str:
        return f"{self._method}|{digest}" if digest else ""

    @cached_property
    def _method(self) -> str:
        views = f" views-{channels.VERSION}" if self.reading.channels else ""
        return f"{SIGNATURE_VERSION}|{self.identity}{views}|{self.reading.identity}"


def _stopped(waiting: deque[ImageDescriptor | Future[ImageDescriptor]]) -> list[ImageDescriptor]:
    """Cancel what has not begun. The rest is worth keeping, since an edit starts the job again."""
    begun = [one for one in waiting if isinstance(one, Future) and not one.cancel()]
    return [one.result() for one in wait(begun, _FINISHING_SECONDS).done if not one.exception()]


def _settled(
    coming: ImageDescriptor | Future[ImageDescriptor], progress: Progress
) -> ImageDescriptor | UnreadableImage:
    try:
        return coming if isinstance(coming, ImageDescriptor) else awaited(coming, progress)
    except UnreadableImage as error:
        return error
