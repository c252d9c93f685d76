"""From corrected answers to edits: which classified pictures a study holds, and adding the rest."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from milviewer.data.names import split_named
from milviewer.workflow.inference.classifying import Classification
from milviewer.workflow.inputs.additions import Addition, name_in, with_additions
from milviewer.workflow.inputs.edits import Edits
from milviewer.workflow.inputs.study import Study
from milviewer.workflow.pipeline.stages import Prepared


@dataclass(frozen=True)
class Taught:
    """The new edits, and how many answers went each way."""

    edits: Edits
    added: int
    relabelled: int
    tested: int
    """Left as they were, since they are test pictures."""


@dataclass(frozen=True, eq=False)
class TrainingPictures:
    """A study's pictures by their content, under edits that it may not have learned from yet."""

    prepared: Prepared
    edits: Edits

    def class_of(self, answer: Classification) -> str | None:
        """The class under which its picture, or each of its case's, is in the training data."""
        if answer.digest not in self._classes:
            return None
        classes = {self._classes.get(one.digest) for one in answer.pictures or (answer,)}
        return classes.pop() if len(classes) == 1 else None

    def teach(
        self,
        answers: Iterable[tuple[Classification, str]],
        pasted: Collection[Path] = (),
        accepted: bool = False,
    ) -> Taught:
        """Give each answer's picture or case a class, and add it unless the study holds it.

        ``accepted`` classes are predictions that nobody has checked, and so no truth to test on.
        """
        dataset, labels = self._study.dataset, dict[str, str]()
        additions: dict[tuple[str | None, str], Addition] = {}
        added = relabelled = tested = 0
        included: list[str] = []
        for answer, label in answers:
            own = self._as_additions(answer, pasted)
            same = self._same_as(own)
            held = [image for image in same if not self._is_tested(image)]
            if not held and (same or any(self._lies_in_test(one.name) for one in own)):
                tested += 1
                continue
            digests = {self._digests[image] for image in held}
            new = [
                one for one in own if one.digest not in digests and (answer.pictures or not held)
            ]
            for one in new:
                one = replace(one, case=dataset.case_name(held[0])) if held else one
                labels[additions.setdefault((one.case, one.digest), one).name] = label
            labels |= {dataset.names[image]: label for image in held}
            judged = {one.digest for one in own}
            included += [dataset.names[image] for image in held if self._digests[image] in judged]
            added, relabelled = added + bool(new), relabelled + (not new)
        included += [one.name for one in additions.values()]
        edits = self.edits.add(additions.values()).exclude(included, False)
        edits = edits.accept(labels) if accepted else edits.relabel(labels)
        return Taught(edits, added, relabelled, tested)

    @cached_property
    def _study(self) -> Study:
        dataset = with_additions(self.prepared.dataset, self.edits.added)
        return Study(self.prepared.source, dataset, self.prepared.settings, self.edits)

    @cached_property
    def _digests(self) -> list[str | None]:
        dataset = self._study.dataset
        known = dict(
            zip(self.prepared.dataset.names, self.prepared.extraction.digests, strict=True)
        )
        known |= {one.name: one.digest for one in self.edits.added if dataset.is_added(one.name)}
        lost = {one.path for one in self.prepared.dataset.skipped}
        was = {one.name: one.digest for one in self.prepared.edits.added}
        # A lost picture can be added again from its new place.
        gone = {name for name in lost if was.get(name) == known.get(name)}
        return [None if name in gone else known.get(name) for name in dataset.names]

    @cached_property
    def _by_digest(self) -> dict[str | None, list[int]]:
        images = defaultdict(list)
        for image, digest in enumerate(self._digests):
            images[digest].append(image)
        return images

    @cached_property
    def _classes(self) -> dict[str | None, str]:
        labelling, images = self._study.labelling, self._study.training
        pairs = zip(images.tolist(), labelling.labels[images].tolist(), strict=True)
        return {self._digests[i]: labelling.classes[n] for i, n in pairs if self._digests[i]}

    def _as_additions(self, answer: Classification, pasted: Collection[Path]) -> list[Addition]:
        dataset = self._study.dataset
        case = name_in(dataset, Path(answer.name).absolute()) if answer.pictures else None
        made = []
        for one in answer.pictures or (answer,):
            if one.files is not None and one.digest is not None:
                path, names = one.files.path, [name_in(dataset, file) for file in one.files.paths]
                channels = dict(zip(one.files.channel_names, names, strict=False))
                content = np.fromfile(path, np.uint8) if path in pasted else None
                made.append(Addition(names[0], one.digest, channels, case, content))
        return made

    def _same_as(self, own: list[Addition]) -> list[int]:
        """The study's images that these are, by path or by content, with the rest of their cases.

        Cases that merely share some pictures are different cases.
        """
        dataset, numbers = self._study.dataset, self._study.dataset.case_numbers
        alike = [{int(numbers[i]) for i in self._by_digest.get(one.digest, ())} for one in own]
        cases = set.intersection(*alike) if alike else set()
        for one in own:
            image = dataset.positions.get(one.name)
            # An added file that was overwritten is another picture.
            if image is not None and (
                not dataset.is_added(one.name) or self._digests[image] == one.digest
            ):
                cases.add(int(numbers[image]))
        if dataset.cases is None or not cases:
            return sorted(cases)
        return [int(image) for image in np.flatnonzero(np.isin(numbers, list(cases)))]

    def _is_tested(self, image: int) -> bool:
        splits = self._study.dataset.splits
        return splits is not None and splits[image] == "test" and not self._is_pooled

    def _lies_in_test(self, name: str) -> bool:
        """Whether a new file would be a test picture once the data is read again."""
        dataset, test, path = self._study.dataset, self._study.source.test, Path(name)
        if dataset.splits is None or self._is_pooled:
            return False
        if test is not None and (dataset.source / path).is_relative_to(test.resolve()):
            return True
        return not path.is_absolute() and "test" in map(split_named, path.parent.parts)

    @property
    def _is_pooled(self) -> bool:
        asked = self._study.settings.evaluation
        return asked.folds is not None or bool(asked.holdout)
