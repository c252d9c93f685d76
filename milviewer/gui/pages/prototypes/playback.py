"""A prototype's replay, with the names and pictures that the window shows beside it."""

from dataclasses import dataclass
from functools import cached_property

from PySide6.QtGui import QColor

from milviewer.core.arrays import Ints
from milviewer.core.phrases import count_of
from milviewer.gui.background.renderers import Picture, crop
from milviewer.learning.inspection.replay import Replay
from milviewer.workflow.pipeline.stages import Trained

CHANGED = "#e8590c"
"""Marks a match that has just changed, in either theme."""

_MOST_NUMBERED_POINTS = 40


@dataclass(frozen=True, eq=False)
class Playback:
    study: Trained
    prototype: int
    replay: Replay

    @property
    def label(self) -> str:
        """The prototype's class."""
        model = self.study.model
        return model.classes[int(model.learner.prototypes.classes[self.prototype])]

    @property
    def title(self) -> str:
        return f"{self.label}: {self.study.model.prototype_name(self.prototype)}"

    @property
    def extent(self) -> str:
        points = count_of(len(self.replay.points), self.study.kind.instance)
        return f"{points} in {count_of(len(self.replay.problem.bags), self.study.unit)}"

    @property
    def numbered(self) -> bool:
        """Whether each point shows its bag's number, so that matches can be checked by eye."""
        return self.replay.plane.exact and len(self.replay.points) <= _MOST_NUMBERED_POINTS

    def row(self, point: int) -> int:
        return int(self.replay.problem.rows[point])

    def crop(self, point: int, side: int) -> Picture:
        return crop(self.study, self.row(point), side)

    def bag_name(self, bag: int) -> str:
        return self.study.dataset.case_name(int(self._firsts[self.replay.problem.bags[bag]]))

    @cached_property
    def _firsts(self) -> Ints:
        return self.study.cases.firsts(self.study.training)


def faded(colour: str, opacity: float) -> QColor:
    made = QColor(colour)
    made.setAlphaF(opacity)
    return made
