"""Why a model gave one image its class: in numbers, and in words."""

from dataclasses import dataclass, replace

import numpy as np

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.core.errors import MilviewerError
from milviewer.core.phrases import listing, percent
from milviewer.learning.anomaly.blend import LIMIT
from milviewer.learning.classification.evidence import Evidence
from milviewer.learning.inspection.cases import CaseEvidence
from milviewer.learning.inspection.ranking import typicality
from milviewer.vision.maps.class_map import ClassMap
from milviewer.workflow.inference.maps import PictureMaps
from milviewer.workflow.inference.named_learner import NamedLearner

_REASONS = 3
_PLACES = (
    ("top left", "top", "top right"),
    ("left", "centre", "right"),
    ("bottom left", "bottom", "bottom right"),
)


@dataclass(frozen=True)
class Reason:
    """A pattern of the explaining model, and where in this image it was found."""

    pattern: int
    prototypes: tuple[int, ...]
    regions: tuple[int, ...]
    """The region that each prototype matched; empty for a missing pattern."""
    part: float
    """What it adds to the score."""


@dataclass(frozen=True)
class Story:
    found: tuple[Reason, ...]
    missing: Reason | None
    sentence: str


@dataclass(frozen=True, eq=False)
class CasePart:
    """A picture's place in its case."""

    evidence: CaseEvidence
    names: tuple[str, ...]
    """Of the case's pictures."""
    picture: int


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """``scores == baseline + unplaced + evidence.sum(axis=0)``, to rounding."""

    model: NamedLearner
    detail: Evidence
    regions: Ints | None
    """A map of the whole upright image whose values index ``evidence``; None for a table's bag."""
    picture: PictureMaps | None = None
    case: CasePart | None = None
    """With it the scores are the case's, and the regions and evidence one picture's."""

    def __repr__(self) -> str:
        return f"<Explanation: {self.story().sentence}>"

    @property
    def classes(self) -> tuple[str, ...]:
        return self.model.classes

    @property
    def scores(self) -> Floats:
        return self.detail.scores

    @property
    def probabilities(self) -> Floats:
        return self.detail.probabilities

    @property
    def evidence(self) -> Floats:
        """(regions, classes)"""
        return self.detail.evidence

    @property
    def unplaced(self) -> Floats:
        """What belongs to no region: missing patterns, the whole, and a case's other pictures."""
        return self.detail.unplaced

    @property
    def baseline(self) -> Floats:
        """The same for every image."""
        return self.detail.baseline

    @property
    def label(self) -> str:
        return self.classes[self.detail.label]

    @property
    def confidence(self) -> float:
        return float(self.probabilities[self.detail.label])

    @property
    def unfamiliar(self) -> bool:
        """Whether the image is unlike anything in training, so that its label means little."""
        return bool(self.detail.unfamiliar)

    @property
    def pictures(self) -> dict[str, float]:
        """Each picture of the case with its evidence for `label`, the most telling first."""
        if (case := self.case) is None:
            return {}
        return {case.names[n]: float(case.evidence.totals[n]) for n in case.evidence.ranking}

    @property
    def shown_by(self) -> str | None:
        return next(iter(self.pictures), None)

    def evidence_for(self, label: str | None = None, against: str | None = None) -> Floats:
        """(regions,): for a class, by default the best; with ``against``, why it and not that."""
        return self.evidence @ self._contrast(label, against)

    @property
    def maps(self) -> PictureMaps:
        if self.picture is None:
            raise MilviewerError("A bag has no picture to map: use its evidence.")
        return self.picture

    def class_map(self, label: str | None = None) -> ClassMap:
        """Where a class, by default the picture's own, shows. It is no part of the score."""
        asked, answer = (int(self._contrast(one, None).argmax()) for one in (label, None))
        return self.maps.of(asked, answer, self.probabilities)

    def heat(self, label: str | None = None) -> Floats:
        """From 0 to 1, over the whole upright picture at a reduced size."""
        return self.class_map(label).heat

    def mask(self, label: str | None = None) -> Bools:
        """At the upright picture's full size. Empty where the class does not show."""
        return self.class_map(label).mask()

    def story(self, label: str | None = None, against: str | None = None) -> Story:
        """The patterns that spoke most for a class, the one most missed, and a sentence."""
        label = self.label if label is None else label
        contrast = self._contrast(label, against)
        found, missing = self._reasons(self.classes.index(label), self.detail.by_pattern @ contrast)
        whole = abs(float(self.detail.whole @ contrast))
        rest = abs(float(self.detail.missing @ contrast)) + np.abs(self._all @ contrast).sum()
        share = float(whole / (whole + rest)) if whole else 0.0

        said = f"{label} {percent(self.probabilities[self.classes.index(label)])}"
        said += "" if against is None else f", rather than {against}"
        alone = self.model.knows_only_normal
        if found:
            said += f": found {'; '.join(map(self._found_where, found))}."
        elif alone:
            said += f": {self._oddity() or 'no part of it is unusual'}."
        else:
            said += ": none of its patterns was found in full."
        if not alone and label != self.model.normal and (oddity := self._oddity()):
            said += f" {oddity[0].upper()}{oddity[1:]}."
        if label == self.label and self.confidence < self.probabilities.max():
            passes = "passes" if label == self.model.normal else "fails"
            said += f" It {passes} as {self.model.normal} by the model's threshold."
        if missing is not None:
            said += f" Expected but missing: {self.model.pattern_name(missing.pattern)}."
        if share >= 0.005 and not alone:
            noun = "case" if self.case else "bag" if self.regions is None else "picture"
            said += f" The {noun} as a whole gave {percent(share)} of the evidence."
        if self.unfamiliar and not (alone and self.label != self.model.normal):
            said += " It is unlike anything in training, so do not rely on this."
        return Story(found, missing, said)

    def laid_on(self, regions: Ints | None) -> "Explanation":
        """The same evidence, shared out by area among other regions of the same picture."""
        if self.regions is None or regions is None:
            return self
        shares = np.zeros((len(self.evidence), int(regions.max()) + 1))
        np.add.at(shares, (self.regions, regions), 1)
        shares /= shares.sum(axis=1, keepdims=True)
        matches = shares.argmax(axis=1)[self.detail.matches]
        detail = replace(self.detail, evidence=shares.T @ self.evidence, matches=matches)
        return replace(self, detail=detail, regions=regions)

    def strongest(self, label: str | None = None, against: str | None = None) -> float:
        """The most evidence of any region in the case, so that its pictures are drawn alike."""
        return float(np.abs(self._all @ self._contrast(label, against)).max())

    @property
    def _all(self) -> Floats:
        return self.evidence if self.case is None else self.case.evidence.detail.evidence

    def _contrast(self, label: str | None, against: str | None) -> Floats:
        contrast = np.zeros(len(self.classes))
        for name, sign in ((self.label if label is None else label, 1), (against, -1)):
            if name is not None and name not in self.classes:
                known = listing([*map(repr, self.classes)])
                raise MilviewerError(f"There is no class {name!r}: the classes are {known}.")
            if name is not None:
                contrast[self.classes.index(name)] += sign
        return contrast

    def _reasons(self, index: int, parts: Floats) -> tuple[tuple[Reason, ...], Reason | None]:
        patterns = self.model.learner.patterns
        own = patterns.classes == index
        complete = (self.detail.found[patterns.members] | (patterns.members < 0)).all(axis=1)
        # A pattern that other classes hold too may add as much, but it explains less.
        telling = parts * typicality(self.model.learner)
        found: list[Reason] = []
        shown: set[int] = set()
        for pattern in sorted(
            np.flatnonzero(own & complete & (parts > 0)), key=lambda m: -telling[m]
        ):
            prototypes = tuple(patterns.prototypes_of(int(pattern)).tolist())
            regions = tuple(self.detail.matches[list(prototypes)].tolist())
            if len(found) < _REASONS and 2 * len(set(regions) - shown) >= len(set(regions)):
                shown.update(regions)
                found.append(Reason(int(pattern), prototypes, regions, float(parts[pattern])))
        absent = np.flatnonzero(own & ~complete & (parts < 0))
        if not len(absent):
            return tuple(found), None
        worst = int(absent[telling[absent].argmin()])
        prototypes = tuple(patterns.prototypes_of(worst).tolist())
        return tuple(found), Reason(worst, prototypes, (), float(parts[worst]))

    def _oddity(self) -> str | None:
        """Where the bag is unusual, if it is."""
        if (normal := self.model.normal) is None or self.detail.anomaly < LIMIT:
            return None
        place = self.place_of(int(self.evidence_for(normal).argmin()))
        where = place if self.regions is None else f"something at the {place}"
        if self.case is not None and self.case.picture != self.case.evidence.ranking[0]:
            where = "another of the case's pictures"
        return f"{where} is unlike the {normal} examples"

    def _found_where(self, reason: Reason) -> str:
        pairs = zip(reason.prototypes, reason.regions, strict=True)
        return " + ".join(
            f"{self.model.prototype_name(prototype)} ({self.place_of(region)})"
            for prototype, region in pairs
        )

    def place_of(self, region: int) -> str:
        """Where most of a region lies, in words: one in several pieces may miss its own centre."""
        if self.regions is None:
            return f"instance {region + 1}"
        thirds = (3 * (np.argwhere(self.regions == region) + 0.5) / self.regions.shape).astype(int)
        row, column = divmod(int(np.bincount(thirds @ (3, 1)).argmax()), 3)
        return _PLACES[row][column]
