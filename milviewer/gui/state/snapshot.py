"""A study with all that pages need of it worked out beforehand, off the window's thread."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from milviewer.core.arrays import Ints
from milviewer.core.progress import Progress
from milviewer.workflow.evaluation.predictions import Answers
from milviewer.workflow.inference.examples import prototype_examples
from milviewer.workflow.pipeline.stages import advance, evaluated
from milviewer.workflow.pipeline.study import Study
from milviewer.workflow.pipeline.workers import Workers

EXAMPLES = 6


@dataclass(frozen=True, eq=False)
class Snapshot:
    study: Study
    answers: Answers
    examples: Ints | None = None
    """(prototypes, EXAMPLES): the rows of the regions that stand for each, nearest first."""

    @classmethod
    def of(cls, study: Study) -> "Snapshot":
        _ = study.learned, study.labelling.counts, study.untrained
        return cls(study, Answers.of(study))

    @property
    def depth(self) -> int:
        """How many of regions, clusters and model it has."""
        stages = (self.study.extraction, self.study.clusters, self.study.model)
        return sum(stage is not None for stage in stages)

    def examples_for(self, study: Study) -> Ints | None:
        """Its own, if they are that study's too, as after a cluster has been named."""
        own, other = self.study.model, study.model
        same = own and other and own.learner is other.learner
        return self.examples if same and self.study.extraction is study.extraction else None


def snapshots(
    study: Study, last: Snapshot | None, workers: Workers, progress: Progress
) -> Iterator[Snapshot]:
    """Take a study through every stage that its labels allow, evaluation last."""
    for stage in advance(study, progress, workers):
        snapshot = Snapshot.of(stage)
        if stage.model is not None:
            examples = last.examples_for(stage) if last else None
            if examples is None:
                examples = prototype_examples(stage, stage.model, EXAMPLES, progress)
            snapshot = replace(snapshot, examples=examples)
        yield snapshot
    if snapshot.study.model is not None:
        tested = evaluated(snapshot.study, progress, workers)
        assert tested.evaluation is not None
        for figure in ("scores", "class_scores", "confusion", "baselines", "suspects", "chance"):
            getattr(tested.evaluation, figure)
        yield replace(Snapshot.of(tested), examples=snapshot.examples)
