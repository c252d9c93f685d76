"""New images or bags through a model, with an answer for every one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from milviewer.core.arrays import Floats, Ints
from milviewer.core.bags import Bags
from milviewer.core.errors import MilviewerError, UnreadableImage
from milviewer.core.files import is_folder
from milviewer.core.progress import Progress
from milviewer.data.images.image_files import ImageFiles
from milviewer.data.tables.bags.reading import is_bag_table, read_bag_table
from milviewer.vision.maps.class_map import Spot
from milviewer.workflow.extraction.describing import ImageDescriptor
from milviewer.workflow.inference.explanation import CasePart
from milviewer.workflow.inference.maps import MEASURES, measure_cells
from milviewer.workflow.inference.model import Model
from milviewer.workflow.inputs.cases import cases_to_classify
from milviewer.workflow.inputs.sources import in_feature_order
from milviewer.workflow.pipeline.workers import ALL_CORES, Workers, awaited

_BATCH = 16


@dataclass(frozen=True, eq=False)
class Classification:
    """One input's class, or the ``problem`` that kept it from having one."""

    name: str
    files: ImageFiles | None = None
    """None for a table's bag."""
    label: str | None = None
    probabilities: Floats | None = None
    confidence: float | None = None
    """The probability of ``label``."""
    unfamiliar: bool = False
    problem: str | None = None
    bag: Bags | None = None
    """With ``regions``, what `Model.explain_bag` takes."""
    regions: Ints | None = None
    digest: str | None = None
    """Where given, the image's regions are looked for in the cache, and kept there."""
    is_partial: bool = False
    """Whether only the first of its file's frames or pages was judged."""
    spots: tuple[Spot, ...] | None = None
    """Where its class shows. None for a table's bag."""
    pictures: tuple["Classification", ...] = ()
    """A case's, blank. Once it is judged, its own files and regions are its most telling one's."""
    case: CasePart | None = None

    @property
    def shown_by(self) -> str:
        return self.name if self.case is None else self.case.names[self.case.picture]

    @property
    def path(self) -> Path | None:
        return None if self.files is None else self.files.path


def classify(
    model: Model, inputs: Sequence[Path], progress: Progress, workers: Workers = ALL_CORES
) -> Iterator[Classification]:
    """Yield classifications as they come, for image files, folders of them, or bag tables."""
    if not model.kind.has_pictures:
        for path in inputs:
            yield from classify_table(model, path, progress, named=len(inputs) > 1)
        return
    listed = [one for path in inputs for one in list_images(model, path, progress)]
    listed = with_channels_joined(model, listed)
    if not listed:
        raise MilviewerError(f"There are no images in {inputs[0]}: choose a folder of pictures.")
    yield from judge_images(model, listed, progress, workers)


def judge_images(
    model: Model, listed: Sequence[Classification], progress: Progress, workers: Workers
) -> Iterator[Classification]:
    """Fill in the blank classifications that `list_images` gave."""
    blank = [part for one in listed if one.problem is None for part in one.pictures or (one,)]
    pictures, digests = [one.files for one in blank if one.files], [one.digest for one in blank]
    answers = model.describer().describe_all(pictures, digests, workers, progress)
    described = (done for one in listed for done in _described(model, one, answers))
    with workers.threads() as pool:
        while batch := list(islice(described, _BATCH)):
            measuring = [pool.submit(_measured, model, one) for one in _judged(model, batch)]
            yield from (awaited(future, progress) for future in measuring)
    next(answers, None)  # Lets the stage count its last image, and end.


def list_images(model: Model, path: Path, progress: Progress) -> list[Classification]:
    """A blank classification for a file, or for each picture or case in a folder."""
    if not is_folder(path):
        problem = "a table, but this model takes images" if is_bag_table(path) else None
        return [Classification(str(path), ImageFiles.of(path), problem=problem)]
    found = model.scan(path, progress)
    inside = [(found.files(image), None) for image in range(len(found))]
    passed = [
        (ImageFiles.of(found.source / skipped.path), skipped.reason) for skipped in found.skipped
    ]
    listed = [
        Classification(_as_typed(files.path, path), files, problem=problem)
        for files, problem in inside + passed
    ]
    if not model.by_case:
        return listed
    cases: dict[str, list[Classification]] = {}
    for case, one in zip(cases_to_classify(found.names, model.classes), listed, strict=False):
        cases.setdefault(case, []).append(one)
    return [
        Classification(str(path / case), pictures=tuple(own)) for case, own in cases.items()
    ] + listed[len(found) :]


def with_channels_joined(model: Model, listed: Sequence[Classification]) -> list[Classification]:
    """Join channel files that were given one by one, so that each picture comes once."""
    if not model.scale.channels:
        return list(listed)
    alone = [one.files for one in listed if one.files and not one.files.channel_names]
    whole = dict(zip(alone, model.pictures([files.path for files in alone]), strict=True))
    joined: dict[object, Classification] = {}
    for place, one in enumerate(listed):
        files = whole.get(one.files) if one.files and one.problem is None else None
        if files and files.channel_names:
            name = str(Path(one.name).with_name(files.path.name))
            joined.setdefault(files, replace(one, name=name, files=files))
        else:
            joined[place] = one
    return list(joined.values())


def _as_typed(file: Path, folder: Path) -> str:
    """A file's path, beginning with its folder as the user gave it."""
    for root in (folder.absolute(), folder.resolve()):
        if file.is_relative_to(root):
            return str(folder / file.relative_to(root))
    return str(file)


def _described(
    model: Model, one: Classification, answers: Iterator[ImageDescriptor | UnreadableImage]
) -> list[Classification]:
    """A case is judged here, and is followed by those of its pictures that cannot be read."""
    if one.problem is not None:
        return [one]
    parts = [_with_bag(model, part, next(answers)) for part in one.pictures or (one,)]
    if not one.pictures:
        return parts
    read, failed = [p for p in parts if p.bag], [p for p in parts if p.problem]
    if not read:
        return [replace(one, problem="none of its pictures can be read"), *failed]
    case = model.weigh_case([p.bag for p in read if p.bag], [p.name for p in read])
    judged = replace(
        read[case.picture],
        name=one.name,
        label=model.classes[case.evidence.label],
        probabilities=case.evidence.detail.probabilities,
        confidence=float(case.evidence.detail.probabilities[case.evidence.label]),
        unfamiliar=case.evidence.detail.unfamiliar,
        is_partial=any(part.is_partial for part in read),
        pictures=tuple(replace(part, bag=None, regions=None) for part in read),
        case=case,
    )
    return [judged, *failed]


def _with_bag(
    model: Model, classification: Classification, answer: ImageDescriptor | UnreadableImage
) -> Classification:
    if isinstance(answer, UnreadableImage):
        return replace(classification, problem=answer.reason)
    return replace(
        classification,
        bag=model.bag_of(answer.regions),
        regions=answer.regions.map,
        digest=answer.digest,
        is_partial=answer.is_partial,
    )


def _judged(model: Model, classifications: Sequence[Classification]) -> Iterator[Classification]:
    bags = [one.bag for one in classifications if one.bag is not None and one.label is None]
    answers = _answers(model, Bags.joined(bags), Progress()) if bags else iter(())
    for classification in classifications:
        if classification.bag is not None and classification.label is None:
            classification = replace(classification, **next(answers))
        yield classification


def _measured(model: Model, one: Classification) -> Classification:
    if one.label is None or one.bag is None or one.regions is None or one.files is None:
        return one
    try:
        maps = model.maps_of(one.bag, one.regions, one.files)
        return replace(one, spots=maps.spots(model.classes.index(one.label)))
    except UnreadableImage as error:
        return Classification(one.name, one.files, problem=error.reason)


def _answers(model: Model, bags: Bags, progress: Progress) -> Iterator[dict[str, Any]]:
    predicted = model.learner.predict(bags, progress)
    for bag, label in enumerate(predicted.labels.tolist()):
        yield {
            "label": model.classes[label],
            "probabilities": predicted.probabilities[bag],
            "confidence": float(predicted.probabilities[bag, label]),
            "unfamiliar": bool(predicted.unfamiliar[bag]),
        }


def classify_table(
    model: Model, path: Path, progress: Progress, named: bool
) -> Iterator[Classification]:
    if not is_bag_table(path):
        raise MilviewerError(
            f"This model learned from a bag table, and {path} is none: give a table."
        )
    table = read_bag_table(path, progress, model.settings.layout)
    bags = in_feature_order(table, model.feature_names, model.n_features)
    for index, answer in enumerate(_answers(model, bags, progress)):
        name = f"{path}:{table.names[index]}" if named else table.names[index]
        yield Classification(name, **answer, bag=bags.take([index]))


def classification_header(model: Model) -> list[str]:
    probabilities = [f"p({name})" for name in model.classes]
    last = ["shown_by"] * model.by_case + [*MEASURES] * model.kind.has_pictures
    return ["path", "label", "confidence", *probabilities, "unfamiliar", "error", *last]


def classification_rows(
    model: Model, classifications: Iterable[Classification]
) -> Iterator[list[object]]:
    for one in classifications:
        shown_by = [one.label and one.shown_by] * model.by_case
        last = [*shown_by, *measure_cells(one.spots) * model.kind.has_pictures]
        if one.probabilities is None or one.confidence is None:
            yield [one.name, *[""] * (len(model.classes) + 3), one.problem, *last]
        else:
            shares = [round(float(p), 6) for p in one.probabilities]
            flag = str(one.unfamiliar).lower()
            yield [one.name, one.label, round(one.confidence, 6), *shares, flag, "", *last]
