"""A trained model as users hold it: it classifies, explains, and is saved to one file."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from milviewer.core.arrays import Ints
from milviewer.core.bags import Bags
from milviewer.core.errors import MilviewerError
from milviewer.core.files import as_path
from milviewer.core.input_kinds import IMAGES, TABLE, InputKind
from milviewer.core.progress import Progress
from milviewer.data.folders.channel_files import with_channel_files
from milviewer.data.images.depth import PixelScale
from milviewer.data.images.image_files import ImageFiles
from milviewer.data.images.loading import Reading, read_reduced
from milviewer.learning.localisation.locator import Locator
from milviewer.vision.drawing.outlines import fit_outlines
from milviewer.vision.regions.extractor import make_extractor
from milviewer.vision.regions.regions import Regions
from milviewer.workflow.inference.explanation import Explanation
from milviewer.workflow.inference.maps import PictureMaps, read_appearance
from milviewer.workflow.inference.named_learner import NamedLearner
from milviewer.workflow.pipeline.describing import Describer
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

    def explain(self, item: Path | str | ArrayLike) -> Explanation:
        """Classify an image file, or a bag of (instances, features), and say why."""
        if not isinstance(item, str | os.PathLike):
            self._refuse_if_of_images()
            return self.explain_bag(self.table_bags(Bags.of([item])))
        describer = self.describer()
        make_extractor(describer.settings).prepare(Progress())
        (files,) = self.pictures([Path(item)])
        described = describer.describe(files)
        if described.is_partial:
            warnings.warn(f"Only the first frame or page of {item} was read.", stacklevel=2)
        regions = described.regions
        side = _OUTLINE_SIDE * describer.settings.detail
        pixels = read_reduced(files, side, self.reading).pixels
        why = self.explain_bag(self.bag_of(regions), regions.map, files)
        why.maps.read_now()  # The file may be gone by the time a map is asked for.
        return replace(why, regions=fit_outlines(regions.map, pixels))

    def explain_bag(
        self, bag: Bags, regions: Ints | None = None, files: ImageFiles | None = None
    ) -> Explanation:
        """With the picture's ``files``, the explanation has maps."""
        maps = None if regions is None or files is None else self.maps_of(bag, regions, files)
        return Explanation(self, self.learner.explain(bag), regions, maps)

    def maps_of(self, bag: Bags, regions: Ints, files: ImageFiles) -> PictureMaps:
        read = partial(read_appearance, files, self.settings.regions, self.reading)
        return PictureMaps(self.learner, self.locator, bag, regions, read)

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
