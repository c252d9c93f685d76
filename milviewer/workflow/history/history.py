"""The last runs of a study, which its project keeps."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from milviewer.workflow.evaluation.evaluation import Evaluation
from milviewer.workflow.history.comparison import Comparison
from milviewer.workflow.history.differences import differences
from milviewer.workflow.history.run import Run
from milviewer.workflow.inputs.edits import Edits
from milviewer.workflow.pipeline.stages import Evaluated
from milviewer.workflow.settings import Settings

MOST_RUNS = 10


@dataclass(frozen=True, eq=False)
class History:
    names: tuple[str, ...] = ()
    """Of all the runs' images, once each. Empty for one whose file now holds another picture."""
    runs: tuple[Run, ...] = ()
    """The oldest first."""

    def after(self, study: Evaluated) -> "History":
        return self.with_run(study.evaluation, study.settings, study.edits, study.dataset.names)

    def with_run(
        self, evaluation: Evaluation, settings: Settings, edits: Edits, images: Sequence[str]
    ) -> "History":
        """A run that is the same as the last takes its place."""
        known = set(self.names)
        names = (*self.names, *(name for name in images if name not in known))
        places = {name: place for place, name in enumerate(names)}
        run = Run.of(evaluation, settings, edits, images, np.array([places[n] for n in images]))
        if not self.runs:
            return History(names, (run,))
        *earlier, last = self.runs
        change = "; ".join(differences(last, run))
        if change or not _answer_alike(last, run):
            change = change or "The same settings and edits"
            runs = (*self.runs, replace(run, number=last.number + 1, change=change))
        else:
            runs = (*earlier, replace(run, number=last.number, change=last.change))
        return _pruned(names, runs[-MOST_RUNS:])

    def moved(self, names: Mapping[str, str], changed: Collection[str] = ()) -> "History":
        """The same runs, after images were given new names, and some files other content."""
        taken = {*names.values(), *changed}
        followed = (names.get(old, "" if old in taken else old) for old in self.names)
        return replace(self, names=tuple(followed))

    @cached_property
    def latest(self) -> Comparison | None:
        """Of the last run with the one before it."""
        return Comparison.of(*self.runs[-2:]) if len(self.runs) > 1 else None

    @property
    def is_valid(self) -> bool:
        return all(run.is_valid(len(self.names)) for run in self.runs)


def _answer_alike(one: Run, other: Run) -> bool:
    both = Comparison.of(one, other)
    return not (both.obstacle or both.left_out or both.gains.any() or len(both.still_wrong))


def _pruned(names: Sequence[str], runs: Sequence[Run]) -> History:
    """Without the names that no run needs any more."""
    kept = np.unique(np.concatenate([run.images for run in runs]))
    renumbered = (replace(r, images=np.searchsorted(kept, r.images).astype(np.int32)) for r in runs)
    return History(tuple(names[place] for place in kept.tolist()), tuple(renumbered))
