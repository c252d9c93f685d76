"""A study: a dataset with the user's settings and edits. Every result follows from it."""

from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from milviewer.core.arrays import Ints
from milviewer.core.cases import Cases
from milviewer.core.errors import MilviewerError
from milviewer.core.input_kinds import CASES, InputKind
from milviewer.core.options import AUTO, NONE
from milviewer.core.phrases import listed, quoted
from milviewer.core.progress import Progress
from milviewer.data.dataset import Dataset
from milviewer.data.images.loading import Reading, read_reduced
from milviewer.data.tables.marks import Mark, read_marks
from milviewer.workflow.inputs.edits import Edits
from milviewer.workflow.inputs.labelling import UNLABELLED, Labelling
from milviewer.workflow.inputs.normal import FEWEST_ALONE, normal_class
from milviewer.workflow.inputs.sources import Source, read_dataset
from milviewer.workflow.settings import Settings


@dataclass(frozen=True, eq=False)
class Study:
    """A dataset with its settings and edits. Images are indices into ``dataset``."""

    source: Source
    dataset: Dataset
    settings: Settings = field(default_factory=Settings)
    edits: Edits = field(default_factory=Edits)
    news: tuple[str, ...] = ()
    """What had happened to the images when this study's project was opened."""

    @classmethod
    def open(cls, source: Source, settings: Settings, progress: Progress) -> "Study":
        dataset = read_dataset(source, progress, settings.layout)
        return Study(source, dataset, settings, Edits().exclude(dataset.excluded))

    @property
    def kind(self) -> InputKind:
        return self.dataset.kind

    @property
    def noun(self) -> str:
        return self.kind.bag

    @property
    def unit(self) -> str:
        """What gets an answer, and is counted in a score."""
        return self.bag_kind.bag

    @property
    def bag_kind(self) -> InputKind:
        """What the learner's bags are."""
        return self.kind if self.dataset.cases is None else CASES

    @property
    def cases(self) -> Cases:
        return self.labelling.cases

    @property
    def is_provisional(self) -> bool:
        """Whether its results come from the first pictures alone. Those are never saved."""
        return False

    def is_pending(self, image: int) -> bool:
        """Whether the image is among those that provisional results leave out."""
        return False

    @cached_property
    def labelling(self) -> Labelling:
        return Labelling.of(self.dataset, self.edits)

    @cached_property
    def tested_split(self) -> str | None:
        """The dataset's own split that is tested on, unless the settings ask for new ones."""
        asked, splits = self.settings.evaluation, self.dataset.splits
        if splits is None or asked.folds is not None or asked.holdout:
            return None
        if self.source.test is not None:
            return "test"
        # A competition's test folder has no labels, and so cannot be tested on.
        present = {splits[image] for image in self.labelling.ground_truth.usable}
        return next((s for s in ("test", "val") if s in present and len(present) > 1), None)

    @cached_property
    def training(self) -> Ints:
        """The images that the final model learns from: all usable ones outside a test folder."""
        return self._outside_test(self.labelling.usable)

    def _outside_test(self, images: Ints) -> Ints:
        if self.tested_split != "test":
            return images
        return np.setdiff1d(images, np.flatnonzero(np.array(self.dataset.splits) == "test"))

    @cached_property
    def untrained(self) -> Ints:
        return np.delete(np.arange(len(self.dataset)), self.training)

    @cached_property
    def normal(self) -> int | None:
        """The class in which nothing is to be found, as an index into the labelling's."""
        labelling, asked = self.labelling, self.settings.normal.normal
        if asked not in (AUTO, NONE, *labelling.classes):
            asked = self.edits.renamed.get(asked, asked)
        # Excluding the other classes does not make the last one normal.
        offered = self._outside_test(np.flatnonzero(labelling.labels != UNLABELLED))
        name = normal_class(asked, labelling.classes_of(offered))
        if name is None and (read := self.dataset.as_read) is not None:
            # Nor does adding the first defect to a normal class alone make that an ordinary one.
            own = [
                image for image in offered.tolist() if self.dataset.names[image] in read.positions
            ]
            name = normal_class(asked, labelling.classes_of(np.array(own, np.int64)))
        learned = labelling.classes_of(self.training)
        return labelling.classes.index(name) if name in learned else None

    @property
    def obstacle(self) -> str | None:
        """Why no model can be trained, with the remedy."""
        if len(self.labelling.conflicts):
            return self._conflict()
        present = np.flatnonzero(np.bincount(self.labelling.labels[self.training]))
        asked, names = self.settings.normal, listed([self.labelling.classes[n] for n in present])
        if self.normal is None and names and asked.normal not in (AUTO, NONE):
            return (
                f"No training {self.noun} has the class {quoted(asked.normal)}: set normal to "
                f"{NONE}, or to one of {names}."
            )
        if len(present) >= 2:
            if self.normal is None and asked.catch is not None:
                return f"The setting catch needs a normal class: set normal to one of {names}."
            return None
        alone = self.normal is not None and not self.dataset.label_faults
        if alone and len(self.cases.firsts(self.training)) >= FEWEST_ALONE:
            return None
        labelled = self.labelling.labels[self.labelling.labels != UNLABELLED]
        if np.count_nonzero(np.bincount(labelled)) >= 2 and self.labelling.excluded.any():
            return f"So many {self.noun}s are excluded that no two classes are left: include some."
        if self.dataset.label_faults:
            return self.dataset.label_faults[0]
        remedy = "give each bag its class in a column named label"
        if self.kind.has_pictures:
            remedy = "sort the images into a folder for each class, or give a table of labels"
        if len(present) == 0:
            return f"Nothing in {self.dataset.source.name} has a class: {remedy}."
        only = self.labelling.classes[present[0]]
        needs = f"two or more, or {FEWEST_ALONE} {self.unit}s of it" if alone else "two or more"
        return f"There is only one class, {only}, and learning needs {needs}: {remedy}."

    def read_marks(self, path: Path, progress: Progress) -> list[Mark]:
        """The marks of a file, checked to lie inside this study's pictures."""
        if not self.kind.has_pictures:
            raise MilviewerError(f"A bag table has no pictures to mark: leave out {path.name}.")

        @cache
        def shape_of(image: int) -> tuple[int, int]:
            progress.check()
            reading = Reading(self.settings.reading)
            return read_reduced(self.dataset.files(image), 1, reading).full_shape

        return read_marks(path, self.dataset, shape_of, progress)

    def _conflict(self) -> str:
        labelling, leaders = self.labelling, self.cases.leaders
        image = int(labelling.conflicts[0])
        pair = (int(leaders[image]), image)
        if labelling.labels[pair[0]] == labelling.labels[image]:
            labelling = labelling.ground_truth
        one, other = (
            f"{quoted(self.dataset.names[i])} is {quoted(labelling.class_of(i) or '')}"
            for i in pair
        )
        count = len(np.unique(leaders[self.labelling.conflicts]))
        return (
            f"The case {quoted(self.dataset.case_name(image))} has two labels: {one}, but {other}. "
            "Give all its pictures one label, or different cases different names."
            + (f" {count:,} cases are like this." if count > 1 else "")
        )

    def refuse_obstacle(self) -> None:
        if self.obstacle is not None:
            raise MilviewerError(self.obstacle)
