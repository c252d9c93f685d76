"""The stage cache: the latest results of each stage, by the key of what they were made from."""

from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from milviewer.core.arrays import Ints
from milviewer.core.memo import Memo
from milviewer.learning.clustering.clusters import Clustering
from milviewer.learning.inspection.cases import CaseEvidence
from milviewer.learning.localisation.locator import Locator
from milviewer.learning.model import PatternModel, Predictions
from milviewer.workflow.evaluation.evaluation import Evaluation
from milviewer.workflow.extraction.extraction import Extraction, ImageExtraction
from milviewer.workflow.pipeline.kinds import Kinds
from milviewer.workflow.pipeline.stages import Prepared


@dataclass(frozen=True, eq=False)
class Results:
    """What a project keeps of a run. Either may be missing, if it was saved while learning."""

    learner: PatternModel | None = None
    evaluation: Evaluation | None = None


@dataclass(eq=False)
class StageCache:
    """It serves one reading of one dataset, under any settings and edits."""

    digests: Memo[tuple[str | None, ...]] = field(default_factory=Memo)
    extractions: Memo[tuple[Extraction, Kinds]] = field(default_factory=Memo)
    prepared: Memo[Prepared] = field(default_factory=Memo)
    rescaled: Memo[tuple[Extraction, Kinds]] = field(default_factory=lambda: Memo(4))
    clusterings: Memo[Clustering] = field(default_factory=Memo)
    assignments: Memo[Ints] = field(default_factory=Memo)
    learners: Memo[PatternModel] = field(default_factory=lambda: Memo(2))
    predictions: Memo[tuple[Predictions, Ints]] = field(default_factory=Memo)
    examples: Memo[Ints] = field(default_factory=Memo)
    evaluations: Memo[Evaluation] = field(default_factory=lambda: Memo(2))
    fold_learners: Memo[PatternModel] = field(default_factory=lambda: Memo(16))
    locators: WeakKeyDictionary[PatternModel, Locator] = field(default_factory=WeakKeyDictionary)
    case_evidence: Memo[CaseEvidence] = field(default_factory=lambda: Memo(16))
    """Each thumbnail of a case needs all of its evidence."""
    saved: Memo[Results] = field(default_factory=Memo)
    """A project's results. Another release may have made them, so they hold only together."""
    provisional: "Memo[tuple[ImageExtraction, StageCache]]" = field(default_factory=Memo)
    """The first pictures, with their own cache, so that nothing above is ever provisional."""

    def clear(self) -> None:
        for memo in vars(self).values():
            memo.clear()
