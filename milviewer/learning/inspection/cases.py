"""The evidence of a bag that is made of several pictures, picture by picture."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.core.bags import Bags
from milviewer.learning.classification.evidence import Evidence
from milviewer.learning.model import PatternModel


@dataclass(frozen=True, eq=False)
class CaseEvidence:
    learner: PatternModel
    detail: Evidence
    """Of all the case's instances."""
    offsets: Ints
    """(pictures + 1,): where each picture begins among them."""

    @classmethod
    def of(cls, learner: PatternModel, pictures: Bags) -> "CaseEvidence":
        case = pictures.merged(np.zeros(len(pictures), np.int64))
        return cls(learner, learner.explain(case), pictures.offsets)

    @property
    def label(self) -> int:
        return self.detail.label

    @cached_property
    def totals(self) -> Floats:
        """(pictures,): each one's evidence for the case's class."""
        return np.add.reduceat(self.detail.evidence[:, self.label], self.offsets[:-1])

    @cached_property
    def ranking(self) -> Ints:
        """The pictures, the most telling first."""
        return np.argsort(-self.totals, kind="stable")

    def of_picture(self, picture: int) -> Evidence:
        """The case's scores, with the evidence of one picture."""
        own = slice(self.offsets[picture], self.offsets[picture + 1])
        evidence = self.detail.evidence[own]
        return replace(
            self.detail,
            evidence=evidence,
            by_anomaly=self.detail.by_anomaly[own],
            elsewhere=self.detail.evidence.sum(axis=0) - evidence.sum(axis=0),
        )
