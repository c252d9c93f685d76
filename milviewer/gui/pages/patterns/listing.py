"""A model's patterns as rows of a table."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import xxhash
from PySide6.QtGui import QColor

from milviewer.core.arrays import Floats, Ints
from milviewer.core.input_kinds import CASES
from milviewer.core.phrases import percent, signed
from milviewer.core.progress import Progress
from milviewer.gui.background.renderers import Picture, crop, match_colour
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.table import Cell, Strip, TableColumn, TableView
from milviewer.learning.inspection.ranking import distinct_patterns
from milviewer.workflow.inference.examples import varied_examples
from milviewer.workflow.inference.model import Model
from milviewer.workflow.pipeline.stages import Trained


@dataclass(frozen=True, eq=False)
class PatternList:
    model: Model
    study: Trained | None
    """None for a model from a file."""
    orders: tuple[Ints, ...]
    """Each class's patterns, best first, without repeating an idea."""
    examples: Ints | None
    """(prototypes, any): the study's rows that stand for each."""

    @classmethod
    def of(cls, source: Trained | Model, progress: Progress) -> "PatternList":
        model, study = (source.model, source) if isinstance(source, Trained) else (source, None)
        classes = progress.track("Ranking patterns", range(len(model.classes)))
        orders = tuple(distinct_patterns(model.learner, index) for index in classes)
        members = model.learner.patterns.members[np.concatenate(orders)]
        examples = None if study is None else varied_examples(study, members[members >= 0], 2)
        return cls(model, study, orders, examples)

    @property
    def noun(self) -> str:
        return (CASES if self.model.by_case else self.model.kind).bag

    def class_of(self, pattern: int) -> str:
        return self.model.classes[int(self.model.learner.patterns.classes[pattern])]

    def prototypes_of(self, pattern: int) -> list[int]:
        return [int(one) for one in self.model.learner.patterns.prototypes_of(pattern)]

    def best_with(self, prototype: int) -> int:
        """The first pattern in which a prototype takes part."""
        learner = self.model.learner
        order = self.orders[learner.prototypes.classes[prototype]]
        return int(order[(learner.patterns.members[order] == prototype).any(axis=1).argmax()])

    def title(self, pattern: int) -> str:
        order = self.orders[self.model.learner.patterns.classes[pattern]]
        return f"Pattern {np.argmax(order == pattern) + 1} of {self.class_of(pattern)}"

    def support(self, pattern: int) -> str:
        patterns = self.model.learner.patterns
        said = f"In {percent(patterns.inside[pattern])} of {self.class_of(pattern)} {self.noun}s"
        others = f" and {percent(patterns.outside[pattern])} of the others"
        return f"{said}{'' if self.model.knows_only_normal else others}."

    def pictures(self, prototype: int, side: int) -> list[Picture]:
        if self.study is not None and self.examples is not None:
            rows = dict.fromkeys(self.examples[prototype].tolist())
            return [crop(self.study, row, side) for row in rows]
        if self.model.crops is None:
            return []
        pixels = self.model.crops[prototype]
        return [Picture(xxhash.xxh3_64_intdigest(pixels.tobytes()), lambda: pixels)]


def pattern_columns(session: Session, listing: PatternList, table: TableView) -> list[TableColumn]:
    patterns, weights, noun = (
        listing.model.learner.patterns,
        listing.model.learner.pattern_weights,
        listing.noun,
    )
    heaviest = float(np.abs(weights).max(initial=0)) or 1.0
    commonest = float(patterns.inside.max(initial=0)) or 1.0

    def share(shares: Floats, own: bool, pattern: int) -> Cell:
        colour = session.colour(listing.class_of(pattern) if own else None)
        bar = [(float(shares[pattern]) / commonest, colour)]
        return Cell(percent(shares[pattern]), bar=bar, hint=listing.support(pattern))

    def weight(pattern: int) -> Cell:
        value, colours = float(weights[pattern]), session.theme.colours
        colour = QColor(colours.accent if value >= 0 else colours.bad)
        return Cell(signed(value), bar=[(abs(value) / heaviest, colour)])

    columns = [
        TableColumn(
            "Pattern",
            partial(_crops, session, listing, table),
            hint="Click to list the most telling first",
        ),
        TableColumn(
            "In class",
            partial(share, patterns.inside, True),
            patterns.inside,
            62,
            f"The share of its {noun}s that hold the pattern",
        ),
        TableColumn(
            "In others",
            partial(share, patterns.outside, False),
            patterns.outside,
            70,
            f"The share of all other {noun}s that hold the pattern",
        ),
        TableColumn(
            "Weight", weight, weights, 66, "What a perfect match adds to the class's score"
        ),
    ]
    return columns[:2] if listing.model.knows_only_normal else columns


def _crops(session: Session, listing: PatternList, table: TableView, pattern: int) -> Cell:
    """The chosen row is framed in the colours of the matches; a prototype alone has the first."""
    model, members = listing.model, listing.prototypes_of(pattern)
    framed = [one for one in members if one == session.selection.current.prototype] or members
    frames = {
        one: QColor(*match_colour(n)) for n, one in enumerate(framed) if pattern == table.current
    }
    side = table.picture_side
    strips = [
        Strip(listing.pictures(one, side), model.prototype_name(one), frames.get(one))
        for one in members
    ]
    return Cell(strips=strips) if strips[0].pictures else Cell(model.pattern_name(pattern))
