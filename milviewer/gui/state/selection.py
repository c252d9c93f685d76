"""What the user is looking at. Every page and the inspector share it."""

from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import numpy as np

from milviewer.core.arrays import Ints
from milviewer.workflow.inference.classifying import Classification


class Overlay(Enum):
    NONE = "Photo"
    REGIONS = "Regions"
    CLUSTERS = "Clusters"
    MATCHES = "Matches"
    EVIDENCE = "Evidence"
    MAP = "Map"


@dataclass(frozen=True)
class Selection:
    image: int | None = None
    """An index into the shown study's dataset."""
    marked: tuple[int, ...] = ()
    """All the images that a correction would apply to; ``image`` is one of them."""
    region: int | None = None
    """Within ``image`` or ``classification``."""
    fold: int | None = None
    """Whose prediction of ``image`` was clicked, where there are several."""
    classification: Classification | None = None
    """A new image from the Classify page, in place of ``image``."""
    cluster: int | None = None
    pattern: int | None = None
    prototype: int | None = None
    """These three are numbers in the shown study's final model."""
    whole_family: bool = False
    """Whether ``cluster`` stands for its family."""
    overlay: Overlay = Overlay.EVIDENCE
    """What the inspector draws. Until there is a model, regions stand in for evidence."""

    @property
    def has_picture(self) -> bool:
        return self.image is not None or self.classification is not None

    def has_picture_of(self, other: "Selection") -> bool:
        return (self.image, self.classification) == (other.image, other.classification)

    @cached_property
    def marked_array(self) -> Ints:
        return np.array(self.marked, np.int64)


@dataclass(frozen=True, eq=False)
class ImageSet:
    """Images that another part of the window sends to the Images page, in this order."""

    title: str
    images: Ints
