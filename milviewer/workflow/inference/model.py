"""A trained model as users hold it: it classifies, explains, and is saved to one file."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from milviewer.core.arrays import Ints
from milviewer.core.bags import Bags
from milviewer.core.errors import MilviewerError, UnreadableImage
from milviewer.core.files import as_path, is_folder
from milviewer.core.input_kinds import IMAGES, TABLE, InputKind
from milviewer.core.progress import Progress
from milviewer.data.dataset import Dataset
from milviewer.data.folders.channel_files import with_channel_files
from milviewer.data.folders.reading import scan_folder
from milviewer.data.images.depth import PixelScale
from milviewer.data.images.image_files import ImageFiles
from milviewer.data.images.loading import Reading, read_reduced
from milviewer.learning.inspection.cases import CaseEvidence
from milviewer.learning.localisation.locator import Locator
from milviewer.vision.drawing.outlines import fit_outlines
from milviewer.vision.regions.extractor import make_extractor
from milviewer.vision.regions.regions import Regions
from milviewer.workflow.extraction.describing import Describer
from milviewer.workflow.inference.explanation import CasePart, Explanation
from milviewer.workflow.inference.maps import PictureMaps, read_appearance
from milviewer.workflow.inference.named_learner import NamedLearner
from milviewer.workflow.pipeline.workers import ALL_CORES
from milviewer.workflow.settings import Settings
from milviewer.workflow.storage.archive import damaged
from milviewer.workflow.storage.records import load_record, save_record
from milviewer.workflow.storage.validation import is_valid_learner, is_valid_locator

_OUTLINE_SIDE = 224


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Model(NamedLearner):
    """It holds no training picture and no path, unless ``crops`` were asked for."""

    settings: Settings
    extractor: str | None = None
    """What made the training vectors; None where they came from a table."""
    scale: PixelScale = field(default_factory=PixelScale)
    feature_names: tuple[str, ...] = ()
    locator: Locator | None = None

    def __repr__(self) -> str:
        return f"<Model of {list(self.classes)} with {len(self.learner.patterns)} patterns>"

    def save(self, path: Path | str) -> None:
        save_record(as_path(path), "model", self)

    @property
    def kind(self) -> InputKind:
        return TABLE if self.extractor is None else IMAGES

    @property
    def by_case(self) -> bool:
        """Whether it gives one answer for several pictures."""
        return self.settings.layout.by_case

    @property
    def n_features(self) -> int:
        return int(self.learner.clustering.centres.shape[1])

    @property
    def reading(self) -> Reading:
        return Reading(self.settings.reading, self.scale)

    def pictures(self, paths: Sequence[Path]) -> list[ImageFiles]:
        """The picture of each file, with the files of its other channels if the model has any."""
        if self.scale.channels and self.settings.layout.channel_files:
            return with_channel_files(paths, len(self.scale.channels))
        return [ImageFiles.of(path) for path in paths]

    def describer(self) -> Describer:
        """What treats a new image as the training images were treated."""
        if self.extractor is None:
            raise MilviewerError("This model learned from a bag table: give it bags, not images.")
        describer = Describer(self.settings.regions, self.reading)
        if describer.identity != self.extractor:
            raise MilviewerError(
                f"This model's regions came from {self.extractor}, but this milviewer has "
                f"{describer.identity}: use the version that made it, or train it again."
            )
        return describer

    def scan(self, folder: Path, progress: Progress) -> Dataset:
        """The new pictures in a folder, whose names mean nothing."""
        layout = replace(self.settings.layout, folder_conventions=False)
        return scan_folder(folder, progress, layout)

    def explain(
        self, item: Path | str | Sequence[Path | str] | ArrayLike, picture: Path | str | None = None
    ) -> Explanation:
        """Classify an image file, or a bag of (instances, features), and say why.

        A model of cases also takes a case's folder or list of pictures. The regions and evidence
        are then those of ``picture``, or else of the most telling one.
        """
        if not (pictures := self._pictures_in(item)):
            self._refuse_if_of_images()
            return self.explain_bag(self.table_bags(Bags.of([cast("ArrayLike", item)])))
        read = self._described(pictures)
        pictures, bags = list(read), [self.bag_of(regions) for regions in read.values()]
        case = self.weigh_case(bags, [str(one.path) for one in read]) if self.by_case else None
        place = case.picture if case else 0
        if picture is not None:
            place = _place_among(pictures, as_path(picture, "picture"))
            case = case and replace(case, picture=place)
        files, regions = pictures[place], read[pictures[place]].map
        side = _OUTLINE_SIDE * self.settings.regions.detail
        pixels = read_reduced(files, side, self.reading).pixels
        why = self.explain_bag(bags[place], regions, files, case)
        why.maps.read_now()  # The file may be gone by the time a map is asked for.
        return replace(why, regions=fit_outlines(regions, pixels))

    def explain_bag(
        self,
        bag: Bags,
        regions: Ints | None = None,
        files: ImageFiles | None = None,
        case: CasePart | None = None,
    ) -> Explanation:
        """With the picture's ``files``, the explanation has maps."""
        maps = None if regions is None or files is None else self.maps_of(bag, regions, files)
        detail = case.evidence.of_picture(case.picture) if case else self.learner.explain(bag)
        return Explanation(self, detail, regions, bag[0], self.names_of(bag[0]), maps, case)

    def maps_of(self, bag: Bags, regions: Ints, files: ImageFiles) -> PictureMaps:
        read = partial(read_appearance, files, self.settings.regions, self.reading)
        return PictureMaps(self.learner, self.locator, bag, regions, read)

    def weigh_case(self, pictures: Sequence[Bags], names: Sequence[str]) -> CasePart:
        """A case's evidence, at its most telling picture."""
        evidence = CaseEvidence.of(self.learner, Bags.joined(pictures))
        return CasePart(evidence, tuple(names), int(evidence.ranking[0]))

    def _pictures_in(self, item: Any) -> list[ImageFiles]:
        """There are none in an array."""
        if isinstance(item, str | os.PathLike):
            if not (self.by_case and is_folder(Path(item))):
                return self.pictures([Path(item)])
            if not (found := self.scan(Path(item), Progress())):
                raise MilviewerError(f"There are no images in {item}: give a case's folder.")
            return list(found.pictures)
        paths = list(item) if self.by_case and np.iterable(item) else []
        if not all(isinstance(path, str | os.PathLike) for path in paths):
            return []
        return list(dict.fromkeys(self.pictures([*map(Path, paths)])))

    def _described(self, pictures: list[ImageFiles]) -> dict[ImageFiles, Regions]:
        """Those that can be read, if there are any."""
        read, errors, digests = {}, [], [None] * len(pictures)
        answers = self.describer().describe_all(pictures, digests, ALL_CORES, Progress())
        for files, answer in zip(pictures, answers, strict=True):
            if isinstance(answer, UnreadableImage):
                errors.append(answer)
                continue
            if answer.is_partial:
                warning = f"Only the first frame or page of {files.path} was read."
                warnings.warn(warning, stacklevel=3)
            read[files] = answer.regions
        for error in errors:
            if not read:
                raise error
            warnings.warn(f"Left out of its case. {error}", stacklevel=3)
        return read

    def bag_of(self, image: Regions) -> Bags:
        return Bags.packed(
            image.vectors,
            [len(image.vectors)],
            weights=image.weights,
            context=None if image.context is None else image.context[None],
            standardised=make_extractor(self.settings.regions).standardised,
            areas=image.areas,
        )

    def table_bags(self, bags: Bags) -> Bags:
        """These bags, if this model can judge them."""
        self._refuse_if_of_images()
        if bags.n_features != self.n_features:
            raise MilviewerError(
                f"The bags have {bags.n_features} features, but the model learned from "
                f"{self.n_features}: give the same features as in training."
            )
        return bags

    def _refuse_if_of_images(self) -> None:
        if self.kind.has_pictures:
            raise MilviewerError("This model learned from images: give it image files, not arrays.")


def _place_among(pictures: Sequence[ImageFiles], path: Path) -> int:
    for place, files in enumerate(pictures):
        if files.path.resolve() == path.resolve():
            return place
    raise MilviewerError(f"{path} is not one of these pictures: name one that is.")


def load_model(path: Path | str) -> Model:
    """Read a model file. Nothing in it is ever run."""
    model, _ = load_record(as_path(path), "model", Model)
    if not _is_valid(model):
        raise damaged(Path(path), "model")
    return replace(model, title=Path(path).name)


def _is_valid(model: Model) -> bool:
    learner, crops, locator = model.learner, model.crops, model.locator
    if not is_valid_learner(learner):
        return False
    count = len(learner.prototypes)
    return (
        len(set(model.classes)) == len(model.classes) == len(learner.classifier.intercept)
        and len(model.cluster_names) == len(learner.clustering.centres)
        and len(model.feature_names) in (0, model.n_features)
        and model.scale.is_rising
        and (locator is None or is_valid_locator(locator, len(model.classes), model.n_features))
        and (crops is None or (crops.dtype == np.uint8 and crops.shape[::3] == (count, 3)))
    )
