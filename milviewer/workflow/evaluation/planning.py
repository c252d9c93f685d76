"""Choosing a study's splits: those of a file, its own test folder, or random ones."""

from dataclasses import dataclass, replace

import numpy as np

from milviewer.core.progress import Progress
from milviewer.data.tables.splits import Splits
from milviewer.workflow.evaluation.splits import SplitPlan, given_plan, random_plan
from milviewer.workflow.inputs.study import Study
from milviewer.workflow.pipeline.grouping import Grouping

_POOLED = "Folds or a share are set, so the separate test data is split and learned from too."


@dataclass(frozen=True, eq=False)
class SplitFile:
    name: str
    images: tuple[str, ...]
    """The names of the images that ``splits`` numbers, readable or not."""
    splits: Splits


def plan_splits(
    study: Study, grouping: Grouping, file: SplitFile | None, progress: Progress
) -> SplitPlan:
    """The study's splits. They are made of cases, each with all of its images."""
    plan, whole = _plan_of_cases(study, grouping, file, progress), study.cases.whole
    splits = tuple((whole(training), whole(test)) for training, test in plan.splits)
    return replace(plan, splits=splits, shared=tuple(whole(plan.shared).tolist()))


def _plan_of_cases(
    study: Study, grouping: Grouping, file: SplitFile | None, progress: Progress
) -> SplitPlan:
    truth, noun = study.labelling.ground_truth.by_case, study.unit
    if file is not None:
        unreadable = np.array([name not in study.dataset.positions for name in file.images])
        splits, method = file.splits.without(unreadable), f"the splits in {file.name}"
        plan = given_plan(splits, method, truth, grouping, noun, study.normal, comparable=True)
        return replace(plan, file=file.name, notes=file.splits.notes + plan.notes)
    if (tested := study.tested_split) is not None:
        test = np.array(study.dataset.splits) == tested
        split = (np.flatnonzero(~test), np.flatnonzero(test))
        return given_plan(
            [split], f"the separate {tested} set", truth, grouping, noun, study.normal
        )
    asked, seed = study.settings.evaluation, study.settings.learning.seed
    plan = random_plan(asked, seed, truth, grouping.groups, noun, progress, study.normal)
    return replace(plan, notes=(*plan.notes, _POOLED)) if study.source.test else plan
