"""The stage that turns a dataset into bags."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import xxhash

from milviewer.core.bags import Bags
from milviewer.core.errors import MilviewerError, UnreadableImage
from milviewer.core.progress import Progress
from milviewer.data.cache import Cache
from milviewer.data.dataset import Dataset, Skipped
from milviewer.data.images.depth import PixelScale
from milviewer.data.images.fitting import fit_reading, reading_notes
from milviewer.data.images.loading import Reading
from milviewer.data.images.survey import Survey, survey
from milviewer.vision.copies.search import NO_COPIES, Copies, near_copies
from milviewer.vision.copies.search import VERSION as SEARCH_VERSION
from milviewer.vision.copies.signatures import Signatures
from milviewer.workflow.extraction.describing import Describer, ImageDescriptor
from milviewer.workflow.extraction.extraction import Extraction, ImageExtraction
from milviewer.workflow.extraction.gathering import Gathering
from milviewer.workflow.pipeline.workers import Workers
from milviewer.workflow.settings import Settings


def extract(
    dataset: Dataset, settings: Settings, workers: Workers, progress: Progress
) -> Extraction:
    if dataset.table is not None:
        return _from_table(dataset, dataset.table)
    dataset, found, reading = surveyed(dataset, settings, workers, progress)
    describer = Describer(settings.regions, reading, signs=settings.evaluation.group_copies)
    return _described(dataset, found, describer, workers, progress)


def partly_extracted(
    dataset: Dataset, described: Mapping[int, ImageDescriptor], describer: Describer
) -> ImageExtraction:
    """An extraction that numbers all the images, of which only these have regions yet."""
    images, count, gathering = sorted(described), len(dataset), Gathering()
    sizes, shapes, digests = np.zeros(count, np.int64), np.zeros((count, 2), np.int64), [""] * count
    for image in images:
        gathering.add(described[image].regions)
        shapes[image], digests[image] = described[image].shape, described[image].digest
    bags, context = gathering.bags(describer.settings), None
    sizes[images] = bags.sizes
    if bags.context is not None:
        context = np.zeros((count, bags.context.shape[1]), bags.context.dtype)
        context[images] = bags.context
    bags = replace(bags, starts=np.cumsum(sizes) - sizes, sizes=sizes, context=context)
    return ImageExtraction(
        dataset, bags, tuple(digests), {}, NO_COPIES, describer, shapes, (None,) * count
    )


def _copies(signatures: Signatures, progress: Progress) -> Copies:
    key = f"copies-{SEARCH_VERSION}|{signatures.identity}"
    (entry,) = Cache().get_many([key])
    if entry is not None:
        return Copies(**entry)
    copies = near_copies(signatures, progress)
    Cache().put_many({key: vars(copies)})
    return copies


def surveyed(
    dataset: Dataset, settings: Settings, workers: Workers, progress: Progress
) -> tuple[Dataset, Survey, Reading]:
    """The dataset with notes on its pixels, its survey, and how its pictures are to be read."""
    with workers.for_algebra():
        found = survey(dataset.pictures, settings.reading, Cache(), progress)
    # The final model does not learn from a test folder, which so has no say in its scale.
    splits = dataset.splits or [None] * len(dataset)
    learned = [image for image, split in enumerate(splits) if split != "test"]
    # Nor do unlabelled pictures move a quantile. A bit depth must hold them too.
    if settings.reading.brightness == "quantiles":
        learned = [image for image in learned if dataset.labels[image] is not None] or learned
    reading = fit_reading([found.measures[image] for image in learned], settings.reading)
    if notes := reading_notes(dataset.names, found.measures, reading):
        dataset = replace(dataset, notes=(*dataset.notes, *notes))
    return dataset, found, reading


def _described(
    dataset: Dataset,
    found: Survey,
    describer: Describer,
    workers: Workers,
    progress: Progress,
) -> ImageExtraction:
    pictures, digests = dataset.pictures, list(found.digests)
    gathering, signatures = Gathering(), Signatures(len(pictures))
    read, shapes, problems = [], [], {}
    for image, answer in enumerate(
        describer.describe_all(pictures, found.digests, workers, progress)
    ):
        if isinstance(answer, UnreadableImage):
            problems[image] = answer.reason
            continue
        read.append(image)
        digests[image] = answer.digest
        shapes.append(answer.shape)
        gathering.add(answer.regions)
        if describer.signs and answer.signature is not None:
            signatures.add(answer.signature)
    unreadable = {dataset.names[image]: digests[image] for image in problems}
    dataset = without_unreadable(dataset, problems)
    if not read:
        first = dataset.skipped[-1:]
        cause = "".join(f" ({skipped.path}: {skipped.reason})" for skipped in first)
        raise MilviewerError(f"No image in {dataset.source} can be read{cause}: check the files.")
    with workers.for_algebra():
        copies = _copies(signatures, progress) if describer.signs else NO_COPIES
    # The search and the vectors each take gigabytes in a large set, so they take turns.
    del signatures
    known = tuple(digests[image] or "" for image in read)
    return ImageExtraction(
        dataset,
        gathering.bags(describer.settings),
        known,
        unreadable,
        copies,
        describer,
        np.array(shapes),
        tuple(found.measures[image] for image in read),
    )


def rescaled(
    old: Extraction, scale: PixelScale, workers: Workers, progress: Progress
) -> Extraction:
    """The same images, with those of high bit depth described at this scale."""
    if not isinstance(old, ImageExtraction):
        return old
    count = len(old.dataset)
    scaled = [n for n, one in enumerate(old.measures) if one and (one.whole or scale.channels)]
    found = Survey(tuple(old.digests[n] for n in scaled), tuple(old.measures[n] for n in scaled))
    describer = Describer(old.describer.settings, replace(old.reading, scale=scale))
    new = _described(old.dataset.take(scaled), found, describer, workers, progress)
    if len(new.dataset) < len(scaled):
        lost = new.dataset.skipped[-1]
        raise MilviewerError(
            f"Cannot read {lost.path} any more: {lost.reason}. Open the data again."
        )
    if new.digests != found.digests:
        raise MilviewerError("A picture has changed since it was read: open the data again.")
    bags = new.bags
    if len(scaled) < count:
        order = np.arange(count)
        order[scaled] = count + np.arange(len(scaled))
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
    return Extraction(dataset, table, _bag_digests(table), {}, NO_COPIES)


def content_digests(
    dataset: Dataset, settings: Settings, progress: Progress
) -> tuple[str | None, ...]:
    """The digests that an extraction would have, for far less work."""
    if dataset.table is not None:
        return _bag_digests(dataset.table)
    return survey(dataset.pictures, settings.reading, Cache(), progress).digests


def _bag_digests(bags: Bags) -> tuple[str, ...]:
    """Equal for bags that hold the same instances, in whatever order."""
    return tuple(
        xxhash.xxh3_128_hexdigest(b"".join(sorted(instance.tobytes() for instance in bag)))
        for bag in bags
    )
