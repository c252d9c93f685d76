"""The stage that turns a dataset into bags."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from milviewer.core.arrays import Floats, Ints
from milviewer.core.bags import Bags
from milviewer.core.errors import MilviewerError, UnreadableImage
from milviewer.core.progress import Progress
from milviewer.data.cache import Cache
from milviewer.data.dataset import Dataset, Skipped, pairs_of_equal
from milviewer.data.images.depth import PixelScale
from milviewer.data.images.survey import Survey, survey
from milviewer.vision.copies.search import near_copies
from milviewer.vision.regions.extractor import make_extractor
from milviewer.vision.regions.settings import RegionSettings
from milviewer.workflow.pipeline.describing import Describer
from milviewer.workflow.pipeline.workers import Workers

_BLOCK_BYTES = 40_000_000
_NO_PAIRS = np.empty((0, 2), np.int64)


@dataclass(frozen=True, eq=False)
class Extraction:
    """Bag ``i`` is image ``i`` of ``dataset``, and ``bags.owners[row]`` is a region's image."""

    dataset: Dataset
    """Without the files that proved unreadable, which have joined its ``skipped``."""
    bags: Bags
    digests: tuple[str, ...]
    """Equal for equal content."""
    near_copies: Ints
    """(pairs, 2)"""
    describer: Describer | None = None
    """None for a bag table."""
    shapes: Ints | None = None
    """(images, 2): full height and width."""
    extents: Floats | None = None
    """(images, 3): what `PixelScale.covering` takes."""
    _rescaled: dict[PixelScale, "Extraction"] = field(default_factory=dict, init=False, repr=False)

    @property
    def scale(self) -> PixelScale:
        return PixelScale() if self.describer is None else self.describer.scale

    @cached_property
    def exact_copies(self) -> Ints:
        return pairs_of_equal(self.digests)

    @cached_property
    def content(self) -> bytes:
        """The digests, as a fingerprint takes them."""
        return ascii(self.digests).encode()

    def scale_of(self, images: Ints) -> PixelScale:
        """The scale that these images would have on their own."""
        return self.scale if self.extents is None else PixelScale.covering(self.extents[images])

    def at_scale(self, scale: PixelScale, workers: Workers, progress: Progress) -> "Extraction":
        """The same images, with the deep ones described at this scale."""
        if scale == self.scale:
            return self
        if scale not in self._rescaled:
            self._rescaled[scale] = _rescaled(self, scale, workers, progress)
        return self._rescaled[scale]

    def region_map(self, image: int) -> Ints | None:
        """Where an image's regions lie. Maps stay in the cache, so that memory stays small."""
        if self.describer is None:
            return None
        return self.describer.recall(self.dataset.path(image), self.digests[image]).regions.map

    def locate(self, row: int) -> tuple[int, int]:
        """The image that a row of the matrix belongs to, and which of its regions it is."""
        image = int(np.searchsorted(self.bags.starts, row, side="right")) - 1
        return image, int(row - self.bags.starts[image])


class _Stack:
    """Rows that come one lot at a time, joined at the end without being held twice.

    The blocks are large enough for the system to take each back as soon as it has been copied.
    """

    def __init__(self) -> None:
        self._blocks: list[NDArray[Any]] = []
        self._filled: list[int] = []

    def add(self, rows: NDArray[Any]) -> None:
        if not self._blocks or self._filled[-1] + len(rows) > len(self._blocks[-1]):
            length = max(len(rows), _BLOCK_BYTES // rows[:1].nbytes)
            self._blocks.append(np.empty((length, *rows.shape[1:]), rows.dtype))
            self._filled.append(0)
        self._blocks[-1][self._filled[-1] :][: len(rows)] = rows
        self._filled[-1] += len(rows)

    def joined(self) -> NDArray[Any]:
        """All the rows, which leaves the stack empty."""
        end = sum(self._filled)
        matrix = np.empty((end, *self._blocks[0].shape[1:]), self._blocks[0].dtype)
        while self._blocks:
            count = self._filled.pop()
            matrix[end - count : end] = self._blocks.pop()[:count]
            end -= count
        return matrix

    def __bool__(self) -> bool:
        return bool(self._blocks)


def extract(
    dataset: Dataset, settings: RegionSettings, workers: Workers, progress: Progress
) -> Extraction:
    if dataset.table is not None:
        return _from_table(dataset, dataset.table)
    with workers.for_algebra():
        found = survey(dataset.paths, Cache(), progress)
    # The final model does not learn from a test folder, which so has no say in its scale.
    learned = np.array([split != "test" for split in dataset.splits or [None] * len(dataset)], bool)
    describer = Describer(settings, PixelScale.covering(found.extents[learned]))
    extraction, signatures = _described(dataset, found, describer, workers, progress)
    with workers.for_algebra():
        return replace(extraction, near_copies=near_copies(signatures, progress))


def _described(
    dataset: Dataset, found: Survey, describer: Describer, workers: Workers, progress: Progress
) -> tuple[Extraction, Ints]:
    """The extraction with no near-copies yet, and the signatures to look for them in."""
    paths, digests = dataset.paths, found.digests
    vectors, weights, contexts, signatures = _Stack(), _Stack(), _Stack(), _Stack()
    read, sizes, shapes, problems = [], [], [], {}
    for image, answer in enumerate(describer.describe_all(paths, digests, workers, progress)):
        if isinstance(answer, UnreadableImage):
            problems[image] = answer.reason
            continue
        read.append(image)
        sizes.append(len(answer.regions.vectors))
        shapes.append(answer.shape)
        vectors.add(answer.regions.vectors)
        signatures.add(answer.signature[None])
        if answer.regions.weights is not None:
            weights.add(answer.regions.weights)
        if answer.regions.context is not None:
            contexts.add(answer.regions.context[None])
    dataset = without_unreadable(dataset, problems)
    if not read:
        first = dataset.skipped[-1:]
        cause = "".join(f" ({skipped.path}: {skipped.reason})" for skipped in first)
        raise MilviewerError(f"No image in {dataset.source} can be read{cause}: check the files.")
    bags = Bags.packed(
        vectors.joined(),
        sizes,
        weights=weights.joined() if weights else None,
        context=contexts.joined() if contexts else None,
        standardised=make_extractor(describer.settings).standardised,
    )
    known = tuple(digests[image] or paths[image].as_posix() for image in read)
    made = Extraction(
        dataset, bags, known, _NO_PAIRS, describer, np.array(shapes), found.extents[read]
    )
    return made, signatures.joined()


def _rescaled(
    old: Extraction, scale: PixelScale, workers: Workers, progress: Progress
) -> Extraction:
    assert old.describer is not None
    assert old.extents is not None
    deep, count = np.flatnonzero(~np.isnan(old.extents[:, 0])), len(old.dataset)
    found = Survey(tuple(old.digests[image] for image in deep), old.extents[deep])
    describer = replace(old.describer, scale=scale)
    new, _ = _described(old.dataset.take(deep), found, describer, workers, progress)
    if len(new.dataset) < len(deep):
        lost = new.dataset.skipped[-1]
        raise MilviewerError(
            f"Cannot read {lost.path} any more: {lost.reason}. Open the data again."
        )
    bags = new.bags
    if len(deep) < count:
        order = np.arange(count)
        order[deep] = count + np.arange(len(deep))
        bags = Bags.joined([Bags.joined([old.bags, bags]).take(order)])
    return replace(old, bags=bags, describer=describer)


def without_unreadable(dataset: Dataset, problems: Mapping[int, str]) -> Dataset:
    """The dataset with some images moved to its skipped files, each for its reason."""
    if not problems:
        return dataset
    skipped = [Skipped(dataset.names[image], reason) for image, reason in problems.items()]
    kept = dataset.take([image for image in range(len(dataset)) if image not in problems])
    return replace(kept, skipped=(*dataset.skipped, *skipped))


def _from_table(dataset: Dataset, table: Bags) -> Extraction:
    if not np.array_equal(table.rows, np.arange(len(table.instances))):
        table = Bags.joined([table])
    return Extraction(dataset, table, bag_digests(table), _NO_PAIRS)


def bag_digests(bags: Bags) -> tuple[str, ...]:
    """Equal for bags that hold the same instances, in whatever order."""
    return tuple(
        xxhash.xxh3_128_hexdigest(b"".join(sorted(instance.tobytes() for instance in bag)))
        for bag in bags
    )
