"""An account of every file in a dataset, without learning anything."""

from dataclasses import dataclass, replace

from milviewer.core.errors import UnreadableImage
from milviewer.core.options import AUTO
from milviewer.core.phrases import listed, quoted
from milviewer.core.progress import Progress
from milviewer.data.dataset import Skipped
from milviewer.data.images.image_files import ImageFiles
from milviewer.data.images.loading import Reading, read_reduced
from milviewer.workflow.extraction.extracting import surveyed, without_unreadable
from milviewer.workflow.inputs.labelling import UNLABELLED
from milviewer.workflow.inputs.study import Study
from milviewer.workflow.pipeline.grouping import named_groups, testable_classes
from milviewer.workflow.pipeline.workers import Workers


@dataclass(frozen=True)
class Account:
    images: int
    masks: int
    classes: dict[str, int]
    unlabelled: int
    excluded: int
    groups: int
    splits: dict[str, int]
    too_small: tuple[str, ...]
    skipped: tuple[Skipped, ...]
    notes: tuple[str, ...]


def check(study: Study, workers: Workers, progress: Progress) -> Account:
    """Decode every image, as a run would."""
    dataset = study.dataset
    if not dataset.kind.has_pictures:
        return account_of(study)
    dataset, _, reading = surveyed(dataset, study.settings, workers, progress)
    progress.start("Reading images", len(dataset))
    problems = workers.map(lambda files: _problem(files, reading), dataset.pictures, progress)
    readable = without_unreadable(
        dataset, {i: why for i, why in enumerate(problems) if why is not None}
    )
    return account_of(replace(study, dataset=readable))


def _problem(files: ImageFiles, reading: Reading) -> str | None:
    try:
        read_reduced(files, 32, reading)
    except UnreadableImage as error:
        return error.reason
    return None


def account_of(study: Study) -> Account:
    dataset, labelling = study.dataset, study.labelling
    too_small = _too_small(study)
    notes = [*study.news, *dataset.notes]
    if study.obstacle is not None:
        notes.append(study.obstacle)
    else:
        notes += normal_notes(study)
    if too_small:
        notes.append(
            f"Too small to evaluate, with one {study.unit} or group only: {listed(too_small)}. "
            "Add more."
        )
    splits = dataset.splits or ()
    return Account(
        images=len(dataset),
        masks=sum(len(dataset.masks.get(name, ())) for name in dataset.names),
        classes={name: count for name, count in labelling.counts.items() if count},
        unlabelled=int((labelling.labels == UNLABELLED).sum()),
        excluded=int(labelling.excluded.sum()),
        groups=len(set(dataset.groups or ()) - {None}),
        splits={name: splits.count(name) for name in ("train", "val", "test") if name in splits},
        too_small=too_small,
        skipped=dataset.skipped,
        notes=tuple(dict.fromkeys(notes)),
    )


def normal_notes(study: Study) -> list[str]:
    """Says which class was taken as the normal one, unless the user named it."""
    if study.normal is None or study.settings.normal.normal != AUTO:
        return []
    name = quoted(study.labelling.classes[study.normal])
    if len(study.labelling.classes_of(study.training)) == 1:
        return [f"{name} is the only class to learn from, so whatever is unlike it is unusual."]
    return [
        f"{name} is taken as the normal class: to change that, choose another (--set normal=…)."
    ]


def _too_small(study: Study) -> tuple[str, ...]:
    testable = testable_classes(named_groups(study.dataset), study.labelling)
    counts = zip(study.labelling.counts.items(), testable, strict=True)
    return tuple(name for (name, count), enough in counts if count and not enough)
