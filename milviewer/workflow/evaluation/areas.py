"""How much of each picture its class covers, for an even sample of a study."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.core.progress import Progress
from milviewer.vision.maps.class_map import total_area
from milviewer.workflow.evaluation.maps import even_sample, find_spots
from milviewer.workflow.evaluation.predictions import ImagePredictions
from milviewer.workflow.pipeline.stages import Completed
from milviewer.workflow.pipeline.workers import Workers

_MOST_MEASURED = 300


@dataclass(frozen=True, eq=False)
class MeasuredAreas:
    """A row for each measured picture, the largest area first."""

    study: Completed
    images: Ints
    areas: Floats
    spots: Ints

    @classmethod
    def of(cls, study: Completed, workers: Workers, progress: Progress) -> "MeasuredAreas":
        labelling = study.labelling
        telling = np.compress(
            ImagePredictions.of(study).most_telling[labelling.usable], labelling.usable
        )
        images = even_sample(telling, labelling.labels, _MOST_MEASURED).tolist()
        found = find_spots(study, [(n, labelling.class_of(n)) for n in images], workers, progress)
        known = {n: spots for n, spots in zip(images, found, strict=True) if spots is not None}
        areas = np.array([total_area(spots) for spots in known.values()])
        order = np.argsort(-areas, kind="stable")
        counts = np.array([len(spots) for spots in known.values()], np.int64)
        return cls(study, np.array(list(known), np.int64)[order], areas[order], counts[order])

    @property
    def note(self) -> str:
        study = self.study
        ignores = study.model.learner.ignored_kinds is not None
        whole = "of what is not ignored" if ignores else "of the whole picture"
        count, usable = len(self.images), len(study.labelling.by_case.usable)
        sample = f" Here are {count:,} of {usable:,} pictures." if count < usable else ""
        if study.dataset.cases is not None:
            sample += " A case is measured on its most telling picture."
        return f"Areas are estimates: the share {whole} in which its class shows.{sample}"

    def rows_of(self, label: int) -> Ints:
        return np.flatnonzero(self.study.labelling.labels[self.images] == label)

    def quartiles(self, label: int) -> tuple[Floats, Floats]:
        """Of a class's areas, and of its numbers of spots."""
        if not len(rows := self.rows_of(label)):
            return np.zeros(3), np.zeros(3)
        shares = [0.25, 0.5, 0.75]
        return np.quantile(self.areas[rows], shares), np.quantile(self.spots[rows], shares)
