"""Why a model gave one image its class: in numbers, and in words."""

from dataclasses import dataclass, replace

import numpy as np

from milviewer.core.arrays import Bools, Floats, Ints, Pixels
from milviewer.core.errors import MilviewerError
from milviewer.core.phrases import listing, percent
from milviewer.learning.anomaly.blend import LIMIT
from milviewer.learning.classification.evidence import Evidence
from milviewer.learning.inspection.cases import CaseEvidence
from milviewer.learning.inspection.ranking import typicality
from milviewer.vision.drawing.outlines import fit_outlines
from milviewer.vision.drawing.overlays import draw_evidence
from milviewer.vision.maps.class_map import ClassMap
from milviewer.workflow.inference.maps import PictureMaps
from milviewer.workflow.inference.named_learner import NamedLearner
from milviewer.workflow.inference.places import Place, strongest_groups, where_is

_REASONS = 3
_LEAST_DOUBT = 0.5
_LEAST_LIKENESS = 0.25
"""An unusual place is said to look like a class only if the classifier gives it this much."""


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
    places: tuple[Place, ...]
    """Up to three, the strongest first. The normal class has none: nothing is to be found."""
    doubt: Place | None
    """The strongest place that speaks against the class, if it matters."""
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
    instances: Floats
    """(regions, features), raw."""
    names: tuple[str, ...]
    """The user's name for each region's cluster, or an empty one."""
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
        return Story(*self._places(label, against), found, missing, said)

    def drawn(self, pixels: Pixels, label: str | None = None, against: str | None = None) -> Pixels:
        """The upright picture, at any size, with the places of its `story` outlined."""
        if self.regions is None:
            raise MilviewerError("A bag has no picture to draw on: use its evidence.")
        fitted = fit_outlines(self.regions, pixels)
        return draw_evidence(pixels, fitted, self.evidence_for(label, against))

    def laid_on(self, regions: Ints | None) -> "Explanation":
        """The same evidence, shared out by area among other regions of the same picture."""
        if self.regions is None or regions is None:
            return self
        shares = np.zeros((len(self.evidence), int(regions.max()) + 1))
        np.add.at(shares, (self.regions, regions), 1)
        sources = shares.argmax(axis=0)
        shares /= shares.sum(axis=1, keepdims=True)
        matches = shares.argmax(axis=1)[self.detail.matches]
        evidence, by_anomaly = shares.T @ self.evidence, shares.T @ self.detail.by_anomaly
        return replace(
            self,
            detail=replace(self.detail, evidence=evidence, by_anomaly=by_anomaly, matches=matches),
            regions=regions,
            instances=self.instances[sources],
            names=tuple(self.names[source] for source in sources),
        )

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

    def _places(self, label: str, against: str | None) -> tuple[tuple[Place, ...], Place | None]:
        contrast = self._contrast(label, against)
        evidence = self.evidence @ contrast
        nothing_to_find = label == self.model.normal and against is None
        groups = [] if nothing_to_find else strongest_groups(evidence, self.regions)
        places = tuple(self._place(group, contrast, label) for group in groups)
        least = max([_LEAST_DOUBT, *(one.evidence / 2 for one in places)])
        for group in strongest_groups(-evidence, self.regions)[:1]:
            totals = self.evidence[list(group)].sum(axis=0)
            if -totals @ contrast >= least:
                rival = against or self.classes[int(totals.argmax())]
                return places, self._place(group, contrast, rival)
        return places, None

    def _place(self, group: tuple[int, ...], contrast: Floats, speaks_for: str) -> Place:
        model, detail, peak = self.model, self.detail, group[0]
        evidence = float(self.evidence[list(group)].sum(axis=0) @ contrast)
        way = np.sign(evidence) * contrast
        unusual = float(detail.by_anomaly[list(group)].sum(axis=0) @ way)
        only_unusual = abs(evidence) - unusual < min(unusual, _LEAST_LIKENESS)
        like = None if only_unusual or model.knows_only_normal else speaks_for
        shown = like or model.normal or speaks_for
        return Place(
            group,
            evidence,
            min(1.0, abs(evidence) / self._support(way)),
            where_is(group, self.regions),
            like,
            model.prototypes_near(self.instances[peak], shown),
            self.names[peak],
        )

    def _support(self, contrast: Floats) -> float:
        """All that speaks for a class, in the whole case."""
        parts = np.vstack([self._all, self.detail.whole, self.detail.missing]) @ contrast
        return float(parts.clip(0).sum()) or 1.0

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
        return where_is((region,), self.regions)
