"""A confusion matrix as people read it: shades, numbers and words."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.core.phrases import count_of, percent
from milviewer.workflow.evaluation.evaluation import Evaluation


@dataclass(frozen=True, eq=False)
class Cells:
    classes: tuple[str, ...]
    counts: Ints
    """Rows are true classes."""
    shares: Floats
    """Of each row."""
    noun: str
    """What is counted: tests, where an image had several."""

    @classmethod
    def of(cls, evaluation: Evaluation) -> "Cells":
        counts = evaluation.confusion
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        repeated = counts.sum() > evaluation.tested
        return cls(evaluation.classes, counts, shares, "test" if repeated else evaluation.noun)

    @property
    def shades(self) -> Floats:
        """0 to 1 for right answers, and 0 to −1 for mistakes, of which even one must show."""
        wrong = np.where(self.counts > 0, 0.1 + 0.9 * self.shares**0.75, 0)
        return np.where(np.eye(len(self.classes), dtype=bool), self.shares, -wrong)

    def count_text(self, truth: int, predicted: int) -> str:
        count = int(self.counts[truth, predicted])
        return f"{count:,}" if count or truth == predicted or len(self.classes) <= 6 else ""

    def share_text(self, truth: int, predicted: int) -> str:
        """Among many classes, cells are too small for the per cent sign."""
        if not self.count_text(truth, predicted) or not self.counts[truth].any():
            return ""
        share = self.shares[truth, predicted]
        number = "<1" if 0 < share < 0.01 else ">99" if 0.99 < share < 1 else f"{100 * share:.0f}"
        return f"{number} %" if len(self.classes) <= 6 else number

    def words(self, truth: int, predicted: int) -> str:
        total = count_of(int(self.counts[truth].sum()), self.noun)
        outcome = "found" if truth == predicted else f"taken for {self.classes[predicted]}"
        return (
            f"{self.classes[truth]}: {self.counts[truth, predicted]:,} of {total} {outcome} "
            f"({percent(self.shares[truth, predicted], 1)})"
        )

    def commonest_mistakes(self, count: int) -> list[tuple[int, int]]:
        wrong = np.where(np.eye(len(self.classes), dtype=bool), 0, self.counts).ravel()
        worst = np.argsort(-wrong, kind="stable")[: min(count, np.count_nonzero(wrong))]
        return [divmod(int(cell), len(self.classes)) for cell in worst]
