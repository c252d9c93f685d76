"""Why a model gave one image its class: in numbers, and in words."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from milviewer.core.arrays import Bools, Floats, Ints, Pixels
from milviewer.core.errors import MilviewerError
from milviewer.core.phrases import listing, percent, quoted
from milviewer.learning.classification.evidence import Evidence
from milviewer.learning.inspection.cases import CaseEvidence
from milviewer.vision.drawing.evidence import AGAINST, draw_evidence
from milviewer.vision.maps.class_map import ClassMap
from milviewer.workflow.inference.maps import PictureMaps
from milviewer.workflow.inference.named_learner import NamedLearner
from milviewer.workflow.inference.places import Place, Story, locate, strongest_groups
from milviewer.workflow.inference.previews import common_outlines

_LEAST_DOUBT = 0.5
_WORTH_A_REMARK = 0.15
"""The share of the decision from which something that is no place is mentioned."""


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
    fold: int | None = None
    """Whose model this is; None for the final one."""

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
        """The places that spoke most for a class, the one most against it, and a sentence."""
        question = (self.label if label is None else label, against)
        if question not in self._stories:
            self._stories[question] = self._story(*question)
        return self._stories[question]

    @cached_property
    def _stories(self) -> dict[tuple[str, str | None], Story]:
        """Kept, since the window asks again at every redraw."""
        return {}

    def _story(self, label: str, against: str | None) -> Story:
        places, doubt = self._places(label, against)
        answer = f"{label} {percent(self.probabilities[self.classes.index(label)])}"
        answer += "" if against is None else f", rather than {against}"
        nothing = "" if places else self._nothing(label, against, doubt)
        said = [f"{answer}: {nothing or self._told(places)}."]
        if doubt is not None:
            said.append(f"Against it, {self._told((doubt,))}.")
        remarks = self._remarks(label, against, places)
        absence = [f"{nothing[0].upper()}{nothing[1:]}."] if nothing else []
        return Story(places, doubt, " ".join(said + remarks), " ".join(absence + remarks))

    def drawn(self, pixels: Pixels, label: str | None = None, against: str | None = None) -> Pixels:
        """The upright picture, at any size, with the places of its `story` outlined."""
        if self.regions is None:
            raise MilviewerError("A bag has no picture to draw on: use its evidence.")
        fitted = common_outlines(self.regions, pixels)
        return draw_evidence(pixels, fitted, self.story(label, against).shown)

    def _likeness(self, like: str | None, several: bool) -> str:
        kind = "bags" if self.regions is None else "pictures"
        if like is None:
            return f"{'are' if several else 'is'} unlike the training {kind} of {self.model.normal}"
        return f"{'look' if several else 'looks'} like training {kind} of {like}"

    def looks(self, place: Place) -> str:
        """What a place looks like, in few enough words for a caption."""
        return f"looks like {place.like}" if place.like else f"is unlike {self.model.normal}"

    def laid_on(self, regions: Ints | None) -> "Explanation":
        """The same evidence, shared out by area among other regions of the same picture."""
        if self.regions is None or regions is None:
            return self
        shares = np.zeros((len(self.evidence), int(regions.max()) + 1))
        np.add.at(shares, (self.regions, regions), 1)
        sources = shares.argmax(axis=0)
        shares /= shares.sum(axis=1, keepdims=True)
        evidence, by_anomaly = shares.T @ self.evidence, shares.T @ self.detail.by_anomaly
        return replace(
            self,
            detail=replace(self.detail, evidence=evidence, by_anomaly=by_anomaly),
            regions=regions,
            instances=self.instances[sources],
            names=tuple(self.names[source] for source in sources),
        )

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
        nothing_to_find = label == self.label == self.model.normal and against is None
        groups = [] if nothing_to_find else strongest_groups(evidence, self.regions)
        places = tuple(
            self._place(str(number), group, contrast, label)
            for number, group in enumerate(groups, 1)
        )
        least = max([_LEAST_DOUBT, *(one.evidence / 2 for one in places)])
        for group in strongest_groups(-evidence, self.regions)[:1]:
            totals = self.evidence[list(group)].sum(axis=0)
            if -totals @ contrast >= least:
                rival = against or self.classes[int(totals.argmax())]
                return places, self._place(AGAINST, group, contrast, rival)
        return places, None

    def _place(self, tag: str, group: tuple[int, ...], contrast: Floats, speaks_for: str) -> Place:
        model, peak = self.model, group[0]
        evidence = float(self.evidence[list(group)].sum(axis=0) @ contrast)
        way = np.sign(evidence) * contrast
        unusual = float(self.detail.by_anomaly[list(group)].sum(axis=0) @ way)
        # Being unusual speaks for every class but the normal one, and resembles none of them.
        only_unusual = abs(evidence) - unusual < min(unusual / 2, _LEAST_DOUBT)
        like = None if only_unusual or model.knows_only_normal else speaks_for
        return Place(
            tag,
            group,
            evidence,
            self._share(abs(evidence), way),
            *locate(peak, self.regions),
            like,
            model.prototypes_near(self.instances[peak], like or model.normal or speaks_for),
            self.names[peak],
        )

    def _share(self, evidence: float, contrast: Floats) -> float:
        """Of all that speaks for a class, in the whole case."""
        parts = np.vstack([self._all, self.detail.whole, self.detail.missing]) @ contrast
        return min(1.0, evidence / (float(parts.clip(0).sum()) or 1.0))

    def _told(self, places: tuple[Place, ...]) -> str:
        """Places that look alike share a clause."""
        clauses = []
        for like in dict.fromkeys(place.like for place in places):
            own = [place for place in places if place.like == like]
            subjects = listing([*map(self._subject, own)])
            clauses.append(f"{subjects} {self._likeness(like, several=len(own) > 1)}")
        return "; ".join(clauses)

    def _subject(self, place: Place) -> str:
        name, notes = place.where, [quoted(place.name)] if place.name else []
        if self.regions is not None:
            name = "a place" if place.tag == AGAINST else f"place {place.tag}"
            notes.insert(0, place.where)
        if place.tag != AGAINST:
            notes.append(percent(place.share) + " of the decision" * (place.tag == "1"))
        return f"{name} ({', '.join(notes)})" if notes else name

    def _nothing(self, label: str, against: str | None, doubt: Place | None) -> str:
        """What is said where there is no place."""
        part = "instance" if self.regions is None else "place"
        part += " in this picture" * (self.case is not None and len(self.case.names) > 1)
        if label != self.model.normal or label != self.label or against is not None:
            return f"no {part} speaks for {label}"
        fault = "is unusual" if self.model.knows_only_normal else "looks like another class"
        return f"no {part} {fault}{' enough to change the answer' if doubt else ''}"

    def _remarks(self, label: str, against: str | None, places: tuple[Place, ...]) -> list[str]:
        model, contrast, said = self.model, self._contrast(label, against), []
        noun = "case" if self.case else "bag" if self.regions is None else "picture"
        here, everywhere = (
            float((one @ contrast).clip(0).sum()) for one in (self.evidence, self._all)
        )
        sources = {
            "the case's other pictures": everywhere - here,
            f"weaker {'instances' if self.regions is None else 'places'}": here
            - sum(one.evidence for one in places),
            f"the {noun} as a whole": float(self.detail.whole @ contrast),
            "the absence of other classes' patterns": float(self.detail.missing @ contrast),
        }
        shares = {name: self._share(part, contrast) for name, part in sources.items()}
        rest = [f"{name} ({percent(s)})" for name, s in shares.items() if s >= _WORTH_A_REMARK]
        is_normal = label == model.normal and against is None
        if rest and not model.knows_only_normal and not is_normal and label == self.label:
            said.append(f"The decision also draws on {listing(rest)}.")
        if label == self.label and self.confidence < self.probabilities.max():
            passes = "passes" if label == model.normal else "fails"
            said.append(f"It {passes} as {model.normal} by the model's threshold.")
        if self.unfamiliar and not (model.knows_only_normal and self.label != model.normal):
            said.append("It is unlike anything in training, so do not rely on this.")
        return said
